"""Non-negative lighting through the dedicated solver."""

import numpy as np

from specrec.lighting.harmonics import order_of
from specrec.papers.shirdhonkar2005 import interior_point
from specrec.papers.shirdhonkar2005.cone import matrix_order, nodes
from specrec.papers.shirdhonkar2005.problem import TOLERANCE, NormalEquations, Solution
from specrec.scene import Array


def solve_native(problem: NormalEquations, ceilings: Array | None = None) -> Solution:
    """Solve for each image, but stop once its lower bound passes its entry in `ceilings` (q,)."""
    count, size = problem.correlations.shape
    scale = np.sqrt(problem.gram.diagonal().max())
    coefficients = np.zeros((count, size))
    bounds = np.zeros((2, count))
    bounds[0] = 1  # what no light at all gives, should the Gram matrix not be definite
    interior_point.solve(
        np.ascontiguousarray(problem.gram / scale**2),
        np.ascontiguousarray(problem.correlations / scale),
        np.full(count, np.inf) if ceilings is None else np.array(ceilings, np.float64),
        0.3 * TOLERANCE,
        *nodes(matrix_order(order_of(size))),
        coefficients,
        bounds,
    )
    return Solution(coefficients / scale, *bounds)
