"""A pose as users need it: in the photo's own pixels, and the scan's own axes and units."""

from dataclasses import dataclass, replace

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
    def nowhere() -> Whereabouts:
        return Whereabouts(*(np.full(shape, np.nan) for shape in (4, 4, (3, 3), 3)))


def in_picture(surface: Surface, pose: Pose | None) -> Array:
    """Where each of a surface's pixels lies in the picture, (n, 2)."""
    rows, columns = np.nonzero(surface.mask)
    if pose is None:
        return np.column_stack([columns, rows])
    x, y, w = pose.camera @ [columns, rows, surface.height[rows, columns], np.ones(len(rows))]
    return np.column_stack([x / w, y / w])


def locate_on_rig(picture: Picture, mask: Array) -> Whereabouts:
    """There an object has a box and no pose."""
    spans = [np.flatnonzero(mask.any(axis=axis)) for axis in (0, 1)]
    corners = np.transpose([span[[0, -1]] for span in spans if len(span)])
    return replace(Whereabouts.nowhere(), box=_box(picture, corners))


def locate(picture: Picture, shape: Shape, surface: Surface, pose: Pose) -> Whereabouts:
    """`surface` is the shape at the pose."""
    _, intrinsics, rotation, translation = vars(Whereabouts.nowhere()).values()
    corner, step = picture.window[:2], picture.window[2:]
    if shape.to_scan is not None and np.isfinite(pose.motion).all():
        focal, centre = picture.lens[:2] * pose.focal / picture.lens[0], picture.lens[2:4]
        intrinsics = np.append(focal * step, corner + (centre + 0.5) * step - 0.5)
        scale = np.cbrt(np.linalg.det(shape.to_scan))
        motion = scale * pose.motion @ np.linalg.inv(shape.to_scan)
        rotation, translation = motion[:, :3], motion[:, 3]
    return Whereabouts(_box(picture, in_picture(surface, pose)), intrinsics, rotation, translation)


def _box(picture: Picture, pixels: Array) -> Array:
    if not len(pixels):
        return np.full(4, np.nan)
    corner, step = picture.window[:2], picture.window[2:]
    bounds = [pixels.min(axis=0), pixels.max(axis=0) + 1]
    low, high = np.clip(bounds, 0, picture.clipped.shape[::-1])
    return np.append(corner + low * step, (high - low) * step).round(1)
