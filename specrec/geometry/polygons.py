"""Cut polygons into triangles, and measure triangles."""

import numpy as np

from specrec.compiled import kernel
from specrec.geometry.vectors import lengths
from specrec.scene import Array

BLOCK = 500_000
"""Faces at a time, where all at once would take too much memory."""


def triangulate(vertices: Array, corners: Array, sides: Array) -> Array:
    """Triangles (f, 3) int32 that cover polygons, concave ones included.

    `corners` holds the vertex indices of all polygons end to end, and `sides` their numbers. The
    result indexes `corners`. A convex polygon becomes a fan about its first corner.
    """
    faces = np.empty((np.maximum(sides - 2, 0).sum(), 3), np.int32)
    vertices = np.ascontiguousarray(vertices, np.float64)
    places = np.arange(len(corners), dtype=np.int32)
    _clip_ears(vertices, corners.copy(), places, sides.astype(np.int64), np.empty(3), faces)
    return faces


def area_vectors(vertices: Array, faces: Array) -> Array:
    """Each face's normal times its area, (f, 3)."""
    vectors = np.empty(faces.shape)
    _area_vectors(np.ascontiguousarray(vertices, np.float64), np.ascontiguousarray(faces), vectors)
    return vectors


def face_areas(vertices: Array, faces: Array) -> Array:
    blocks = np.array_split(faces, 1 + len(faces) // BLOCK)
    return np.concatenate([lengths(area_vectors(vertices, block)) for block in blocks])


def spread_samples(areas: Array, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Points evenly over triangles: their faces (count,) and the corners' weights (count, 3)."""
    ends = np.cumsum(areas)
    picks = np.searchsorted(ends, (np.arange(count) + 0.5) * (areas.sum() / max(count, 1)))
    # Roberts's R2 sequence leaves smaller gaps on a large face than chance would.
    pairs = (random.random(2) + np.arange(count)[:, None] * [0.7548776662, 0.5698402910]) % 1
    pairs = np.where(pairs.sum(axis=1, keepdims=True) > 1, 1 - pairs, pairs)
    return picks, np.column_stack([pairs, 1 - pairs.sum(axis=1)])


@kernel
def _turn(points: Array, x: int, y: int, a: int, b: int, c: int) -> float:
    """Twice the signed area of a triangle in the plane of axes x and y."""
    return (points[b, x] - points[a, x]) * (points[c, y] - points[a, y]) - (
        points[b, y] - points[a, y]
    ) * (points[c, x] - points[a, x])


@kernel
def _area_vectors(points: Array, faces: Array, vectors: Array) -> None:
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        vectors[face, 0] = _turn(points, 1, 2, a, b, c) / 2
        vectors[face, 1] = _turn(points, 2, 0, a, b, c) / 2
        vectors[face, 2] = _turn(points, 0, 1, a, b, c) / 2


@kernel
def _clip_ears(
    points: Array, ring: Array, places: Array, sides: Array, area: Array, faces: Array
) -> None:
    end = done = 0
    for count in sides:
        start, end = end, end + count
        if count < 3:
            continue
        # Work in the coordinate plane in which the polygon is largest, and anticlockwise.
        axis = 0
        for k in range(3):
            area[k] = 0.0
            for i in range(start + 1, end - 1):
                area[k] += _turn(
                    points, (k + 1) % 3, (k + 2) % 3, ring[start], ring[i], ring[i + 1]
                )
            if abs(area[k]) > abs(area[axis]):
                axis = k
        x, y = (axis + 1) % 3, (axis + 2) % 3
        if area[axis] < 0:
            x, y = y, x
        for first in range(start, end - 2):
            ear = first + 1
            for i in range(first + 1, end):
                a, b, c = ring[i - 1], ring[i], ring[i + 1 if i + 1 < end else first]
                empty = _turn(points, x, y, a, b, c) >= 0
                j = first
                while empty and j < end:
                    p = ring[j]
                    empty = (
                        _turn(points, x, y, a, b, p) <= 0
                        or _turn(points, x, y, b, c, p) <= 0
                        or _turn(points, x, y, c, a, p) < 0
                    )
                    j += 1
                if empty:
                    ear = i
                    break
            faces[done, 0], faces[done, 1] = places[ear - 1], places[ear]
            faces[done, 2] = places[ear + 1 if ear + 1 < end else first]
            done += 1
            for i in range(ear, first, -1):
                ring[i], places[i] = ring[i - 1], places[i - 1]
