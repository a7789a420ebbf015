"""What alignment keeps of a surface: points on its outline, and pairs of points inside it.

Positions are x right, y down and z towards the camera, in half sides from the grid's centre.
"""

import cv2
import numpy as np

from specrec.scene import Array, Shape, Surface

_OUTLINE_POINTS = 192
_GOLDEN = (np.sqrt(5) - 1) / 2
_PAIR_SPAN = 1 / 16
_NORMAL_BLUR = 1 / 80  # about that of a photo


def grid_frame(surface: Surface) -> tuple[complex, float]:
    """The grid's centre as column + i row, and half its side."""
    height, width = surface.mask.shape
    return complex(width - 1, height - 1) / 2, max(height, width) / 2


def centred_landmarks(shape: Shape) -> Array:
    """The shape's landmarks as positions, (k, 3)."""
    centre, half = grid_frame(shape.surface)
    return (shape.landmarks - [centre.real, centre.imag, 0]) / half


def outline_points(surface: Surface) -> Array:
    """(5, points): x, y, z and the outward direction. Any prefix is evenly spread."""
    mask = surface.mask.astype(np.uint8)
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    if not contours:
        return np.zeros((5, _OUTLINE_POINTS), np.float32)
    pixels = np.concatenate(contours)[:, 0]
    columns, rows = pixels[_spread(_OUTLINE_POINTS, len(pixels))].T
    cover = cv2.GaussianBlur(np.pad(mask, 4).astype(np.float32), (0, 0), 1.0)
    row, column = rows + 4, columns + 4
    slope = (cover[row, column - 1] - cover[row, column + 1]) / 2
    slope = slope + 1j * (cover[row - 1, column] - cover[row + 1, column]) / 2
    steepness = np.maximum(abs(slope), 0.1)
    outward = slope / np.maximum(abs(slope), 1e-6)
    # The outline is where the blurred mask is a half. The factor allows for its curved profile.
    beyond = np.clip(0.85 * (cover[row, column] - 0.5) / steepness, -0.5, 1)
    centre, half = grid_frame(surface)
    position = (columns + 1j * rows + beyond * outward - centre) / half
    # The surface falls away between the last pixel's centre and the outline.
    drop = 1 / np.maximum(surface.normals[rows, columns, 2], 0.15)
    height = (surface.height[rows, columns] - drop) / half
    return np.array([position.real, position.imag, height, outward.real, outward.imag], "f4")


def shading_pairs(surface: Surface, count: int) -> Array:
    """(6, 2, count): position and normal at both ends of short steps across the surface.

    Any prefix is evenly spread. All is zero for a surface too thin to hold a step.
    """
    centre, half = grid_frame(surface)
    span = max(1, round(half * _PAIR_SPAN))
    inner = cv2.erode(surface.mask.astype(np.uint8), np.ones((3, 3)), borderValue=0) > 0
    width = inner.shape[1]
    inner[:, -1] = False
    starts, ends = [], []
    for step in (span, span * width):
        start = np.flatnonzero(inner.ravel()[:-step] & inner.ravel()[step:])
        starts.append(start)
        ends.append(start + step)
    steps = np.array([np.concatenate(starts), np.concatenate(ends)])
    if not steps.size:
        return np.zeros((6, 2, count), np.float32)
    at = steps[:, _spread(count, steps.shape[1])]
    normals = cv2.GaussianBlur(surface.normals, (0, 0), _NORMAL_BLUR * half).reshape(-1, 3)[at]
    normals /= np.sqrt(np.square(normals) @ np.ones(3, np.float32) + 1e-12)[..., None]
    rows, columns = np.divmod(at, width)
    position = np.array([columns - centre.real, rows - centre.imag, surface.height.ravel()[at]])
    return np.concatenate([position / half, np.moveaxis(normals, 2, 0)], dtype=np.float32)


def _spread(count: int, total: int) -> Array:
    """`count` indices below `total`, of which every prefix is evenly spread."""
    return (np.arange(count) * _GOLDEN % 1 * total).astype(np.intp)
