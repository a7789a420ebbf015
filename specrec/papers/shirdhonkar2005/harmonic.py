"""What the methods of Shirdhonkar and Jacobs share: the model, and equation 1 as a score."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from specrec.errors import InputError
from specrec.lighting.basis import harmonic_basis, lambertian_gains
from specrec.lighting.harmonics import check_order, order_of, real_harmonics
from specrec.methods.base import Explanation, Method, Model, Scores
from specrec.methods.comparison import contrast_with_backdrop, coverage, inner_mask, stack
from specrec.papers.shirdhonkar2005.problem import MAX_ORDER, NormalEquations, Solution
from specrec.papers.shirdhonkar2005.reflectance import estimate_reflectance
from specrec.papers.shirdhonkar2005.search import search
from specrec.rounding import to_steps
from specrec.scene import Array, GalleryObject, Photos

WORST = 1e9
"""The score of a pair that offers no evidence."""

# Lighting that needs to be 10⁴ times brighter than it appears fits only the scan's noise. Normals
# in a narrow cap would admit it without limit, and leave the minimum undefined.
_RIDGE = 1e-8
_STORED_STEPS = 50  # so the stored basis is within 1% of each harmonic's largest value


class HarmonicMethod(Method):
    """Score an object by the least error that any admissible lighting leaves."""

    needs = "albedo or reference"
    derived = ("basis",)  # at order 8 it outweighs all else that a run stores

    @dataclass(frozen=True)
    class Settings:
        order: int = 8

        def __post_init__(self) -> None:
            check_order(self.order)
            if not 1 <= self.order <= MAX_ORDER:
                raise InputError(f"order must be from 1 to {MAX_ORDER}, not {self.order}")

    def prepare(self, item: GalleryObject) -> Model:
        return prepare_model(item, self.settings.order, item.mirror)

    def condense(self, model: Model) -> Model:
        largest = np.abs(model["basis"]).max(axis=0, initial=0)
        return model | {"basis": to_steps(model["basis"], largest / _STORED_STEPS)}

    def restore(self, stored: Model) -> Model:
        return stored | {"basis": _basis(stored, order_of(len(stored["gram"])))}

    def solve(self, problem: NormalEquations, ceilings: Array) -> Solution:
        """Fit the lighting. An image may be given up once its lower bound passes its ceiling."""
        return problem.unconstrained()

    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        frames = _Frames(photos)
        values = np.empty((len(photos), len(models)))
        for column, model in enumerate(models):
            values[:, column] = _Comparison(model, frames).floors()
        return Scores.exact(values)

    def explain(self, model: Model, photo: Photos) -> Explanation:
        frames = _Frames(photo)
        comparison = _Comparison(model, frames)
        lighting, score = np.zeros(model["basis"].shape[1]), WORST
        for _, problem in comparison.problems(np.arange(1)):
            solution = self.solve(problem, np.full(1, np.inf))
            lighting = solution.coefficients[0] * comparison.norms[0]
            score = min(solution.residual[0] * comparison.weights[0], WORST)

        mask, order = model["mask"].astype(bool), order_of(len(lighting))
        rendering = model["basis"] @ lighting
        shading = real_harmonics(model["normals"], order) @ (lambertian_gains(order) * lighting)
        diffuse = (1 - model["mirror"]) * model["albedo"] * shading
        misfit = frames.grey[0, comparison.pixels] - rendering
        misfit[frames.hidden[0, comparison.pixels]] = 0
        images = np.zeros((3, *mask.shape), np.float32)
        images[:, mask] = misfit, diffuse, (rendering - diffuse) * (model["mirror"] > 0)
        return Explanation(
            float(score), images[0], images[1], images[2], lighting=lighting.astype(np.float32)
        )


class ConstrainedMethod(HarmonicMethod):
    """A constraint can only raise the error, so the unconstrained fit is a first bound."""

    @abstractmethod
    def solve(self, problem: NormalEquations, ceilings: Array) -> Solution: ...

    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        frames = _Frames(photos)
        comparisons = [_Comparison(model, frames) for model in models]

        def refine(item: int, chosen: Array, ceilings: Array) -> tuple[Array, Array]:
            comparison = comparisons[item]
            values, is_bound = np.full(len(chosen), WORST), np.zeros(len(chosen), bool)
            for rows, problem in comparison.problems(chosen):
                weights = comparison.weights[chosen[rows]]
                limits = ceilings[rows] / weights
                solution = self.solve(problem, limits)
                is_bound[rows] = (solution.lower_bound > limits) & ~solution.certified()
                errors = np.where(is_bound[rows], solution.lower_bound, solution.residual)
                values[rows] = np.minimum(errors * weights, WORST)
            return values, is_bound & (values < WORST)

        floors = np.empty((len(photos), len(models)))
        for column, comparison in enumerate(comparisons):
            floors[:, column] = comparison.floors()
        return Scores(*search(floors, refine, top))


def prepare_model(item: GalleryObject, order: int, mirror: float | None) -> Model:
    """The basis over the object's inner pixels. What was not measured comes from a reference."""
    mask = inner_mask(item.surface.mask)
    normals = item.surface.normals[mask]
    albedo = None if item.albedo is None else item.albedo[mask].mean(axis=1)
    image, usable, view = np.zeros(len(normals)), np.zeros(len(normals), bool), np.eye(3)[2]
    if item.references:
        seen = (item.references.valid & ~item.references.clipped)[:, mask]
        fullest = int(seen.sum(axis=1).argmax())
        reference = item.references[fullest]
        image, usable, view = reference.grey()[0][mask], seen[fullest], reference.views[0]
    albedo, mirror = estimate_reflectance(normals, image, usable, view, albedo, mirror)
    model = {
        "mask": mask,
        "normals": normals,
        "albedo": albedo.astype(np.float32),
        "mirror": np.array(mirror, np.float32),
    }
    basis = _basis(model, order)
    rounded = basis.astype(np.float64)
    return model | {"basis": basis, "gram": rounded.T @ rounded}


def _basis(model: Model, order: int) -> Array:
    basis = harmonic_basis(model["normals"], model["albedo"], order, float(model["mirror"]))
    return basis.astype(np.float32)


class _Frames:
    """Photos as rows of grey pixels. Clipped and unseen pixels are hidden from the fit."""

    def __init__(self, photos: Photos) -> None:
        shape = (len(photos), math.prod(photos.valid.shape[1:]))
        self.unseen = ~photos.valid.reshape(shape)
        self.hidden = self.unseen | photos.clipped.reshape(shape)
        grey = photos.grey()
        self.contrast = contrast_with_backdrop(grey, photos.valid)
        self.grey = np.where(self.hidden, 0, grey.reshape(shape)).astype(np.float64)
        shown = np.maximum(shape[1] - self.hidden.sum(axis=1), 1)
        self.power = np.einsum("ij,ij->i", self.grey, self.grey) / shown
        self.partial = np.flatnonzero(self.hidden.any(axis=1))


class _Comparison:
    """One object against many photos."""

    def __init__(self, model: Model, frames: _Frames) -> None:
        self.basis, self.frames = model["basis"], frames
        self.pixels = np.flatnonzero(model["mask"])
        size = self.basis.shape[1]
        self.gram = model["gram"] + _RIDGE * model["gram"].diagonal().max() * np.eye(size)
        images = frames.grey.take(self.pixels, axis=1)
        energy = np.einsum("ij,ij->i", images, images)
        self.norms = np.sqrt(energy)
        self.correlations = images @ self.basis / np.where(energy > 0, self.norms, 1)[:, None]

        self.hidden, unseen = np.zeros((2, len(images)), int)
        for counts, flags in ((self.hidden, frames.hidden), (unseen, frames.unseen)):
            counts[frames.partial] = flags[frames.partial].take(self.pixels, axis=1).sum(axis=1)
        shown = len(self.pixels) - self.hidden
        contrast = energy - images.sum(axis=1) ** 2 / np.maximum(shown, 1)
        self.telling = (shown > size) & (contrast > 1e-6 * energy) & self.gram.any()

        # From an error relative to the image's norm to a score that is fair between objects.
        with np.errstate(all="ignore"):
            self.weights = (
                np.sqrt(energy / contrast)  # any model explains a constant
                / (1 - size / shown)  # few pixels are easy to fit
                / (1 - unseen / len(self.pixels))
                / coverage(frames.contrast, stack([model], "mask"))[:, 0] ** 2
                * np.maximum(1, 0.1 * np.sqrt(frames.power * shown / energy))  # only backdrop
            )

    def problems(self, photos: Array) -> Iterator[tuple[Array, NormalEquations]]:
        """Positions in `photos`, with their problem. Photos that tell nothing are left out."""
        telling, partial = self.telling[photos], self.hidden[photos] > 0
        whole = np.flatnonzero(telling & ~partial)
        if len(whole):
            yield whole, NormalEquations(self.gram, self.correlations[photos[whole]])
        for row in np.flatnonzero(telling & partial)[:, None]:
            lost = self.basis[self.frames.hidden[photos[row[0]]].take(self.pixels)].astype(float)
            yield row, NormalEquations(self.gram - lost.T @ lost, self.correlations[photos[row]])

    def floors(self) -> Array:
        """Each photo's score under unconstrained lighting."""
        scores = np.full(len(self.norms), WORST)
        for rows, problem in self.problems(np.arange(len(scores))):
            scores[rows] = problem.unconstrained().residual * self.weights[rows]
        return np.minimum(scores, WORST)
