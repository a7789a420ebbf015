"""The BOP benchmark's errors of one pose, which forgive an object's symmetries.

Poses are 4 x 4 matrices from the scan's frame to the camera's. VSD, which needs depth, is left out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from specrec.dataset.model import ModelInfo
from specrec.files.records import Intrinsics
from specrec.scene import Array

_TURNS = 315  # of a continuous symmetry: a step moves no point by over 1% of the diameter
_SCOUTS = 64  # points that bound every symmetry's error from below
_BLOCK = 1024


@dataclass(frozen=True)
class ErrorModel:
    """An object as evaluation sees it, in its scan's own axes and units."""

    points: Array  # (n, 3)
    diameter: float
    symmetries: Array  # (s, 4, 4), the identity included

    @staticmethod
    def of(points: Array, info: ModelInfo | None = None) -> ErrorModel:
        info, points = info or ModelInfo(), np.asarray(points, float)
        return ErrorModel(points, info.diameter or diameter(points), symmetries(info))


def pose_matrix(rotation: Sequence[float] | Array, translation: Sequence[float] | Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.reshape(rotation, (3, 3)), np.ravel(translation)
    return matrix


def diameter(points: Array) -> float:
    """The largest distance between two points."""
    if len(points) > _BLOCK:
        points = points[ConvexHull(points, qhull_options="QJ").vertices]  # QJ allows flat ones
    blocks = range(0, len(points), _BLOCK)
    return float(
        max(cdist(points[start : start + _BLOCK], points[start:]).max() for start in blocks)
    )


def symmetries(info: ModelInfo) -> Array:
    """Each discrete symmetry, followed by each step of each continuous one."""
    discrete = np.concatenate([[np.eye(4)], np.reshape(info.discrete_symmetries, (-1, 4, 4))])
    angles = np.linspace(0, 2 * np.pi, _TURNS, endpoint=False)
    turns = [
        pose_matrix(rotation, np.array(point) - rotation @ point)
        for axis, point in info.continuous_symmetries
        for rotation in Rotation.from_rotvec(
            np.outer(angles, axis) / np.linalg.norm(axis)
        ).as_matrix()
    ]
    return (np.array(turns or [np.eye(4)])[:, None] @ discrete).reshape(-1, 4, 4)


def mssd(model: ErrorModel, estimate: Array, truth: Array) -> float:
    """Maximum symmetry-aware surface distance, in the scan's units."""
    return _least_maximum(model, estimate, truth, place)


def mspd(model: ErrorModel, estimate: Array, truth: Array, camera: Intrinsics) -> float:
    """Maximum symmetry-aware projection distance, in pixels."""
    return _least_maximum(model, estimate, truth, lambda pose, at: project(pose, at, camera))


def place(pose: Array, points: Array) -> Array:
    """Points (n, 3) under one pose or a stack of them, (..., n, 3)."""
    return points @ pose[..., :3, :3].swapaxes(-1, -2) + pose[..., None, :3, 3]


def project(pose: Array, points: Array, camera: Intrinsics) -> Array:
    seen = place(pose, points)
    with np.errstate(divide="ignore", invalid="ignore"):
        return seen[..., :2] / seen[..., 2:] * camera[:2] + camera[2:]


def _least_maximum(
    model: ErrorModel, estimate: Array, truth: Array, show: Callable[[Array, Array], Array]
) -> float:
    """The least, over the symmetries, of the largest distance between a point's two places."""

    def largest(poses: Array, points: Array) -> Array:
        return np.linalg.norm(show(poses, points) - show(estimate, points), axis=-1).max(axis=-1)

    equivalents = truth @ model.symmetries
    bounds = largest(equivalents, model.points[:: max(1, len(model.points) // _SCOUTS)])
    least = np.inf
    for index in np.argsort(bounds):
        if not bounds[index] < least:
            break
        least = min(least, float(largest(equivalents[index], model.points)))
    return least
