"""Render a surface, in colour, under the lighting that best explains one photo."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from specrec.relighting.lamps import Samples, fit_lamps
from specrec.relighting.reflectance import shade
from specrec.relighting.tune import T
from specrec.scene import Array

FEWEST_PIXELS = 16
GREY = np.full(3, 1 / 3, np.float32)


@dataclass(frozen=True)
class Observation:
    """A photo's pixels on a surface, in path order, scaled to a mean of 1."""

    radiance: Array  # (3, n)
    clipped: Array  # (n,) bool
    exposure: float  # what the photo was divided by
    floor: float  # radiance below this is mostly noise


@dataclass(frozen=True)
class Rendering:
    lighting: Array  # see `reflectance`
    shading: Array  # (3, n): times the albedo, this is the diffuse radiance
    specular: Array  # (3, n)


@cache
def _hilbert_curve(doublings: int) -> Array:
    path = np.zeros((2, 1), np.int32)
    for side in 2 ** np.arange(doublings):
        x, y = path
        quarters = [(y, x), (x, y + side), (x + side, y + side), (2 * side - 1 - y, side - 1 - x)]
        path = np.concatenate(quarters, axis=1)
    return path


def path_through(mask: Array) -> Array:
    """Flat indices of the mask's pixels along a Hilbert curve, which keeps neighbours together."""
    height, width = mask.shape
    rows, columns = _hilbert_curve((max(height, width) - 1).bit_length())
    pixels = (rows * width + columns)[(rows < height) & (columns < width)]
    return pixels[mask.ravel()[pixels]].astype(np.int32)


def observe(radiance: Array, clipped: Array, pixels: Array) -> Observation | None:
    """Read (H, W, 3) `radiance` at `pixels`. None if they are too few or black."""
    if len(pixels) < FEWEST_PIXELS:
        return None
    values = np.maximum(radiance.reshape(-1, 3).take(pixels, axis=0).T, 0, order="C")
    exposure = float(values.mean())
    if not 1e-20 < exposure < np.inf:
        return None
    values /= exposure
    steps = np.abs(np.diff(values[0] - values[1]))
    noise = float(np.partition(steps, len(steps) // 2)[len(steps) // 2])
    floor = T.get("floor", 0.05) + T.get("floor_n", 3) * noise
    return Observation(values, clipped.ravel().take(pixels), exposure, floor)


def fit_rendering(
    seen: Observation, normals: Array, albedo: Array, finish: Array, *, lamps: int
) -> Rendering:
    """Fit lamps in grey on a sample of the pixels, then give each its colour.

    `normals` and `albedo` are (3, n). `finish` is as in `fit_lamps`.
    """
    some = slice(None, None, -(-normals.shape[1] // T.get("samples", 768)))
    radiance, some_albedo = seen.radiance[:, some], albedo[:, some]
    samples = Samples(
        np.ascontiguousarray(normals[:, some]),
        GREY @ some_albedo,
        GREY @ radiance,
        np.ascontiguousarray(seen.clipped[some]),
        seen.floor,
    )
    lighting = fit_lamps(samples, finish, most=lamps)
    diffuse, specular = shade(normals, lighting)
    sources = some_albedo[:, None] * diffuse[:, some] + specular[:, some]
    colours = _colours(sources, radiance, samples)
    return Rendering(lighting, colours @ diffuse, colours @ specular)


def _colours(sources: Array, radiance: Array, samples: Samples) -> Array:
    """The (3, sources) tints that best turn (3, sources, n) white renderings into the photo."""
    white = sources.sum(axis=1)
    balance = (radiance.sum(axis=1) + 1e-3) / (white.sum(axis=1) + 1e-3)
    white *= balance[:, None]
    grey = GREY @ white + samples.floor
    # Only hue is fitted here: errors of brightness were the lamps' business.
    error = radiance * (grey / (samples.radiance + samples.floor)) - white
    error -= white * (GREY @ error / grey)
    weight = ~samples.clipped / (white + samples.floor)
    design = sources * (balance[:, None] * weight)[:, None]
    ridge = T.get("tint", 0.003) * len(grey) * np.eye(sources.shape[1], dtype=np.float32)
    tints = np.linalg.solve(design @ design.mT + ridge, design @ (error * weight)[..., None])
    return balance[:, None] * np.maximum(1 + tints[..., 0], 0.05)
