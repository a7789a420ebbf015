"""The first look, which needs no lighting.

Under any distant light, log radiance within a small tile is close to a plane, plus a linear
function of the normal, plus the log albedo. So each tile of an object spans a small subspace, which
is worked out once. A photo is then weighed with a few dot products per tile.
"""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.relight.curve import (
    TILE,
    along_curve,
    curve_through,
    pyramid,
    scatter,
    tile_levels,
)
from specrec.relight.photo import GREY, OPPONENTS, observe
from specrec.scene import Array, Photos

_SHAPE, _MARKINGS, _HUES = range(3)
_CUE_WEIGHTS = np.array([[1.2, 0.8, 0.2], [0.9, 0.07, 0.0], [1.2, 0.05, 0.0]])
"""Rows are the cues above and columns the levels, finest first."""
FINE_MARKINGS = np.array([[0.0, 0, 0], [1, 0, 0], [1, 0, 0]])
"""Weights that pick the finest detail's correlation with the albedo, in grey and in hue."""

_UNIT = 32767  # bases are stored as 16-bit integers
_FEWEST_VALUES = 8  # in a tile that counts
_UNSEEN = -64.0  # a weight that stays negative however it is pooled


def cue_weights(*, markings: float, hues: float) -> Array:
    """The weights that `glance` takes, with those of two cues scaled."""
    return _CUE_WEIGHTS * [[1], [markings], [hues]]


def describe_object(
    normals: Array, albedo: Array, places: Array, grid: tuple[int, int]
) -> dict[str, Array]:
    """The tile subspaces of (3, n) normals and albedo that lie at `places` on the grid's curve.

    For each tile that the object covers:

    - `tiles`: its index and level;
    - `shares`: its share of the object's values at that level;
    - `bases`, (9, 16): the mask; whitened bases of the plane (2), the normals (3) and the grey
      albedo (1), each orthogonal to those before it; and the albedo's hue (2), of unit length;
    - `chance`: the evidence that this subspace would find in pure noise.
    """
    curve = curve_through(*grid)
    log_albedo = [np.log(GREY @ albedo), *(OPPONENTS @ np.log(albedo))]
    maps = np.vstack(
        [np.ones(len(places)), *np.divmod(curve[places], grid[1]), normals, log_albedo]
    )
    values = pyramid(scatter(maps, places, len(curve))).swapaxes(0, 1)
    tiles = np.flatnonzero((values[:, 0] == 1).sum(axis=1) >= _FEWEST_VALUES)
    inside = values[tiles, :1] == 1
    counts = inside.sum(axis=(1, 2))
    values = values[tiles, 1:].astype(np.float64) * inside
    values -= values.sum(axis=2, keepdims=True) / counts[:, None, None] * inside

    spans = _whitened(values[:, :6])
    hues = values[:, 6:] / np.sqrt((values[:, 6:] ** 2).sum(axis=(1, 2), keepdims=True) + 1e-8)
    freedom = (spans[:, 2:] ** 2).sum(axis=(1, 2))
    levels = tile_levels(len(curve))[tiles]
    return {
        "tiles": np.column_stack([tiles, levels]).astype(np.int32),
        "shares": (counts / np.bincount(levels, counts)[levels]).astype(np.float32),
        "bases": np.rint(np.concatenate([inside, spans, hues], axis=1) * _UNIT).astype(np.int16),
        "chance": -np.log1p(-freedom / (counts - 3)).astype(np.float32),
    }


def _whitened(spans: Array) -> Array:
    """Gram-Schmidt on (tiles, 6, 16), with ridges that fade out directions too faint to trust."""
    products = spans @ spans.mT
    energy = products.diagonal(axis1=1, axis2=2)
    ridge = np.empty_like(energy)
    ridge[:, :2] = 0.03 * energy[:, :2]
    ridge[:, 2:5] = 0.003 * energy[:, 2:5].sum(axis=1, keepdims=True) + 1e-7
    ridge[:, 5] = 3e-4
    return np.linalg.solve(np.linalg.cholesky(products + ridge[..., None] * np.eye(6)), spans)


def describe_photo(photo: Photos) -> Array:
    """One photo's log grey, two hues and brightness, (4, tiles, 16).

    Brightness says how far a hue can be trusted, and is not positive where nothing is seen.
    """
    valid = along_curve(photo.valid[0])
    places = np.flatnonzero(valid)
    seen = observe(photo, curve_through(*photo.valid.shape[1:])[places])
    if seen is None:
        return pyramid(np.zeros((4, len(valid)), np.float32))
    brightness = np.minimum(GREY @ seen.radiance, 1) ** 2 + 1e-3
    maps = scatter(np.vstack([seen.log(seen.radiance), seen.hue(), brightness]), places, len(valid))
    maps[3, ~valid] = _UNSEEN
    return pyramid(maps)


def mean_hue(albedo: Array) -> Array:
    """The two hues of a (3, n) albedo, averaged as `glance` averages a photo's."""
    brightness = np.minimum(GREY @ albedo, 1) ** 2
    return OPPONENTS @ np.log(albedo) @ brightness / brightness.sum()


def glance(model: dict[str, Array], photo: Array, weights: Array) -> tuple[float, float]:
    """The evidence for an object in a described photo, and the squared shift of its mean hue.

    `model` is from `describe_object`, with the object's `mean_hue` as `hue`, empty if not known.
    Evidence is about zero for noise. It weighs three cues in each tile: the log of how much of
    the photo's detail the subspace removes, the partial correlation of what is left with the
    albedo, and the correlation of the hues.
    """
    tiles, shares, bases = model["tiles"], model["shares"], model["bases"]
    return _glance(tiles, shares, bases, model["chance"], model["hue"], photo, weights)


@kernel
def _glance(
    tiles: Array, shares: Array, bases: Array, chance: Array, hue: Array, photo: Array, cues: Array
) -> tuple[float, float]:
    unit = np.float32(1 / _UNIT)
    evidence = sum_red = sum_blue = sum_brightness = 0.0
    for k in range(len(tiles)):
        tile, level = tiles[k, 0], tiles[k, 1]
        count = unseen = grey = red = blue = brightness = np.float32(0)
        for i in range(TILE):
            inside = np.float32(bases[k, 0, i] > 0)
            count += inside
            unseen += inside * np.float32(photo[3, tile, i] <= 0)
            grey += inside * photo[0, tile, i]
            red += inside * photo[1, tile, i]
            blue += inside * photo[2, tile, i]
            brightness += inside * photo[3, tile, i]
        if unseen > 0:
            continue
        grey, red, blue = grey / count, red / count, blue / count
        energy = hue_energy = hues = x = y = n0 = n1 = n2 = marks = np.float32(0)
        for i in range(TILE):
            inside = np.float32(bases[k, 0, i] > 0)
            g = inside * (photo[0, tile, i] - grey)
            r, b = inside * (photo[1, tile, i] - red), inside * (photo[2, tile, i] - blue)
            energy += g * g
            hue_energy += r * r + b * b
            g *= unit
            x += g * np.float32(bases[k, 1, i])
            y += g * np.float32(bases[k, 2, i])
            n0 += g * np.float32(bases[k, 3, i])
            n1 += g * np.float32(bases[k, 4, i])
            n2 += g * np.float32(bases[k, 5, i])
            marks += g * np.float32(bases[k, 6, i])
            hues += r * np.float32(bases[k, 7, i]) + b * np.float32(bases[k, 8, i])
        # No model is exact, so a little of the detail always counts as unexplained.
        detail = 1.02 * energy - x * x - y * y + 3e-6 * count
        left = detail - n0 * n0 - n1 * n1 - n2 * n2
        evidence += shares[k] * (
            cues[_SHAPE, level] * (math.log(detail / (left - marks * marks)) - chance[k])
            + cues[_MARKINGS, level] * marks / math.sqrt(left)
            + cues[_HUES, level] * unit * hues / math.sqrt(hue_energy + 1e-8)
        )
        if level == 0:
            sum_red += float(brightness * red)
            sum_blue += float(brightness * blue)
            sum_brightness += float(brightness)
    if sum_brightness == 0 or len(hue) == 0:
        return evidence, 0.0
    return evidence, (sum_red / sum_brightness - hue[0]) ** 2 + (
        sum_blue / sum_brightness - hue[1]
    ) ** 2
