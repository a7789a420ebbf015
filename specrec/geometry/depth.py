"""The surface that a depth map describes."""

import numpy as np
from scipy import ndimage

from specrec.errors import InputError
from specrec.geometry.solids import STEP
from specrec.geometry.vectors import unit
from specrec.scene import Array, Surface

_SLOPE_NOISE = 0.03  # what smoothing may leave
_STEEPEST = 5.0  # the median slope; a ball's is 1
_FLATTEST = 1.5e-3  # depth over width; a coin's relief is 0.01


def check_depth_units(height: Array, mask: Array) -> None:
    """Refuse heights (h, w), in pixels, that no object has."""
    width = max(np.ptp(np.flatnonzero(mask.any(axis=axis))) + 1 for axis in (0, 1))
    stride = 1 + width // 32
    coarse = np.where(mask[::stride, ::stride], height[::stride, ::stride], np.nan)
    slopes = np.hypot(np.diff(coarse, axis=0)[:, 1:], np.diff(coarse, axis=1)[1:]) / stride
    slopes = slopes[np.isfinite(slopes)]
    depth = np.ptp(height[mask]) / width
    if (len(slopes) and np.median(slopes) > _STEEPEST) or 0 < depth < _FLATTEST:
        raise InputError(
            f"it would be {depth:.2g} times as deep as it is wide. "
            "Give `pixel_size` in the same units as its depths"
        )


def depth_surface(height: Array, mask: Array, *, quantum: float = 0.0) -> Surface:
    """Normals from heights (h, w) in pixels, smoothed only as far as their noise demands.

    Slopes are never taken across a hole or a step. Lone outliers become holes. `quantum` is the
    step between the heights that the file could store.
    """
    height = np.where(mask, height, np.float32(np.nan))
    noise = max(_noise(height), quantum / np.sqrt(12))
    step = STEP + 6 * noise
    jumps = np.array([_neighbour(height, axis, by) - height for axis in (0, 1) for by in (-1, 1)])
    mask = mask & ((np.abs(jumps) < step).sum(axis=0) >= 2)
    jumps[:, ~mask] = np.nan

    # A Gaussian of width s leaves noise / (sqrt(8 pi) s^2) in the slope of white noise.
    width = min(np.sqrt(noise / (np.sqrt(8 * np.pi) * _SLOPE_NOISE)), max(mask.shape) / 50)
    slopes = []
    for before, after in jumps.reshape(2, 2, *mask.shape):
        sides = np.array([-before, after])
        usable = np.abs(sides) < step
        total, weight = np.where(usable, sides, 0).sum(axis=0), usable.sum(axis=0, dtype=np.float32)
        if noise > _SLOPE_NOISE:
            total, weight = (ndimage.gaussian_filter(layer, width) for layer in (total, weight))
        slopes.append(total / np.maximum(weight, 1e-6))
    normals = unit(np.dstack([-slopes[1], slopes[0], np.ones_like(height)]))
    return Surface(normals * mask[..., None], mask, np.where(mask, height, 0))


def _neighbour(height: Array, axis: int, by: int) -> Array:
    return np.roll(np.pad(height, 1, constant_values=np.nan), -by, axis)[1:-1, 1:-1]


def _noise(height: Array) -> float:
    """The deviation of white noise, from a mixed fourth difference that smooth shapes lack."""
    differences = np.abs(np.diff(np.diff(height, 2, axis=0), 2, axis=1))
    differences = differences[np.isfinite(differences)]
    return float(np.median(differences)) / (0.6745 * 6) if len(differences) else 0.0
