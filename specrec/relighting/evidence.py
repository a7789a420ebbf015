"""How much of a photo's detail a rendering explains."""

import numpy as np

from specrec.relighting.detail import detail_pyramid
from specrec.relighting.tune import T
from specrec.scene import Array


def tile_products(images, mask):
    return [
        s @ s.mT
        for s in (p[p[:, -1].any(axis=1)] for p in detail_pyramid(images, mask, first=0, levels=3))
    ]


def misfit(products: list[Array]) -> float:
    total = 0.0
    for g in products:
        n = g[:, -1, -1]
        if not len(n):
            continue
        l1, l2 = 0.5, 0.5
        tt, ss, aa, ts, ta, sa = (
            g[:, 0, 0],
            g[:, 1, 1],
            g[:, 2, 2],
            g[:, 0, 1],
            g[:, 0, 2],
            g[:, 1, 2],
        )
        a11, a22 = ss * (1 + l1) + 1e-9, aa * (1 + l2) + 1e-9
        b1, b2 = ts + l1 * ss, ta + l2 * 0.7 * aa
        e = (
            tt
            + l1 * ss
            + l2 * 0.49 * aa
            - (a22 * b1 * b1 - 2 * sa * b1 * b2 + a11 * b2 * b2) / (a11 * a22 - sa * sa)
        )
        c = n * 1e-5
        total += float(n @ np.log((e + c) / (tt + c)) / n.sum())
    return total / len(products)
