"""Cameras: (3, 4) matrices from a surface's (column, row, height, 1) to a picture."""

from typing import Any

import numpy as np

from specrec.scene import Array


def similarity(factor: complex, shift: complex) -> Array:
    """The camera that takes z = column + i row to `factor * z + shift`."""
    a, b = factor.real, factor.imag
    return np.array([[a, -b, 0, shift.real], [b, a, 0, shift.imag], [0, 0, 0, 1]], np.float64)


def fit_similarity(source: Array, target: Array) -> tuple[Any, Any, Any]:
    """Least squares from (..., k) complex points to (k,): factor, shift and RMS error."""
    middle = source.mean(-1)
    spread = source - middle[..., None]
    factor = spread.conj() @ target / np.square(abs(spread)).sum(-1)
    errors = factor[..., None] * spread + target.mean() - target
    return factor, target.mean() - factor * middle, np.sqrt(np.square(abs(errors)).mean(-1))


def project(camera: Array, points: Array) -> Array:
    """Take (..., 3) columns, rows and heights to (..., 2) positions in the picture."""
    image = points @ camera[:, :3].T + camera[:, 3]
    return image[..., :2] / image[..., 2:]


def scale_and_roll(camera: Array) -> complex:
    """The `factor` of the nearest similarity. Its angle is clockwise on the screen."""
    return complex(camera[0, 0] + camera[1, 1], camera[1, 0] - camera[0, 1]) / (2 * camera[2, 3])
