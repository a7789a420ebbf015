"""The experiments of Shirdhonkar and Jacobs (2005).

Errors are ‖Ma - r‖ / ‖r‖ in per cent. Columns named `published` hold the poster's figures, which
come from the same protocol on other data.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from specrec.errors import InputError
from specrec.lighting.basis import harmonic_basis
from specrec.lighting.harmonics import degrees, real_harmonics
from specrec.papers.shirdhonkar2005.cone import matrix_order
from specrec.papers.shirdhonkar2005.fit import fit_lighting
from specrec.papers.shirdhonkar2005.harmonic import prepare_model
from specrec.papers.shirdhonkar2005.native import solve_native
from specrec.papers.shirdhonkar2005.point_lights import solve_point_lights
from specrec.papers.shirdhonkar2005.problem import NormalEquations, Reduced, Solution
from specrec.papers.shirdhonkar2005.reference import Program
from specrec.scene import Array, GalleryObject, Photos

PUBLISHED_NOISE = {"LIN": 8.3, "LAMB": 15.4, "SDP": 24.5}
PUBLISHED_SHAKER = {"LIN": (8.0, 8.7), "SDP": (10.3, 11.8)}  # correct model, uniform model
MOST_NOISE = 400.0


@dataclass(frozen=True)
class Scenario:
    """An object's model and one photo, over the pixels that the photo shows unclipped."""

    mask: Array  # (H, W)
    normals: Array  # (pixels, 3)
    albedo: Array  # (pixels,)
    mirror: float
    image: Array  # (pixels,)

    def uniform(self) -> Scenario:
        """The wrong model: the same shape and gloss, without its pattern."""
        return replace(self, albedo=np.full_like(self.albedo, self.albedo.mean()))

    def render(self, method: str, order: int) -> Array:
        """The closest image that LIN, LAMB or SDP can make of this model."""
        order, mirror = (2, 0.0) if method == "LAMB" else (order, self.mirror)
        basis = harmonic_basis(self.normals, self.albedo, order, mirror)
        fit = fit_lighting(basis, self.image, "sdp" if method == "SDP" else "none")
        return basis @ fit.coefficients[0]

    def error(self, method: str, order: int) -> float:
        misfit = self.render(method, order) - self.image
        return float(100 * np.linalg.norm(misfit) / np.linalg.norm(self.image))


def views(item: GalleryObject, photos: Photos) -> Iterator[Scenario]:
    """One for each photo. What the dataset does not measure is estimated, as in recognition."""
    if not len(photos):
        raise InputError("the 2005 experiments need a photo of the object that is not a reference")
    model = prepare_model(item, 0, item.mirror)
    for grey, shown in zip(photos.grey(), photos.valid & ~photos.clipped, strict=True):
        mask, kept = model["mask"] & shown, shown[model["mask"]]
        if not grey[mask].any():
            raise InputError("a photo for the 2005 experiments is black or clipped on the object")
        normals, albedo = model["normals"][kept], model["albedo"][kept]
        yield Scenario(mask, normals, albedo, float(model["mirror"]), grey[mask].astype(float))


def frequency_errors(
    *, order: int = 10, mirrors: Sequence[float] = (0.04, 0.1, 0.3, 0.6, 1.0)
) -> pd.DataFrame:
    """How well a white sphere imitates patterns that it does not have. More error is better.

    Each query is one harmonic of the normal, lifted until it is non-negative. Errors are the mean
    over a frequency's harmonics. Columns: mirror, frequency, LIN, SDP.
    """
    normals = _sphere(64)
    queries = real_harmonics(normals, order).T[1:]
    queries = queries - np.minimum(queries.min(axis=1, keepdims=True), 0)
    queries *= 100 / np.linalg.norm(queries, axis=1, keepdims=True)
    tables = []
    for mirror in mirrors:
        basis = harmonic_basis(normals, 1.0, order, mirror)
        columns = {
            "mirror": mirror,
            "frequency": degrees(order)[1:],
            "LIN": fit_lighting(basis, queries, "none").residual,
            "SDP": fit_lighting(basis, queries, "sdp").residual,
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables).groupby(["mirror", "frequency"], as_index=False).mean()


def noise_trials(
    item: GalleryObject, photos: Photos, *, order: int = 8, trials: int = 30, seed: int = 2005
) -> pd.DataFrame:
    """The ball: the noise on the correct albedo at which a uniform one fits as well.

    Noise is Gaussian, independent between pixels, and given as its standard deviation in per cent
    of the mean albedo, up to `MOST_NOISE`. Trials take the photos in turn, and the methods share
    each trial's noise. Columns: trial, photo, LIN, LAMB, SDP.
    """
    rng = np.random.default_rng(seed)
    scenes = list(views(item, photos))[:trials]
    rivals = [
        {name: view.uniform().error(name, order) for name in PUBLISHED_NOISE} for view in scenes
    ]
    rows = []
    for trial in range(trials):
        photo = trial % len(scenes)
        view = scenes[photo]
        noise = rng.normal(size=len(view.albedo)) * view.albedo.mean() / 100
        levels = {
            name: _confusion(view, noise, name, order, rival)
            for name, rival in rivals[photo].items()
        }
        rows.append({"trial": trial, "photo": photo, **levels})
    return pd.DataFrame(rows)


def noise_summary(trials: pd.DataFrame) -> pd.DataFrame:
    """Columns: method, mean, std, min, max (over `noise_trials`), published."""
    summary = trials[list(PUBLISHED_NOISE)].agg(["mean", "std", "min", "max"]).T
    return summary.assign(published=PUBLISHED_NOISE).rename_axis("method").reset_index()


def shaker_errors(item: GalleryObject, photos: Photos, *, order: int = 8) -> pd.DataFrame:
    """The shaker: the correct model against a uniform one. A wider gap is harder to fool.

    Columns: method; correct, uniform and gap (means over the photos); and the same published.
    """
    scenes = list(views(item, photos))
    rows = []
    for method, published in PUBLISHED_SHAKER.items():
        correct = np.mean([view.error(method, order) for view in scenes])
        uniform = np.mean([view.uniform().error(method, order) for view in scenes])
        gap = round(published[1] - published[0], 1)
        rows.append((method, correct, uniform, uniform - correct, *published, gap))
    names = ["correct", "uniform", "gap"]
    return pd.DataFrame(rows, columns=["method", *names, *(f"published_{name}" for name in names)])


def point_light_errors(
    item: GalleryObject,
    photos: Photos,
    *,
    order: int = 8,
    lights: Sequence[int] = (32, 128, 512, 2048, 8192),
    seed: int = 2005,
) -> pd.DataFrame:
    """SDP against sums of more and more point lights.

    Columns: method; lights; exact_error, on the model's own images under one random lamp, where
    any error is the method's; photo_error; and milliseconds of CPU for each solve on a photo,
    without the work on pixels, which both share.
    """
    scenes = list(views(item, photos))
    bases = [harmonic_basis(view.normals, view.albedo, order, view.mirror) for view in scenes]
    lamps = np.random.default_rng(seed).normal(size=(12, 3))
    lamps[:, 2] = np.abs(lamps[:, 2])
    exact = _normal_equations(bases[0], real_harmonics(lamps, order) @ bases[0].T)
    real = [_normal_equations(b, view.image[None]) for b, view in zip(bases, scenes, strict=True)]

    def measure(solve: Callable[[NormalEquations], Solution]) -> tuple[float, float, float]:
        exact_error = solve(exact).residual.mean()  # which also compiles and fills caches
        repeated = real * -(-12 // len(real))
        start = time.process_time()
        residuals = [solve(problem).residual for problem in repeated]
        seconds = (time.process_time() - start) / len(repeated)
        return 100 * exact_error, 100 * float(np.mean(residuals)), 1000 * seconds

    def by_points(count: int, problem: NormalEquations) -> Solution:
        return solve_point_lights(problem.reduced(), count)

    rows = [("SDP", pd.NA, *measure(solve_native))]
    rows += [("point lights", count, *measure(partial(by_points, count))) for count in lights]
    columns = ["method", "lights", "exact_error", "photo_error", "milliseconds"]
    return pd.DataFrame(rows, columns=columns).astype({"lights": "Int64"})


def constraint_errors(*, order: int = 6, mirrors: Sequence[float] = (0.04, 1.0)) -> pd.DataFrame:
    """The error that each reading of T(a) ⪰ 0 leaves on a sphere's exact image under one lamp.

    A sound constraint leaves none. Columns: constraint, matrix_order, lighting_order (above which
    the lighting is held at zero), mirror, error.
    """
    normals = _sphere(48)
    lamp = real_harmonics([(0.4, 0.3, 0.85)], order)
    d = matrix_order(order)
    rows = []
    for name, shape in {"poster, literal": (order, order), "specrec": (d, 2 * d)}.items():
        program = Program(order, *shape)
        for mirror in mirrors:
            basis = harmonic_basis(normals, 1.0, order, mirror)
            image = lamp @ basis.T
            solution = program.solve(Reduced.from_images(basis, image / np.linalg.norm(image)))
            rows.append((name, *shape, mirror, 100 * solution.residual[0]))
    columns = ["constraint", "matrix_order", "lighting_order", "mirror", "error"]
    return pd.DataFrame(rows, columns=columns)


def _confusion(view: Scenario, noise: Array, method: str, order: int, rival: float) -> float:
    def margin(level: float) -> float:
        return rival - replace(view, albedo=view.albedo + level * noise).error(method, order)

    if margin(0) <= 0:
        return 0.0
    low, high = 0.0, MOST_NOISE / 16
    while margin(high) > 0:
        if high >= MOST_NOISE:
            return MOST_NOISE
        low, high = high, 2 * high
    return brentq(margin, low, high, xtol=0.02)


def _normal_equations(basis: Array, images: Array) -> NormalEquations:
    gram = basis.T @ basis
    gram += 1e-13 * gram.diagonal().max() * np.eye(len(gram))  # a matte object's is singular
    return NormalEquations(gram, images @ basis / np.linalg.norm(images, axis=1, keepdims=True))


def _sphere(size: int) -> Array:
    """The normals of a sphere that fills an image of this side."""
    x, y = (np.indices((size, size)).reshape(2, -1) + 0.5) / size * 2 - 1
    inside = x**2 + y**2 < 1
    return np.column_stack([x[inside], y[inside], np.sqrt(1 - x[inside] ** 2 - y[inside] ** 2)])
