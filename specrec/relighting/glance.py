"""The first look, which needs no lighting.

Under any distant light, log radiance within a small tile is close to a linear function of the
normal plus the log albedo. So each tile of an object spans a small subspace, and a photo is scored
by how much of its detail falls outside these subspaces.
"""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.relighting.detail import detail_pyramid
from specrec.relighting.fitting import GREY
from specrec.relighting.tune import T
from specrec.scene import Array, Photos


def _steps(images: Array, mask: Array) -> Array:
    first = (max(max(mask.shape) - 1, 1) // 64).bit_length()
    return np.concatenate(detail_pyramid(images, mask, first=first, levels=T.get("g_levels", 2)))


def tile_subspaces(normals: Array, log_albedo: Array, mask: Array) -> tuple[Array, Array]:
    """The tiles that an object covers, and for each its basis and mask, (tiles, 5, 32)."""
    steps = _steps(np.concatenate([normals, log_albedo[None]]), mask)
    tiles = np.flatnonzero(steps[:, -1].sum(axis=1) >= 8)
    steps = steps[tiles]
    spans = steps[:, :-1].astype(np.float64)
    products = spans @ spans.mT
    ridge = T.get("g_ridge", 0.02) * products[:, :3, :3].trace(axis1=1, axis2=2) + 1e-6
    products += ridge[:, None, None] * np.diag([1, 1, 1, T.get("g_ra", 0.1)])
    steps[:, :-1] = np.linalg.solve(np.linalg.cholesky(products), spans)
    return tiles.astype(np.int32), steps


def photo_tiles(photos: Photos) -> Array:
    """Steps of log radiance, (q, tiles, 2, 32), with the mask of those that exist."""
    grey = np.maximum(photos.radiance @ GREY, 0)
    floor = T.get("g_floor", 0.05) * grey.mean(axis=(1, 2), keepdims=True) + np.float32(1e-20)
    logs = np.log(grey + floor)
    return np.stack(
        [_steps(log[None], valid) for log, valid in zip(logs, photos.valid, strict=True)]
    )


@kernel
def unexplained(tiles: Array, bases: Array, photos: Array, scores: Array) -> None:
    """For each photo, the mean log share of a tile's detail that lies outside its subspace."""
    for q in range(len(photos)):
        total = 0.0
        for k in range(len(tiles)):
            steps = photos[q, tiles[k], 0]
            energy = a = b = c = d = np.float32(0)
            for i in range(len(steps)):
                a += bases[k, 0, i] * steps[i]
                b += bases[k, 1, i] * steps[i]
                c += bases[k, 2, i] * steps[i]
                d += bases[k, 3, i] * steps[i]
                energy += bases[k, 4, i] * steps[i] * steps[i]
            total += math.log(1 - 0.98 * (a * a + b * b + c * c + d * d) / (energy + 1e-5))
        scores[q] = total / max(len(tiles), 1)
