"""Small weighted least squares, kept as the upper triangle of the normal equations [A | b]."""

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array


@kernel
def accumulate(rows: Array, weights: Array, factor: float, first: int, system: Array) -> None:
    """Add the weighted products of the rows from `first` on; the last row is the right side."""
    last = len(rows) - 1
    for a in range(first, last):
        for b in range(a, last + 1):
            total = np.float32(0)
            for i in range(len(weights)):
                total += weights[i] * rows[a, i] * rows[b, i]
            system[a, b if b < last else len(system)] += factor * total


@kernel
def solve(system: Array, first: int, last: int, damping: Array, solution: Array) -> None:
    """Solve for the terms from `first` to before `last`, by elimination in place."""
    side = len(system)
    for a in range(first, last):
        system[a, a] += 1e-4 * system[a, a] + damping[a]
    for a in range(first, last):
        for b in range(a + 1, last):
            factor = system[a, b] / system[a, a]
            for c in range(b, side + 1):
                system[b, c] -= factor * system[a, c]
    for a in range(last - 1, first - 1, -1):
        total = system[a, side]
        for b in range(a + 1, last):
            total -= system[a, b] * solution[b]
        solution[a] = total / system[a, a]
