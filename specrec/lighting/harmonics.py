"""Real spherical harmonics."""

from functools import cache
from math import isqrt

import numpy as np
from numpy.typing import ArrayLike

from specrec.errors import InputError
from specrec.scene import Array


def real_harmonics(directions: ArrayLike, order: int) -> Array:
    """Orthonormal real harmonics up to `order`, without the Condon-Shortley phase.

    `directions` is (n, 3), of any length; a zero vector, as outside a normal map's mask, gives a
    row of zeros. Returns (n, (order + 1)²) float64. Column l(l + 1) + m holds Y_lm, which goes
    as cos(mφ) for m > 0 and sin(|m|φ) for m < 0, so that order 1 is (y, z, x).
    """
    check_order(order)
    units = unit_vectors(directions, "directions")
    x, y, z = units.T.copy()
    waves = np.empty((2 * order + 1, len(z)))  # row order + m: sin^|m|(θ) times the wave in φ
    waves[order] = units.any(axis=1)
    power = np.ones(len(z), complex)
    turn = x + 1j * y
    for m in range(1, order + 1):
        power *= turn
        waves[order + m], waves[order - m] = power.real, power.imag

    values = np.empty(((order + 1) ** 2, len(z)))
    for degree, (corner, rise, fall) in enumerate(_recurrence(order)):
        row = values[degree**2 : (degree + 1) ** 2]
        row[0], row[-1] = corner * waves[order - degree], corner * waves[order + degree]
        if degree >= 1:
            np.multiply(values[(degree - 1) ** 2 : degree**2], z, out=row[1:-1])
            row[1:-1] *= rise
        if degree >= 2:
            row[2:-2] -= fall * values[(degree - 2) ** 2 : (degree - 1) ** 2]
    return values.T


def degrees(order: int) -> Array:
    """The l of each column, ((order + 1)²,)."""
    return np.repeat(np.arange(order + 1), 2 * np.arange(order + 1) + 1)


def order_of(coefficients: int) -> int:
    """The order that has this many coefficients."""
    order = isqrt(coefficients) - 1
    if order < 0 or (order + 1) ** 2 != coefficients:
        raise InputError(f"expected (order + 1)² harmonic coefficients, not {coefficients}")
    return order


def spread_directions(count: int) -> Array:
    """A Fibonacci lattice: (count, 3) unit vectors that cover the sphere evenly."""
    index = np.arange(count)
    z = 1 - (2 * index + 1) / count
    azimuth = index * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - z**2)
    return np.column_stack([radius * np.cos(azimuth), radius * np.sin(azimuth), z])


def unit_vectors(vectors: ArrayLike, name: str) -> Array:
    """Scale (n, 3) vectors to unit length, leaving zeros as they are."""
    vectors = np.asarray(vectors, np.float64)
    if vectors.ndim != 2 or vectors.shape[1] != 3:
        raise InputError(f"{name} must have shape (n, 3), not {vectors.shape}")
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    if not np.isfinite(lengths).all():
        raise InputError(f"{name} must be finite")
    return vectors / np.where(lengths > 0, lengths, 1)[:, None]


def check_order(order: int) -> None:
    if isinstance(order, bool) or not isinstance(order, int | np.integer) or order < 0:
        raise InputError(f"order must be a whole number, 0 or more, not {order!r}")


@cache
def _recurrence(order: int) -> list[tuple[float, Array, Array]]:
    """Per degree: the factor of Y_l,±l, and those in Y_lm = rise z Y_l-1,m - fall Y_l-2,m."""
    factors = []
    corner = np.sqrt(1 / (4 * np.pi))
    rise = np.empty((0, 1))
    for degree in range(order + 1):
        if degree:
            corner *= np.sqrt((2 * degree + 1) / (2 * degree) * (2 if degree == 1 else 1))
        m = np.arange(1 - degree, degree)[:, None]
        previous, rise = rise, np.sqrt((4 * degree**2 - 1) / (degree**2 - m**2))
        factors.append((corner, rise, rise[1:-1] / previous))
    return factors
