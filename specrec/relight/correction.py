"""What a few lamps leave unexplained, as a smooth function of the normal.

Any distant lighting of a uniform surface gives an image that depends on the normal alone. Fitting
that function is a linear problem, so it makes up for the windows and walls that the lamps missed
and for their luck with local minima, equally for every candidate.
"""

from functools import cache

import numpy as np

from specrec.compiled import kernel
from specrec.relight.curve import CARRY, pooled
from specrec.relight.photo import median
from specrec.scene import Array

_MOST_SAMPLES = 1400
_HIGHEST_ORDER = 14
_PIXELS_PER_ORDER = 5  # of the object's width: a small object cannot pay for a detailed function
_WINDOW = np.full(9, 1 / 9, np.float32)


def fit_correction(error: Array, normals: Array, markings: Array, usable: Array) -> Array:
    """The part of the (n,) log `error` that a cosine series in (nx, ny) explains.

    The pixels follow the curve. The strength of the albedo's `markings` is fitted alongside.
    """
    order = int(np.clip(np.sqrt(len(error)) / _PIXELS_PER_ORDER, 1, _HIGHEST_ORDER))
    across, up, ridge = _terms(order)
    run = -(-len(error) // _MOST_SAMPLES)
    frequencies = np.arange(order, dtype=np.float32)[:, None] * np.float32(np.pi / 2)
    waves_x, waves_y = np.cos(frequencies * (normals[:2, None] + 1))

    rest = pooled(np.stack([markings, error]), run)
    rest = rest[:, 1:] - CARRY * rest[:, :-1]
    whole = pooled(~usable[None], run)[0] == 0
    variance = np.convolve(rest[-1] ** 2, _WINDOW, "same")
    weight = (whole[1:] & whole[:-1]) / np.sqrt(variance + 0.2 * median(variance) + 1e-7)
    steps = np.empty((len(across) + 2, len(weight)), np.float32)
    _weighted_steps(pooled(waves_x, run), pooled(waves_y, run), across, up, weight, steps)
    steps[-2:] = weight * rest
    products = steps @ steps.T
    solution = np.linalg.solve(products[:-1, :-1] + np.diag(ridge), products[:-1, -1])

    series = np.zeros((order, order), np.float32)
    series[up, across] = solution[:-1]
    return np.einsum("kn,kn->n", series @ waves_x, waves_y)


@cache
def _terms(order: int) -> tuple[Array, Array, Array]:
    """The two frequencies of each term, and the prior precision of each and of the markings."""
    squares = np.add.outer(np.arange(order) ** 2, np.arange(order) ** 2)
    across, up = np.divmod(np.flatnonzero(squares < order**2), order)
    return across, up, np.append(10.0 * (1 + squares[across, up]), 30.0)


@kernel
def _weighted_steps(
    waves_x: Array, waves_y: Array, across: Array, up: Array, weight: Array, steps: Array
) -> None:
    for k in range(len(across)):
        x, y = waves_x[across[k]], waves_y[up[k]]
        for i in range(len(weight)):
            steps[k, i] = weight[i] * (x[i + 1] * y[i + 1] - CARRY * x[i] * y[i])
