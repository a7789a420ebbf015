"""How much of a photo's detail a rendering explains.

Each tile has its own unknown noise level, so the log likelihood ratio of "this rendering" against
"no rendering" is the log of the tile's variance over that of its residual. A highlight, a shadow or
a flaw in the scan therefore spoils its own tile and no more.
"""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.relighting.curve import TILE, pyramid, scatter
from specrec.scene import Array

_LEVEL_WEIGHTS = np.array([0.12, 0.2, 0.08])
_SHADING_STIFFNESS = 0.5  # holds the gain on the shading's detail near 1
_WORST = 3.0  # a tile counts at most the log of this against an object
_FEWEST_VALUES = 6


def rendering_evidence(
    model: dict[str, Array], logs: Array, usable: Array, places: Array, length: int
) -> float:
    """The weighted mean log likelihood ratio over the model's tiles.

    `logs` is (3, n): the photo, the rendering with a plain albedo, and what the real albedo adds to
    it. They lie at `places` on a curve of that `length`; only those that are `usable` count.
    """
    tiled = pyramid(scatter(np.vstack([logs, usable]), places, length))
    return _compare(model["tiles"], model["shares"], tiled, _LEVEL_WEIGHTS)


@kernel
def _compare(tiles: Array, shares: Array, tiled: Array, weights: Array) -> float:
    evidence = 0.0
    for k in range(len(tiles)):
        tile = tiles[k, 0]
        count = photo = shading = albedo = np.float32(0)
        for i in range(TILE):
            inside = np.float32(tiled[3, tile, i] == 1)
            count += inside
            photo += inside * tiled[0, tile, i]
            shading += inside * tiled[1, tile, i]
            albedo += inside * tiled[2, tile, i]
        if count < _FEWEST_VALUES:
            continue
        photo, shading, albedo = photo / count, shading / count, albedo / count
        pp = ps = pa = ss = sa = aa = np.float32(0)
        for i in range(TILE):
            inside = np.float32(tiled[3, tile, i] == 1)
            p = inside * (tiled[0, tile, i] - photo)
            s = inside * (tiled[1, tile, i] - shading)
            a = inside * (tiled[2, tile, i] - albedo)
            pp += p * p
            ps += p * s
            pa += p * a
            ss += s * s
            sa += s * a
            aa += a * a
        # Least squares for two gains. The albedo's is free, since some of it is really relief.
        held = _SHADING_STIFFNESS * ss
        pull, stiffness = ps + held, ss + held + 1e-9
        left = pp + held - pull * pull / stiffness
        left -= (pa - sa * pull / stiffness) ** 2 / (1.01 * aa - sa * sa / stiffness + 1e-9)
        floor = 1e-5 * count + 1e-3 * pp
        ratio = (pp + floor) / (max(left, 0) + floor)
        evidence += shares[k] * weights[tiles[k, 1]] * math.log((1 + (_WORST - 1) * ratio) / _WORST)
    return evidence
