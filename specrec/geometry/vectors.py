"""Small operations on many points or directions at once."""

import numpy as np

from specrec.scene import Array


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i", a, b)


def lengths(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """Scale vectors (..., 3) to length 1. Zero stays zero."""
    return vectors / np.maximum(lengths(vectors), np.finfo(vectors.dtype).tiny)[..., None]


def bounds(points: Array) -> tuple[Array, Array]:
    """The lowest and highest corner of the box around points (n, 3)."""
    return np.array([axis.min() for axis in points.T]), np.array([axis.max() for axis in points.T])


def longest_side(points: Array) -> float:
    low, high = bounds(points)
    return float((high - low).max())
