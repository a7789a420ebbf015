"""How much of a photo's local detail a rendering explains, whatever the light.

Within a small patch, a photo is close to a plane plus a linear function of the rendering's
coverage, normals, steps and paint. Each patch has its own unknown noise, so its log likelihood
ratio is the log of its variance over that of the residual. A hole that the object lacks, or
foreground that it does not cover, therefore costs all that the right object gains there.
"""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array

SIZES = (2, 4, 8)  # of patches, in cells
_CELL = 3  # pixels
_RIDGE, _NOISE = (
    0.02**2,
    0.006**2,
)  # variances of a rendered channel, and of a photo's, that mean nothing


def explain_patches(photo: Array, rendered: Array, corner: tuple[int, int]) -> Array:
    """For each of `SIZES`, the summed log likelihood ratio and the freedom that it took.

    Both are weighted by area, in pixels. `photo` (h, w, 3) and `rendered` (h, w, c) are a window
    whose (row, column) `corner` keeps the patches in the same places for every rendering.
    """
    top, left = (-each % (_CELL * SIZES[-1] // 2) for each in corner)
    rows, columns = (photo.shape[0] - top) // _CELL, (photo.shape[1] - left) // _CELL
    sums = np.zeros((len(SIZES), 2))
    if min(rows, columns) > 0:
        window = np.s_[top : top + rows * _CELL, left : left + columns * _CELL]
        places = np.indices((rows * _CELL, columns * _CELL), np.float32)
        planes = [
            np.ones_like(places[:1]),
            places,
            *(np.moveaxis(each[window], 2, 0) for each in (rendered, photo)),
        ]
        _explain(np.concatenate(planes), np.array(SIZES), sums)
    return sums


@kernel
def _explain(planes: Array, sizes: Array, sums: Array) -> None:
    """`planes` are a constant, the row, the column, the rendered channels and the photo's three."""
    terms, rows, columns = len(planes), planes.shape[1] // _CELL, planes.shape[2] // _CELL
    count = terms * (terms + 1) // 2
    # Running sums over the cells, of each product of two planes.
    table, line = np.zeros((rows + 1, columns + 1, count)), np.empty(planes.shape[2])
    for r in range(rows):
        k = 0
        for a in range(terms):
            for b in range(a, terms):
                line[:] = 0
                for row in range(r * _CELL, (r + 1) * _CELL):
                    first, second = planes[a, row], planes[b, row]
                    for i in range(len(line)):
                        line[i] += np.float64(first[i]) * second[i]
                total = 0.0
                for c in range(columns):
                    total += line[3 * c] + line[3 * c + 1] + line[3 * c + 2]
                    table[r + 1, c + 1, k] = table[r, c + 1, k] + total
                k += 1

    products = np.empty((terms, terms))
    for level, size in enumerate(sizes):
        step = size // 2
        for r in range(0, rows - size + 1, step):
            for c in range(0, columns - size + 1, step):
                upper, lower = table[r], table[r + size]
                if lower[c + size, 3] - lower[c, 3] - upper[c + size, 3] + upper[c, 3] < 0.01:
                    continue  # the object is not here
                k = 0
                for a in range(terms):
                    for b in range(a, terms):
                        products[a, b] = (
                            lower[c + size, k] - lower[c, k] - upper[c + size, k] + upper[c, k]
                        )
                        k += 1
                pixels = products[0, 0]
                detail = freedom = 0.0
                for a in range(terms - 3):
                    if a == 3:
                        detail = products[-1, -1] + products[-2, -2] + products[-3, -3]
                    pivot = products[a, a] + (_RIDGE * pixels if a >= 3 else 0.0)
                    if a >= 3:
                        freedom += products[a, a] / pivot
                    for b in range(a + 1, terms):
                        factor = products[a, b] / pivot
                        for d in range(b, terms):
                            products[b, d] -= factor * products[a, d]
                left = products[-1, -1] + products[-2, -2] + products[-3, -3]
                floor, area = 3 * _NOISE * pixels + 0.01 * detail, (step * _CELL) ** 2
                sums[level, 0] += area * math.log((detail + floor) / (max(left, 0.0) + floor))
                sums[level, 1] += area * freedom
