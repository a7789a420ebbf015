"""A step of a pose, and how far it moves a point in the photo.

A step turns the object about its centre (3 terms), moves that centre across the photo (2), scales
it (1), and lengthens the lens while keeping that scale (1).
"""

import math
from typing import Any

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array

POSE_TERMS = 7

_ONE = np.float32(1)
_NEAREST, _FARTHEST = 1.3, 1e4  # radii from the camera to the object's centre


@kernel
def move(pose: Array, step: Array) -> None:
    """Apply a step of the seven terms to a pose, in place."""
    angle = math.sqrt(step[0] ** 2 + step[1] ** 2 + step[2] ** 2) + 1e-12
    x, y, z = step[0] / angle, step[1] / angle, step[2] / angle
    cos, sin = math.cos(min(angle, 0.3)), math.sin(min(angle, 0.3))
    for column in range(3):
        a, b, c = pose[column], pose[3 + column], pose[6 + column]
        along = (1 - cos) * (x * a + y * b + z * c)
        pose[column] = cos * a + sin * (y * c - z * b) + along * x
        pose[3 + column] = cos * b + sin * (z * a - x * c) + along * y
        pose[6 + column] = cos * c + sin * (x * b - y * a) + along * z
    farther = max(math.exp(-min(max(step[5], -0.2), 0.2)), _NEAREST / pose[11])
    longer = 1 / (1 - min(max(step[6], -1.0), 0.5))
    pose[9] = (pose[9] + step[3] * pose[11] / pose[12]) * farther
    pose[10] = (pose[10] + step[4] * pose[11] / pose[12]) * farther
    if abs(step[6]) > 1e-6:  # a known lens stays as it is
        longer = min(max(longer, _NEAREST / (pose[11] * farther)), _FARTHEST / (pose[11] * farther))
    else:
        longer = 1.0
    pose[11] *= farther * longer
    pose[12] *= longer


@kernel
def single(pose: Array) -> tuple:
    """A pose as plain single-precision numbers, which stay in registers and let loops vectorise."""
    p, f = pose, np.float32
    return (
        f(p[0]),
        f(p[1]),
        f(p[2]),
        f(p[3]),
        f(p[4]),
        f(p[5]),
        f(p[6]),
        f(p[7]),
        f(p[8]),
        f(p[9]),
        f(p[10]),
        f(p[11]),
        f(p[12]),
    )


@kernel
def locate(pose: tuple, px: Any, py: Any, pz: Any) -> tuple:
    """A point turned to the camera's axes, its ray's slopes, and the pixels in a radius there."""
    qx = pose[0] * px + pose[1] * py + pose[2] * pz
    qy = pose[3] * px + pose[4] * py + pose[5] * pz
    qz = pose[6] * px + pose[7] * py + pose[8] * pz
    near = _ONE / (qz + pose[11])
    return qx, qy, qz, (qx + pose[9]) * near, (qy + pose[10]) * near, pose[12] * near


@kernel
def slopes(pose: tuple, place: tuple, dx: Any, dy: Any) -> tuple:
    """How far a located point moves along (dx, dy) in the photo, for a unit of each term."""
    qx, qy, qz, x, y, scale = place
    gx, gy = scale * dx, scale * dy
    gz = -(gx * x + gy * y)
    across = pose[11] / pose[12]
    return (
        qy * gz - qz * gy,
        qz * gx - qx * gz,
        qx * gy - qy * gx,
        gx * across,
        gy * across,
        gx * qx + gy * qy + gz * qz,
        -gz * qz,
    )
