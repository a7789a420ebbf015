"""The first look, which needs no lighting.

Under any distant light, log radiance within a small tile is close to a plane, plus a linear
function of the normal, plus the log albedo. So each tile of an object spans a small subspace, which
is worked out once. A photo is then weighed with a few dot products per tile.
"""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.relighting.curve import (
    LEVELS,
    TILE,
    along_curve,
    curve_through,
    pyramid,
    scatter,
    tile_levels,
)
from specrec.relighting.photo import GREY, OPPONENTS, observe
from specrec.relighting.tune import T
from specrec.scene import Array, Photos

CUES = SHAPE, MARKINGS, HUES = range(3)
_UNIT = 32767  # bases are stored as 16-bit integers
_FEWEST_VALUES = 8


def describe_object(
    normals: Array, albedo: Array, places: Array, grid: tuple[int, int]
) -> dict[str, Array]:
    """Tile subspaces of (3, n) normals and albedo that lie at `places` on the grid's curve.

    `bases` is (tiles, 9, 16): the mask; a whitened basis of the plane (2), the normals (3) and the
    grey albedo (1), each orthogonal to those before; and the albedo's hue (2), of unit length.
    `tiles` is (tiles, 3): index, level and how many values the object covers.
    """
    curve = curve_through(*grid)
    position = np.divmod(curve[places], grid[1])
    hue = OPPONENTS @ np.log(albedo)
    maps = np.vstack([np.ones(len(places)), *position, normals, np.log(GREY @ albedo), hue])
    values = pyramid(scatter(maps, places, len(curve))).swapaxes(0, 1)
    inside = values[:, :1] == 1
    tiles = np.flatnonzero(inside.sum(axis=(1, 2)) >= T.get("fewest", 8))
    inside = inside[tiles]
    counts = inside.sum(axis=2, keepdims=True)
    values = values[tiles, 1:].astype(np.float64) * inside
    values -= values.sum(axis=2, keepdims=True) / counts * inside

    spans, hues = values[:, :6], values[:, 6:]
    products = spans @ spans.mT
    energy = products.diagonal(axis1=1, axis2=2)
    ridge = np.empty_like(energy)
    ridge[:, :2] = T.get("lxy", 0.03) * energy[:, :2]
    ridge[:, 2:5] = T.get("ln", 0.003) * energy[:, 2:5].sum(axis=1, keepdims=True)
    ridge[:, 5] = T.get("la", 1e-5)
    spans = np.linalg.solve(
        np.linalg.cholesky(products + (ridge + 1e-7)[..., None] * np.eye(6)), spans
    )
    hues = hues / np.sqrt((hues**2).sum(axis=(1, 2), keepdims=True) + 1e-8)
    # What the subspace would explain of pure noise is no evidence.
    freedom = (spans[:, 2:] ** 2).sum(axis=(1, 2)) / (counts.ravel() - 3)
    return {
        "tiles": np.column_stack([tiles, tile_levels(len(curve))[tiles], counts.ravel()]).astype(
            np.int32
        ),
        "bases": np.rint(np.concatenate([inside, spans, hues], axis=1) * _UNIT).astype(np.int16),
        "chance": (T.get("chance", 1) * np.log1p(-freedom)).astype(np.float32),
    }


def describe_photo(photo: Photos) -> Array:
    """One photo's (4, tiles, 16) log grey, two hues and weight, which is 0 where it shows nothing."""
    valid = along_curve(photo.valid[0])
    places = np.flatnonzero(valid)
    seen = observe(photo, curve_through(*photo.valid.shape[1:])[places])
    if seen is None:
        return pyramid(np.zeros((4, len(valid)), np.float32))
    tint = seen.radiance.mean(axis=1, keepdims=True) + 0.01
    grey = GREY @ seen.radiance
    hue = OPPONENTS @ np.log(seen.radiance + seen.floor * tint)
    maps = np.vstack([np.log(grey + seen.floor), hue, np.minimum(grey, 1) ** 2 + 1e-3])
    maps = scatter(maps, places, len(valid))
    maps[3, ~valid] = -64  # so that it stays negative however it is pooled
    return pyramid(maps)


def glance(model: dict[str, Array], photo: Array, out: Array) -> None:
    _glance(
        model["tiles"],
        model["bases"],
        model["chance"],
        photo,
        out,
        T.get("c", 3e-6),
        T.get("cr", 0.003),
    )


@kernel
def _glance(tiles: Array, bases: Array, chance: Array, photo: Array, out: Array, c0, cr) -> None:
    unit = np.float32(1 / _UNIT)
    size = bases.shape[2]
    for k in range(len(tiles)):
        tile, level, count = tiles[k, 0], tiles[k, 1], tiles[k, 2]
        out[3, level] += count
        grey = red = blue = weight = unseen = np.float32(0)
        for i in range(size):
            inside = np.float32(bases[k, 0, i] > 0)
            grey += inside * photo[0, tile, i]
            red += inside * photo[1, tile, i]
            blue += inside * photo[2, tile, i]
            weight += inside * photo[3, tile, i]
            unseen += inside * np.float32(photo[3, tile, i] <= 0)
        if unseen > 0:
            continue
        share = np.float32(1) / np.float32(count)
        grey, red, blue = grey * share, red * share, blue * share
        energy = hue_energy = hue = x = y = n0 = n1 = n2 = marks = np.float32(0)
        for i in range(size):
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
            hue += r * np.float32(bases[k, 7, i]) + b * np.float32(bases[k, 8, i])
        detail = energy - x * x - y * y + cr * energy + c0 * count
        left = detail - n0 * n0 - n1 * n1 - n2 * n2
        out[SHAPE, level] += count * (chance[k] - math.log((left - marks * marks) / detail))
        out[MARKINGS, level] += count * marks / math.sqrt(left)
        out[HUES, level] += count * unit * hue / math.sqrt(hue_energy + 1e-8)
        if level == 0:
            out[4, 0] += weight * red
            out[4, 1] += weight * blue
            out[4, 2] += weight
