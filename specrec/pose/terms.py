"""A pose as the eight numbers (p, q, tx, ty, a, b, k, d) that refinement adjusts.

They take a point (x, y, z) of a view to

    (p + iq) (x + az + i (y + bz)) / (1 - kz) + tx + i ty

in the evidence: a similarity, a small turn a and tilt b, and perspective k. Edges are expected d
pixels outside the outline, since shading and a scan's own rim both move them all one way.
"""

import numpy as np

from specrec.geometry.render import rotation
from specrec.pose.evidence import Evidence
from specrec.pose.views import grid_frame
from specrec.scene import Array, Surface


def plain_poses(factor: Array, shift: Array) -> Array:
    """The similarities z -> factor * z + shift, as (..., 8) poses."""
    zero = np.zeros(factor.shape)
    return np.stack([factor.real, factor.imag, shift.real, shift.imag, *[zero] * 4], -1)


def absorb_turn(poses: Array, angles: Array) -> tuple[Array, Array]:
    """Move each pose's a and b into its view's (turn, tilt) in degrees, and into its roll."""
    poses, angles = poses.copy(), angles.copy()
    for pose, view in zip(poses.reshape(-1, 8), angles.reshape(-1, 2), strict=True):
        whole = rotation(*np.degrees(np.arctan(pose[4:6]))) @ rotation(*view)
        turn, tilt = np.degrees([np.arctan2(-whole[2, 0], whole[2, 2]), np.arcsin(whole[2, 1])])
        roll = whole @ rotation(turn, tilt).T
        factor = complex(*pose[:2]) * complex(roll[0, 0], -roll[1, 0])
        pose[[0, 1, 4, 5]] = factor.real, factor.imag, 0, 0
        view[:] = turn % 360, tilt
    return poses, angles


def picture_camera(pose: Array, surface: Surface, evidence: Evidence) -> Array:
    """The pose as a camera from the surface's grid to the whole picture."""
    p, q, tx, ty, a, b, k, _ = pose
    centre, half = grid_frame(surface)
    to_view = np.diag([1, 1, 1, half]) / half
    to_view[:2, 3] = -centre.real / half, -centre.imag / half
    lens = np.array([[1, 0, a, 0], [0, 1, b, 0], [0, 0, -k, 1]])
    shift = complex(tx, ty) - evidence.origin
    placement = np.array([[p, -q, shift.real], [q, p, shift.imag], [0, 0, evidence.zoom]])
    return placement @ lens @ to_view / evidence.zoom
