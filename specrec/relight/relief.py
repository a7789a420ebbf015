"""Whether a photo shows an object's slight relief, which a look-alike does not share.

The object is rendered again with that relief evened out. Its own photo is then explained worse, and
a look-alike's better.
"""

from functools import cache

import cv2
import numpy as np

from specrec.geometry.vectors import dot
from specrec.relight.curve import curve_through, pyramid, scatter, tile_levels
from specrec.scene import Array

_FEWEST = 8  # values in a tile that counts
_REACH, _NEARBY = 0.25, 0.02  # of the grid's side
# Normals that turn further than this, and so many times the usual, are a handle's or a crease's.
_SLIGHT, _OUTLYING = np.radians(5), 2.5


def without_relief(normals: Array, pixels: Array, grid: tuple[int, ...]) -> Array:
    """The (3, n) normals at flat `pixels`, evened out along whichever axis changes them less.

    Round a turned shape, or along a drawn one, a normal's x and y follow straight lines.
    """
    image = np.zeros((3, grid[0] * grid[1]), np.float32)
    image[:2, pixels], image[2, pixels] = normals[:2], 1
    image = image.reshape(3, *grid)
    rest = min(_off_lines(image), _off_lines(image.mT).mT, key=lambda each: np.abs(each).sum())
    size: Array = cv2.GaussianBlur(np.square(rest).sum(axis=0), (0, 0), _NEARBY * max(grid))
    size /= max(_SLIGHT**2, _OUTLYING**2 * np.median(size.ravel()[pixels]))
    across = normals[:2] - (rest / (1 + np.square(np.square(size)))).reshape(2, -1)[:, pixels]
    return np.vstack([across, np.sqrt(np.maximum(1 - np.square(across).sum(axis=0), 1e-4))])


def compare_relief(
    logs: Array, evened: Array, usable: Array, places: Array, grid: tuple[int, ...]
) -> tuple[float, float, float]:
    """How the relief's shading agrees with what an evened rendering leaves, and how well it shows.

    The first is a mean correlation over large tiles. The others are the logs of its share of all
    that varies, in middling and in large tiles. `logs` and `evened` are as in `rendering_evidence`.
    """
    area = len(curve_through(*grid))
    maps = np.stack([logs[1] - evened[1], logs[0] - evened[1] - evened[2], usable])
    *pair, seen = pyramid(scatter(maps, places, area))
    counts = (seen == 1).sum(axis=1)
    inside, levels = (seen == 1)[counts >= _FEWEST], tile_levels(area)[counts >= _FEWEST]
    relief, left = (each[counts >= _FEWEST] for each in pair)
    relief, left = (
        (each - each.mean(1, where=inside)[:, None]) * inside for each in (relief, left)
    )
    both, ours, theirs = dot(relief, left), dot(relief, relief), dot(left, left)
    tiles = np.maximum(np.bincount(levels, minlength=3), 1)
    agreement = np.bincount(levels, both / np.sqrt(ours * theirs + 1e-10), 3) / tiles
    shares = np.log(np.bincount(levels, ours / (ours + theirs + 1e-5), 3) / tiles + 1e-3)
    return float(agreement[2]), float(shares[1]), float(shares[2])


def _off_lines(image: Array) -> Array:
    """What local lines along the rows leave of the first two planes, where the third is 1."""
    values, weights, moments = image[:2], image[2], _moments(image.shape[2])
    for _ in range(2):  # the second time without what lay far from the first lines
        count, mean, spread = weights @ moments
        level, slope = values * weights @ moments[:2, None]
        spread += 1e-4
        rest = values - (spread * level - mean * slope) / (count * spread - mean * mean + 1e-9)
        weights = image[2] / (1 + np.square(np.square(rest).sum(axis=0) / 0.03))
    return rest * image[2]


@cache
def _moments(width: int) -> Array:
    """How much each column counts for each other, times the powers 0 to 2 of their gap."""
    places = np.arange(width) / (_REACH * width)
    gaps = places[:, None] - places
    return np.array([np.exp(-(gaps**2) / 2) * gaps**power for power in range(3)], np.float32)
