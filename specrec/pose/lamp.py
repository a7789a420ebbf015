"""Shading by the one brightest lamp, with its terminator and its highlight.

A quadratic in the normal follows neither. Left unexplained, they hold a round object at whichever
turn it started from, and drown the relief that shows the true one.
"""

import numpy as np

from specrec.compiled import kernel
from specrec.pose.least_squares import accumulate, solve
from specrec.pose.samples import NORMAL
from specrec.scene import Array

LAMP_TERMS = 7

_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_LIT = np.float32(1.3)  # times the darkest grey
_OUTLIER, _PENUMBRA = np.float32(0.15), np.float32(0.045)  # in greys, where white is 1
_SHARPNESS = np.float32(25)  # of the highlight, which halves 10 degrees from its centre


@kernel
def lamp_rows(ends: Array, log_greys: Array, trust: Array, rows: Array) -> None:
    """Fill `rows` with the step across each pair in the lamp's terms.

    They are its log shading, and how that and the highlight change as the lamp moves.
    """
    greys, darkest = np.exp(log_greys), np.float32(10)
    for end in range(2):
        for i in range(ends.shape[2]):
            darkest = min(darkest, greys[end, i] if trust[end, i] > 0 else darkest)
    above = _fit_lamp(ends, greys, trust, darkest)
    hx, hy, hz = _brightest_normal(ends, greys - np.maximum(above, _ZERO) - darkest, trust)
    rows[:] = 0
    for end in range(2):
        sign, normals = np.float32(1 - 2 * end), ends[end, NORMAL : NORMAL + 3]
        for i in range(ends.shape[2]):
            x, y, z, lit = normals[0, i], normals[1, i], normals[2, i], above[end, i]
            soft = np.sqrt(lit * lit + _PENUMBRA * _PENUMBRA)
            grey = darkest + _HALF * (lit + soft)
            slope = sign * _HALF * (_ONE + lit / soft) / grey
            spread = _ONE + _SHARPNESS * (_ONE - hx * x - hy * y - hz * z)
            lobe = sign / (spread * spread)
            rows[0, i] += sign * np.log(grey)
            for k in range(3):
                rows[1 + k, i] += slope * normals[k, i]
                rows[4 + k, i] += lobe * normals[k, i]


@kernel
def _fit_lamp(ends: Array, greys: Array, trust: Array, darkest: float) -> Array:
    """How far above `darkest` a linear function of the normal, fitted where it is lit, lies."""
    weights, above = trust.copy(), np.zeros_like(greys)
    table = np.ones((5, ends.shape[2]), np.float32)
    for _ in range(3):
        system = np.zeros((4, 5))
        for end in range(2):
            for i in range(ends.shape[2]):  # slices would take seconds longer to compile
                table[4, i] = greys[end, i]
                for k in range(3):
                    table[k, i] = ends[end, NORMAL + k, i]
            accumulate(table, weights[end], 1.0, 0, system)
        lamp = np.zeros(4)
        solve(system, 0, 4, np.full(4, 1e-3), lamp)
        x, y, z, level = lamp.astype(np.float32)
        for end in range(2):
            normals = ends[end, NORMAL : NORMAL + 3]
            for i in range(ends.shape[2]):
                grey = x * normals[0, i] + y * normals[1, i] + z * normals[2, i] + level
                miss = (greys[end, i] - grey) / _OUTLIER
                above[end, i] = grey - darkest
                weights[end, i] = trust[end, i] * (grey > _LIT * darkest) / (_ONE + miss * miss)
    return above


@kernel
def _brightest_normal(ends: Array, excess: Array, trust: Array) -> tuple:
    x = y = z = _ZERO
    for end in range(2):
        normals = ends[end, NORMAL : NORMAL + 3]
        for i in range(ends.shape[2]):
            gleam = max(excess[end, i], _ZERO) * trust[end, i]
            pull = gleam * gleam * gleam
            x, y, z = x + pull * normals[0, i], y + pull * normals[1, i], z + pull * normals[2, i]
    inverse = _ONE / np.sqrt(x * x + y * y + z * z + np.float32(1e-20))
    return x * inverse, y * inverse, z * inverse
