"""A photo and a rendering as one stack of images, in which a difference is easy to see."""

import cv2
import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.edges import NORMAL_X, NORMAL_Y, OFFSET, SLOPE, find_edges
from specrec.pose.samples import Sight
from specrec.scene import Array

ACROSS, UP = 1, 2
"""The planes that hold the normals' x and y."""

_CLEAR = np.float32(0.2)  # the slope of a rendered edge that any photo would show


def stack_planes(cues: Cues, sight: Sight, corner: tuple[int, int]) -> Array:
    """(h, w, 16) values of about unit size, for a sight whose (row, column) `corner` is given."""
    (top, left), (height, width) = corner, sight.solid.shape
    window = np.s_[top : top + height, left : left + width]
    front, *behind = sight.contrasts
    covered, x, y, z, steps, *paint = cv2.split(front)
    drawn, seen = find_edges(front), cues.edges[window]
    lines = np.minimum(drawn[..., SLOPE] / _CLEAR, 1)
    nothing = np.zeros_like(covered)
    glass = (
        covered / 2 + np.minimum(find_edges(*behind)[..., SLOPE] / _CLEAR, 1) if behind else nothing
    )

    red, green, blue = cv2.split(cues.roots[window] / np.float32(cues.colour.mean() + 0.05))
    grey = (red + green + blue) / 3
    detail = grey - _blur(grey, 2.5)
    return cv2.merge(
        [
            *(covered, 1.5 * x, 1.5 * y, 1.5 * z, 5 * steps, sum(paint, nothing) / 3, glass, lines),
            *(np.clip(2 * grey - 2, -2, 2), 3 * (red - grey), 3 * (blue - grey)),
            np.tanh(detail / (2 * _blur(np.abs(detail), 4) + np.float32(0.02))),
            seen[..., SLOPE],
            *_gaps(drawn, seen, lines),
        ]
    )


def _gaps(drawn: Array, seen: Array, lines: Array) -> list[Array]:
    """Where edges run together, how far apart they lie, and how far on average along a stretch.

    Noise averages out along a stretch, and a bulge that the scan lacks does not.
    """
    ours, theirs = cv2.split(drawn), cv2.split(seen)
    along = np.square(ours[NORMAL_X] * theirs[NORMAL_X] + ours[NORMAL_Y] * theirs[NORMAL_Y])
    shared = lines * theirs[SLOPE] * np.square(np.square(along))
    gaps = [
        shared * (theirs[OFFSET] * theirs[axis] - ours[OFFSET] * ours[axis])
        for axis in (NORMAL_X, NORMAL_Y)
    ]
    stretch = np.hypot(*(_blur(each, 2.5) for each in gaps)) / (_blur(shared, 2.5) + 0.01)
    return [2 * shared, 2 * np.hypot(*gaps), 3 * shared * stretch]


def _blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (2 * round(2 * sigma) + 1,) * 2, sigma)
