"""Whether a photo has an edge where an object's outline should be, whatever the backdrop.

Plain objects of one colour have little detail to tell them apart at a first look, but they seldom
share an outline.
"""

import numpy as np

from specrec.compiled import kernel
from specrec.relight.curve import TILE, along_curve, curve_through, pyramid, tile_levels
from specrec.scene import Array

_LEVEL = 1  # coarse enough to forgive a pixel's misalignment
_LEAST_VARIANCE = 0.1  # of the mask in a tile: an even split has 0.25


def describe_outline(mask: Array) -> dict[str, Array]:
    """The tiles that the outline crosses, and the mask in each, centred and of unit length."""
    curve = curve_through(*mask.shape)
    covered, framed = pyramid(np.array([along_curve(mask), curve >= 0], np.float32))
    is_crossed = (covered.var(axis=1) > _LEAST_VARIANCE) & (framed == 1).all(axis=1)
    tiles = np.flatnonzero(is_crossed & (tile_levels(len(curve)) == _LEVEL))
    edges = covered[tiles] - covered[tiles].mean(axis=1, keepdims=True)
    return {"edge_tiles": tiles, "edges": edges / np.linalg.norm(edges, axis=1, keepdims=True)}


@kernel
def outline_agreement(tiles: Array, edges: Array, photo: Array) -> float:
    """The mean share of a tile's variance, in grey and hue, that lies along the expected edge.

    `photo` is from `describe_photo`. The result is 0 for noise, and at most 1.
    """
    total = 0.0
    for k in range(len(tiles)):
        along, variance = 0.0, 1e-4
        for channel in range(3):
            mean = dot = energy = np.float32(0)
            for i in range(TILE):
                value = photo[channel, tiles[k], i]
                mean += value
                dot += value * edges[k, i]
                energy += value * value
            along += float(dot * dot)
            variance += float(max(energy - mean * mean / TILE, dot * dot))
        total += along / variance - 1 / (TILE - 1)
    return total / max(len(tiles), 1)
