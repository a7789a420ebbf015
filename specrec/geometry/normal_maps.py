"""Decode a normal map, and tell whether its axes point the way they are said to."""

import numpy as np
from scipy import ndimage

from specrec.errors import InputError
from specrec.geometry.vectors import lengths, unit
from specrec.scene import Array

_FEWEST_PIXELS = 100
_SURELY_FLIPPED = 0.6
_SHEER = 0.8  # lean at an outline; 1 where the surface turns out of sight


def decode_normals(values: Array) -> tuple[Array, Array]:
    """Nearly unit vectors (h, w, 3) and the pixels that hold one.

    Integers hold (n + 1) / 2 over their range. Floats hold that or n, whichever gives unit vectors.
    """
    normals = values.astype(np.float32)
    if values.dtype.kind in "iu":
        limits = np.iinfo(values.dtype)
        normals -= (limits.max + limits.min) / 2
        normals /= (limits.max - limits.min) / 2
    else:
        sample = normals[:: 1 + len(normals) // 256]
        as_stored, decoded = (np.abs(lengths(n) - 1) < 0.02 for n in (sample, 2 * sample - 1))
        if decoded.sum() > as_stored.sum():
            normals = 2 * normals - 1
    error = np.abs(lengths(normals) - 1)
    mask = error < 0.2
    if not mask.any() or (error[mask] < 0.05).mean() < 0.5:
        raise InputError(
            "it does not hold unit normals. Store (n + 1) / 2 in R, G and B with no gamma, "
            "or give its kind in objects.csv"
        )
    leftward, away = ((normals[..., axis][mask] < -0.2).mean() for axis in (0, 2))
    if away > 0.02 and leftward < 0.1 * away:
        raise InputError(
            "its channel order is reversed (BGR): z is in red. Store x, y and z in R, G and B"
        )
    if (normals[..., 2][mask] < 0).mean() > 0.5:
        raise InputError("most normals point away from the camera. Store z towards the camera")
    normals[~mask] = 0
    return normals, mask


def check_axes(normals: Array, mask: Array, normal_y: str) -> None:
    """Refuse a reversed x or y. Curl shows that one of them is, and the outline shows which."""
    outward_x, outward_y = _outward_lean(normals, mask)
    twisted = _flipped_curl_ratio(normals, mask) < _SURELY_FLIPPED
    inside_out = (
        normal_y == "down" and max(outward_x, outward_y) < 0 and outward_x + outward_y < -_SHEER
    )
    if inside_out or (twisted and outward_x < -_SHEER / 4 and outward_y > _SHEER / 4):
        also = ", and remove `normal_y: down`" if inside_out else ""
        raise InputError(
            "its x axis is reversed: at its outline the normals point into the object. "
            f"Invert its red channel, so that x points right{also}"
        )
    if twisted:
        other = "down" if normal_y == "up" else "up"
        raise InputError(
            "this normal map could be a real surface only with its y axis the other way. "
            f"Set `normal_y: {other}` in dataset.yaml"
        )


def _outward_lean(normals: Array, mask: Array) -> tuple[float, float]:
    """What x and y each add to the mean of how far the normals on the outline point out of it."""
    outline = mask & ~ndimage.binary_erosion(mask, border_value=1)
    if not outline.any():
        return 0.0, 0.0
    down, right = (ndimage.sobel(mask.astype(np.float32), axis)[outline] for axis in (0, 1))
    x, y = (normals[outline][:, :2] * unit(np.column_stack([-right, down]))).mean(axis=0)
    return x, y


def _flipped_curl_ratio(normals: Array, mask: Array) -> float:
    """How much curl the map has with y reversed, as a share of what it has now.

    The slopes p and q of a real surface satisfy dp/dy = dq/dx, and reversing y changes the sign of
    one side. So the ratio is well above 1 for a right map and well below 1 for a reversed one. It
    is near 1 where both sides are mere noise, as on a plane or an upright cylinder.
    """
    smooth = ndimage.gaussian_filter(normals, 1.0, axes=(0, 1), truncate=2.0)
    inside = ndimage.binary_erosion(mask, np.ones((7, 7))) & (normals[..., 2] > 0.3)
    if inside.sum() < _FEWEST_PIXELS:
        return 1.0
    x, y, z = smooth[inside].T
    down, right = (derivative[inside].T for derivative in np.gradient(smooth, axis=(0, 1)))
    # Both sides times z squared, so that steep pixels do not dominate.
    dp_dy, dq_dx = z * down[0] - x * down[2], y * right[2] - z * right[1]
    floor = 0.02 * (np.abs(down).mean() + np.abs(right).mean()) + 1e-5
    flipped, given = (np.median(np.abs(dp_dy + sign * dq_dx)) + floor for sign in (1, -1))
    return float(flipped / given)
