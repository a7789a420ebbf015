"""How much of a photo's detail a rendering explains."""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array


@kernel
def compare(tiles: Array, images: Array, out: Array, l1, l2, m2, c0, cr, cap) -> None:
    size = images.shape[2]
    for k in range(len(tiles)):
        tile, level = tiles[k, 0], tiles[k, 1]
        count = photo = shading = albedo = np.float32(0)
        for i in range(size):
            inside = np.float32(images[3, tile, i] == 1)
            count += inside
            photo += inside * images[0, tile, i]
            shading += inside * images[1, tile, i]
            albedo += inside * images[2, tile, i]
        if count < 6:
            continue
        photo, shading, albedo = photo / count, shading / count, albedo / count
        pp = ps = pa = ss = sa = aa = np.float32(0)
        for i in range(size):
            inside = np.float32(images[3, tile, i] == 1)
            p = inside * (images[0, tile, i] - photo)
            s = inside * (images[1, tile, i] - shading)
            a = inside * (images[2, tile, i] - albedo)
            pp += p * p
            ps += p * s
            pa += p * a
            ss += s * s
            sa += s * a
            aa += a * a
        a1, a2 = ss * (1 + l1) + 1e-9, aa * (1 + l2) + 1e-9
        b1, b2 = ps + l1 * ss, pa + l2 * m2 * aa
        left = (
            pp
            + l1 * ss
            + l2 * m2 * m2 * aa
            - (a2 * b1 * b1 - 2 * sa * b1 * b2 + a1 * b2 * b2) / (a1 * a2 - sa * sa)
        )
        floor = count * c0 + cr * pp
        share = (max(left, 0) + floor) / (pp + floor)
        out[level] -= count * math.log(share * (1 + cap) / (1 + cap * share))
