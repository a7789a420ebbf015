"""A pose as users need it: in the photo's own pixels, and the scan's own axes and units."""

from dataclasses import dataclass

import numpy as np

from specrec.scene import Array, Picture, Pose, Shape, Surface


@dataclass(frozen=True)
class Whereabouts:
    """Each is NaN where it is not known."""

    box: Array  # (4,) x, y, width and height
    intrinsics: Array  # (4,) fx, fy, cx and cy
    R: Array  # (3, 3); R x + t takes a point of the scan to the camera: x right, y down, z forwards
    t: Array  # (3,)

    @staticmethod
    def nowhere() -> "Whereabouts":
        return Whereabouts(*(np.full(shape, np.nan) for shape in (4, 4, (3, 3), 3)))


def in_picture(surface: Surface, pose: Pose | None) -> Array:
    """Where each of a surface's pixels lies in the picture, (n, 2)."""
    rows, columns = np.nonzero(surface.mask)
    if pose is None:
        return np.column_stack([columns, rows])
    x, y, w = pose.camera @ [columns, rows, surface.height[rows, columns], np.ones(len(rows))]
    return np.column_stack([x / w, y / w])


def locate(picture: Picture, shape: Shape, surface: Surface, pose: Pose | None) -> Whereabouts:
    """`surface` is the shape at the pose."""
    box, intrinsics, rotation, translation = vars(Whereabouts.nowhere()).values()
    corner, step = np.split(picture.window, 2)
    if len(pixels := in_picture(surface, pose)):
        low, high = np.clip(
            [pixels.min(axis=0), pixels.max(axis=0) + 1], 0, picture.clipped.shape[::-1]
        )
        box = np.append(corner + low * step, (high - low) * step).round(1)
    if pose is not None and shape.to_scan is not None and np.isfinite(pose.motion).all():
        focal, centre = picture.lens[:2] * pose.focal / picture.lens[0], picture.lens[2:4]
        intrinsics = np.append(focal * step, corner + (centre + 0.5) * step - 0.5)
        scale = np.cbrt(np.linalg.det(shape.to_scan))
        motion = scale * pose.motion @ np.linalg.inv(shape.to_scan)
        rotation, translation = motion[:, :3], motion[:, 3]
    return Whereabouts(box, intrinsics, rotation, translation)
