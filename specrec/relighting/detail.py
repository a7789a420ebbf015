"""Image detail: differences between neighbouring pixels, at several scales, in small tiles."""

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array

TILE = 4


@kernel
def halve(images: Array, mask: Array) -> tuple[Array, Array]:
    """Average (c, h, w) `images` over blocks of 2 x 2. A block counts if most of it does."""
    height, width = mask.shape[0] // 2, mask.shape[1] // 2
    small = np.empty((len(images), height, width), np.float32)
    small_mask = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            small_mask[y, x] = (
                mask[2 * y, 2 * x]
                * mask[2 * y, 2 * x + 1]
                * mask[2 * y + 1, 2 * x]
                * mask[2 * y + 1, 2 * x + 1]
            )
    for c in range(len(images)):
        for y in range(height):
            for x in range(width):
                small[c, y, x] = np.float32(0.25) * (
                    images[c, 2 * y, 2 * x]
                    + images[c, 2 * y, 2 * x + 1]
                    + images[c, 2 * y + 1, 2 * x]
                    + images[c, 2 * y + 1, 2 * x + 1]
                )
    return small, small_mask


@kernel
def tiled_steps(images: Array, mask: Array) -> Array:
    """Steps to the right and downwards, (tiles, c + 1, 32). The last row says which exist."""
    height, width = mask.shape
    across = (width + TILE - 1) // TILE
    channels = len(images)
    steps = np.zeros(
        (across * ((height + TILE - 1) // TILE), channels + 1, 2 * TILE * TILE), np.float32
    )
    for y in range(height):
        for x in range(width):
            if mask[y, x] == 0:
                continue
            tile, slot = y // TILE * across + x // TILE, 2 * (y % TILE * TILE + x % TILE)
            if x + 1 < width and mask[y, x + 1] > 0:
                steps[tile, channels, slot] = 1
                for c in range(channels):
                    steps[tile, c, slot] = images[c, y, x + 1] - images[c, y, x]
            if y + 1 < height and mask[y + 1, x] > 0:
                steps[tile, channels, slot + 1] = 1
                for c in range(channels):
                    steps[tile, c, slot + 1] = images[c, y + 1, x] - images[c, y, x]
    return steps


def detail_pyramid(images: Array, mask: Array, *, first: int, levels: int) -> list[Array]:
    """`tiled_steps` of the images after `first`, `first` + 1, ... halvings."""
    mask = mask.astype(np.float32)
    pyramid = []
    for level in range(first + levels):
        if level:
            images, mask = halve(images, mask)
        if level >= first:
            pyramid.append(tiled_steps(images, mask))
    return pyramid
