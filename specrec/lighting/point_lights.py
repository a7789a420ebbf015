"""Basri and Jacobs's non-negative lighting: a sum of point lights in fixed directions."""

from contextlib import suppress
from functools import cache

import numpy as np
from scipy.optimize import lsq_linear, nnls

from specrec.lighting.harmonics import order_of, real_harmonics, spread_directions
from specrec.lighting.problem import Reduced, Solution
from specrec.scene import Array

LIGHTS_PER_COEFFICIENT = 8


def solve_point_lights(reduced: Reduced, lights: int | None = None) -> Solution:
    """Minimise over strengths w ≥ 0, where the lighting is a = Σ w_j Y(direction_j)."""
    size = reduced.matrix.shape[1]
    harmonics = _light_harmonics(lights or LIGHTS_PER_COEFFICIENT * size, order_of(size))
    images = reduced.matrix @ harmonics.T
    scale = np.linalg.norm(images, axis=0).max()
    images /= scale
    strengths = np.array([_strengths(images, target) for target in reduced.targets])
    strengths = strengths.reshape(-1, len(harmonics))
    coefficients = strengths @ harmonics / scale

    # The misfit is a certificate if no light would lessen it. Rounding decides that near zero.
    misfits = strengths @ images.T - reduced.targets
    optimal = (misfits @ images).min(axis=1) >= -1e-9 / np.maximum(strengths.sum(axis=1), 1)
    residual = reduced.residuals(coefficients)
    bound = np.minimum(reduced.bounds(misfits * optimal[:, None]), residual)
    return Solution(coefficients, residual, bound)


def _strengths(images: Array, target: Array) -> Array:
    """Both solvers get a limit on their steps, since a nearly singular problem can cycle."""
    with suppress(RuntimeError):  # out of steps, and it keeps no partial answer
        return nnls(images, target, maxiter=20 * len(target) + 100)[0]
    return lsq_linear(images, target, (0, np.inf), max_iter=30).x


@cache
def _light_harmonics(count: int, order: int) -> Array:
    return real_harmonics(spread_directions(count), order)
