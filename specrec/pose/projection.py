"""Cameras: (3, 4) matrices from a surface's (column, row, height, 1) to a picture."""

import math
from typing import Any

import numpy as np

from specrec.geometry.render import rotation
from specrec.geometry.vectors import unit
from specrec.scene import Array, Camera, Pose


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


def scale_and_roll(camera: Array, at: tuple[float, float]) -> complex:
    """The `factor` of the nearest similarity at a (column, row). Its angle is clockwise."""
    here, across, down = project(camera, np.array([*at, 0]) + np.eye(3, k=-1)) @ [1, 1j]
    return complex(across - here - 1j * (down - here)) / 2


def grid_to_mesh(grid: tuple[int, ...], turn: float, tilt: float, distance: float) -> Array:
    """The (4, 4) map from a view's (column, row, height, 1) to a mesh's homogeneous points."""
    to_view = np.diag([1.0, -1, 1, 1])
    to_view[:2, 3], to_view[3, 2] = (-(grid[1] - 1) / 2, (grid[0] - 1) / 2), 1 / distance
    to_view[:3] = rotation(turn, tilt).T @ to_view[:3]
    return to_view


def pose_of(motion: Array, lens: Camera, grid: tuple[int, ...], *, front: bool = False) -> Pose:
    """A (3, 4) motion of a mesh, as a view on its grid and that view's place in the picture.

    With `front`, the view is the shape's own, however the mesh is turned.
    """
    turn, tilt, distance = 0.0, 0.0, math.inf
    if not front:
        x, y, z = unit(-motion[:, 3] @ motion[:, :3])
        turn, tilt = math.degrees(math.atan2(-x, z)) % 360, math.degrees(math.asin(y))
        distance = float(np.linalg.norm(motion[:, 3]))
    matrix = lens.matrix() @ motion @ grid_to_mesh(grid, turn, tilt, distance) / motion[2, 3]
    return Pose(matrix, turn, tilt, distance=distance, motion=motion, focal=lens.fx)


def aimed_at(ray: Array) -> Array:
    """The least rotation that takes a camera's axis to a ray."""
    half = unit(unit(ray) + np.array([0, 0, 1]))
    return (2 * np.outer(half, half) - np.eye(3)) * [-1, -1, 1]
