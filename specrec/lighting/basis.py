"""An object's images under each harmonic of the lighting."""

from math import comb

import numpy as np
from numpy.typing import ArrayLike

from specrec.errors import InputError
from specrec.lighting.harmonics import check_order, degrees, real_harmonics, unit_vectors
from specrec.scene import Array


def harmonic_basis(
    normals: ArrayLike,
    albedo: ArrayLike,
    order: int,
    mirror: float = 0.0,
    *,
    view: ArrayLike = (0.0, 0.0, 1.0),
) -> Array:
    """The matrix M of Shirdhonkar and Jacobs, for a part mirror, part Lambertian surface.

        M[p, lm] = mirror Y_lm(reflected view) + (1 - mirror) albedo (A_l / π) Y_lm(normal)

    `normals` is (pixels, 3), `albedo` is (pixels,) or one number, and `view` points at the
    camera. Returns (pixels, (order + 1)²) float64; zero normals give rows of zeros.
    """
    check_order(order)
    normals = unit_vectors(normals, "normals")
    albedo = np.asarray(albedo, np.float64)
    if albedo.shape not in {(), (len(normals),)}:
        raise InputError(
            f"albedo must be one number or have shape ({len(normals)},), not {albedo.shape}"
        )
    if not np.isfinite(albedo).all():
        raise InputError("albedo must be finite")
    if not 0 <= mirror <= 1:
        raise InputError(f"mirror must be between 0 and 1, not {mirror}")

    basis = real_harmonics(normals, order)
    basis *= lambertian_gains(order)
    basis *= (1 - mirror) * albedo.reshape(-1, 1)
    if mirror:
        shine = real_harmonics(reflect(view, normals), order)
        shine *= mirror
        basis += shine
    return basis


def lambertian_gains(order: int) -> Array:
    """A_l / π for each column: how much of a harmonic a white Lambertian surface passes on."""
    gains = np.zeros(order + 1)
    gains[1:2] = 2 / 3
    for degree in range(0, order + 1, 2):
        half = degree // 2
        size = comb(degree, half) / 2**degree / ((degree + 2) * (degree - 1))
        gains[degree] = -2 * (-1) ** half * size
    return gains[degrees(order)]


def reflect(view: ArrayLike, normals: Array) -> Array:
    """The direction that a mirror shows at each unit normal, (n, 3); zero for a zero normal."""
    (view,) = unit_vectors(np.reshape(view, (1, -1)), "view")
    return (2 * (normals @ view)[:, None] * normals - view) * np.any(normals, axis=1, keepdims=True)
