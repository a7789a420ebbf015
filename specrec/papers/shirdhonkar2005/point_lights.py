"""Basri and Jacobs's non-negative lighting: a sum of point lights in fixed directions."""

from functools import cache

import numpy as np
from scipy.optimize import nnls

from specrec.lighting.harmonics import order_of, real_harmonics, spread_directions
from specrec.papers.shirdhonkar2005.problem import Reduced, Solution
from specrec.scene import Array

LIGHTS_PER_COEFFICIENT = 8
_MAX_ROUNDS = 100
_SLOPE = 1e-9  # of the squared residual along a light: any less counts as level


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
    optimal = (misfits @ images).min(axis=1) >= -_SLOPE / np.maximum(strengths.sum(axis=1), 1)
    residual = reduced.residuals(coefficients)
    bound = np.minimum(reduced.bounds(misfits * optimal[:, None]), residual)
    return Solution(coefficients, residual, bound)


def _strengths(images: Array, target: Array) -> Array:
    """NNLS in rounds, each over the lights in use and a few that would lessen the misfit.

    A nearly singular problem can cycle, and SciPy keeps no partial answer when out of steps. Rounds
    bound the work, always leave an answer, and are quicker than one solve over every light.
    """
    strengths, misfit, rank = np.zeros(images.shape[1]), target, len(target)
    for _ in range(_MAX_ROUNDS):
        gains = misfit @ images
        useful = np.flatnonzero((gains > _SLOPE / 10) & (strengths == 0))
        if not len(useful):
            break
        # The best lights are each other's neighbours, so take them from all down the list.
        useful = useful[np.argsort(-gains[useful])][:: len(useful) // (rank // 2 + 4) + 1]
        chosen = np.concatenate([np.flatnonzero(strengths), useful])
        try:
            strengths[chosen], _ = nnls(images[:, chosen], target, maxiter=20 * len(chosen))
        except RuntimeError:
            break
        previous, misfit = misfit, target - images[:, chosen] @ strengths[chosen]
        if misfit @ misfit >= previous @ previous:
            break
    return strengths


@cache
def _light_harmonics(count: int, order: int) -> Array:
    return real_harmonics(spread_directions(count), order)
