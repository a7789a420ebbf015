"""The non-negativity constraint: multiplication by the lighting, as a matrix."""

from functools import cache
from typing import NamedTuple

import numpy as np

from specrec.lighting.harmonics import order_of, real_harmonics, spread_directions
from specrec.scene import Array


def matrix_order(order: int) -> int:
    """The d of T_d, the smallest matrix that involves every coefficient up to `order`."""
    return (order + 1) // 2


def lighting_matrix(coefficients: Array, order: int) -> Array:
    """T(a), whose entry (i, j) is ∫ f Y_i Y_j for the lighting f and harmonics up to `order`.

    Its eigenvalues lie between the least and the greatest value of f. It involves coefficients up
    to twice `order`; those that `coefficients` lacks count as zero.
    """
    directions, weights = quadrature(order_of(len(coefficients)) + 2 * order)
    lighting = real_harmonics(directions, order_of(len(coefficients))) @ coefficients
    harmonics = real_harmonics(directions, order)
    return (harmonics.T * (weights * lighting)) @ harmonics


def gaunt_coefficients(order: int, lighting_order: int) -> Array:
    """G[i, j, k] = ∫ Y_i Y_j Y_k, with i and j up to `order`, so that T(a) = G @ a."""
    directions, weights = quadrature(lighting_order + 2 * order)
    harmonics = real_harmonics(directions, order)
    weighted = real_harmonics(directions, lighting_order) * weights[:, None]
    gaunt = np.stack([(harmonics.T * column) @ weighted for column in harmonics.T])
    return np.where(np.abs(gaunt) > 1e-12, gaunt, 0)


def quadrature(degree: int) -> tuple[Array, Array]:
    """Directions (n, 3) and weights (n,) that integrate harmonics up to `degree` exactly."""
    heights, weights = np.polynomial.legendre.leggauss(degree // 2 + 1)
    z, azimuth = np.meshgrid(heights, np.linspace(0, 2 * np.pi, degree + 1, endpoint=False))
    radius = np.sqrt(1 - z**2)
    directions = np.stack([radius * np.cos(azimuth), radius * np.sin(azimuth), z], axis=-1)
    return directions.reshape(-1, 3), np.tile(weights, degree + 1) * 2 * np.pi / (degree + 1)


class Nodes(NamedTuple):
    """(2d + 1)² directions, on which any lighting to order 2d is a sum of signed point lights x.

    Then a = Pᵀx and T_d(a) = Yᵀ diag(x) Y, which is what makes a Newton step cheap.
    """

    low: Array  # Yᵀ, ((d + 1)², nodes): harmonics to order d
    lights: Array  # Pᵀ, (nodes, nodes): harmonics to order 2d, a column for each node
    inverse: Array  # P⁻¹


@cache
def nodes(order: int) -> Nodes:
    """Nodes for T of this order, picked from a denser set as pivoted QR would pick them."""
    count = (2 * order + 1) ** 2
    candidates = real_harmonics(spread_directions(4 * count), 2 * order)
    unexplained = np.einsum("ij,ij->i", candidates, candidates)
    projections = np.zeros((count, len(candidates)))
    chosen = []
    for step in range(count):
        best = int(np.argmax(unexplained.round(9)))  # ties must not depend on the BLAS in use
        overlap = candidates @ candidates[best] - projections[:step, best] @ projections[:step]
        projections[step] = overlap / np.sqrt(overlap[best])
        unexplained -= projections[step] ** 2
        chosen.append(best)
    lights = np.ascontiguousarray(candidates[chosen].T)
    return Nodes(lights[: (order + 1) ** 2], lights, np.linalg.inv(lights.T))
