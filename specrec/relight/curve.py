"""Pixels in the order of a Hilbert curve.

In that order every run of 4 is a square of 2 x 2 and every run of 16 a square of 4 x 4. Halving an
image is then a mean over runs, cutting it into tiles is a reshape, and the pixels of any mask form
a path on which neighbours stay together.
"""

from functools import cache

import numpy as np

from specrec.scene import Array

TILE = 16  # values in a tile
LEVELS = 3  # tiles are 4, 8 and 16 pixels wide
_BLOCK = 4 << (LEVELS - 1)

CARRY = np.float32(0.8)
"""Errors drift along the path, so fits minimise the steps e[i] - CARRY * e[i - 1]."""


@cache
def curve_through(height: int, width: int) -> Array:
    """Flat pixel indices along the curve, padded with -1 to whole tiles at every level."""
    path = np.zeros((2, 1), np.int64)
    for side in 2 ** np.arange((max(height, width, _BLOCK) - 1).bit_length()):
        x, y = path
        quarters = [(y, x), (x, y + side), (x + side, y + side), (2 * side - 1 - y, side - 1 - x)]
        path = np.concatenate(quarters, axis=1)
    rows, columns = path[
        :, (path[0] // _BLOCK * _BLOCK < height) & (path[1] // _BLOCK * _BLOCK < width)
    ]
    return np.where((rows < height) & (columns < width), rows * width + columns, -1)


def along_curve(mask: Array) -> Array:
    """An (H, W) boolean image in the curve's order, false on the padding."""
    curve = curve_through(*mask.shape)
    return mask.ravel().take(curve) & (curve >= 0)


def read(image: Array, pixels: Array) -> Array:
    """The (c, n) values of an (H, W, c) image at flat indices."""
    return np.ascontiguousarray(image.reshape(-1, image.shape[-1]).take(pixels, axis=0).T)


def scatter(values: Array, places: Array, length: int) -> Array:
    """Put (c, n) values at their places in (c, length) zeros."""
    spread = np.zeros((len(values), length), np.float32)
    for target, source in zip(spread, values, strict=True):
        target[places] = source
    return spread


def pooled(values: Array, run: int) -> Array:
    """Means of (c, n) values over runs of neighbours, (c, n // run)."""
    if run == 1:
        return values.astype(np.float32, copy=False)
    count = values.shape[1] // run
    means = values[:, : count * run].reshape(-1, run) @ np.full(run, 1 / run, np.float32)
    return means.reshape(len(values), count)


def pyramid(values: Array) -> Array:
    """Cut (c, length) values on the whole curve into the tiles of all levels, (c, tiles, 16)."""
    levels = [values]
    for _ in range(LEVELS - 1):
        levels.append(pooled(levels[-1], 4))
    return np.concatenate(levels, axis=1).reshape(len(values), -1, TILE)


def tile_levels(length: int) -> Array:
    """The level of each tile that `pyramid` makes from a curve of this length."""
    return np.repeat(np.arange(LEVELS), length // TILE // 4 ** np.arange(LEVELS))
