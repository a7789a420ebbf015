"""Small operations on many points or directions at once."""

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array

BLOCK = 500_000
"""Faces at a time, where all at once would take too much memory."""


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


def area_vectors(vertices: Array, faces: Array) -> Array:
    """Each face's normal times its area, (f, 3)."""
    vectors = np.empty(faces.shape)
    _area_vectors(np.ascontiguousarray(vertices, np.float64), np.ascontiguousarray(faces), vectors)
    return vectors


def face_areas(vertices: Array, faces: Array) -> Array:
    blocks = np.array_split(faces, 1 + len(faces) // BLOCK)
    return np.concatenate([lengths(area_vectors(vertices, block)) for block in blocks])


@kernel
def _area_vectors(points: Array, faces: Array, vectors: Array) -> None:
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for k in range(3):
            x, y = (k + 1) % 3, (k + 2) % 3
            vectors[face, k] = 0.5 * (
                (points[b, x] - points[a, x]) * (points[c, y] - points[a, y])
                - (points[b, y] - points[a, y]) * (points[c, x] - points[a, x])
            )
