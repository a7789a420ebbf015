"""How much of a photo's detail a rendering explains.

Each tile has its own unknown noise level, so the log likelihood ratio of "this rendering" against
"no rendering" is the log of the tile's variance over that of its residual. A highlight, a shadow or
a flaw in the scan therefore spoils its own tile and no more.
"""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.relight.curve import TILE, curve_through, pyramid, scatter
from specrec.scene import Array

_LEVEL_WEIGHTS = np.array([0.08, 0.2, 0.12])
_SHADING_STIFFNESS = 0.5  # holds the shading's gain near 1
_WORST = 3.0  # a tile counts at most the log of this against an object
_FEWEST_VALUES = 6
_SLIP_STIFFNESS = 0.01  # makes it costly for faint markings to slip
_SHADING, _MARKINGS, _SLIP_X, _SLIP_Y, _PHOTO = range(5)


def rendering_evidence(
    model: dict[str, Array], logs: Array, usable: Array, places: Array, grid: tuple[int, ...]
) -> float:
    """The weighted mean log likelihood ratio over the model's tiles.

    `logs` is (3, n): the photo, the rendering with a plain albedo, and what the markings add to it.
    They lie at `places` on the grid's curve, and only those that are `usable` count.
    """
    photo, shading, markings = logs
    curve = curve_through(*grid)
    maps = np.stack([shading, markings, *_slopes(markings, curve[places], grid), photo, usable])
    tiled = pyramid(scatter(maps, places, len(curve)))
    return _compare(model["tiles"], model["shares"], tiled, _LEVEL_WEIGHTS)


def _slopes(values: Array, pixels: Array, grid: tuple[int, ...]) -> list[Array]:
    """Central differences across and down, of (n,) values at flat `pixels`. Zero at the outline."""
    image = np.full(math.prod(grid), np.nan, np.float32)
    image[pixels] = values
    steps = (
        image.take(pixels + step, mode="clip") - image.take(pixels - step, mode="clip")
        for step in (1, grid[1])
    )
    return [np.where(np.isnan(step), 0, step / 2) for step in steps]


@kernel
def _compare(tiles: Array, shares: Array, tiled: Array, weights: Array) -> float:
    rows = _PHOTO + 1
    centred, products = np.empty((rows, TILE), np.float32), np.empty((rows, rows))
    evidence = 0.0
    for k in range(len(tiles)):
        tile = tiles[k, 0]
        count = np.float32(0)
        for i in range(TILE):
            count += np.float32(tiled[rows, tile, i] == 1)
        if count < _FEWEST_VALUES:
            continue
        for a in range(rows):
            total = np.float32(0)
            for i in range(TILE):
                total += np.float32(tiled[rows, tile, i] == 1) * tiled[a, tile, i]
            for i in range(TILE):
                inside = np.float32(tiled[rows, tile, i] == 1)
                centred[a, i] = inside * (tiled[a, tile, i] - total / count)
            for b in range(a + 1):
                total = np.float32(0)
                for i in range(TILE):
                    total += centred[a, i] * centred[b, i]
                products[b, a] = total

        # Least squares by elimination. The markings' gain is free, as some of them are really
        # relief, and they may slip a little, as the reference is never aligned exactly.
        detail, held = products[_PHOTO, _PHOTO], _SHADING_STIFFNESS * products[_SHADING, _SHADING]
        products[_SHADING, _SHADING] += held
        products[_SHADING, _PHOTO] += held
        products[_PHOTO, _PHOTO] += held
        products[_MARKINGS, _MARKINGS] *= 1.01
        products[_SLIP_X, _SLIP_X] += _SLIP_STIFFNESS * detail
        products[_SLIP_Y, _SLIP_Y] += _SLIP_STIFFNESS * detail
        for a in range(_PHOTO):
            for b in range(a + 1, rows):
                factor = products[a, b] / (products[a, a] + 1e-9)
                for c in range(b, rows):
                    products[b, c] -= factor * products[a, c]

        floor = 1e-5 * count + 1e-3 * detail
        ratio = (detail + floor) / (max(products[_PHOTO, _PHOTO], 0) + floor)
        evidence += shares[k] * weights[tiles[k, 1]] * math.log((1 + (_WORST - 1) * ratio) / _WORST)
    return evidence
