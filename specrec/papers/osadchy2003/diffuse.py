"""The 9D Lambertian model: sections 3.1, 3.3 and 3.7 of the 2003 paper."""

import numpy as np

from specrec.lighting.basis import harmonic_basis
from specrec.rounding import to_bits
from specrec.scene import Array

_SMALLEST_EIGENVALUE = 1e-12  # of the largest; below it lies only the normals' rounding
_BASIS_BITS = 16  # finer than any scan, and a third less to store


def harmonic_subspace(normals: Array, albedo: Array) -> tuple[Array, Array]:
    """Orthonormal rows that span the nine harmonic images (equation 2).

    `normals` is (p, 3) and `albedo` (p,). Returns the (9, p) basis, in which a least-squares fit
    is one product, and the (9, 9) matrix that takes its coordinates to harmonics of the lighting.
    Where the normals vary too little to span nine dimensions, some rows are zero.
    """
    images = harmonic_basis(normals, albedo, 2)
    values, vectors = np.linalg.eigh(images.T @ images)
    spanned = values > max(_SMALLEST_EIGENVALUE * values[-1], 1e-60)
    to_lighting = (vectors * spanned / np.sqrt(np.where(spanned, values, 1))).T
    return to_bits((to_lighting @ images.T).astype(np.float32), _BASIS_BITS), to_lighting


def light_estimator(normals: Array, to_lighting: Array) -> Array:
    """The (9, 3) matrix that takes a fit's coordinates to the light of section 3.3.

    That light is the v that minimises ‖E - Nv‖, for E the white object under the fitted lighting.
    """
    white = harmonic_basis(normals, np.ones(len(normals)), 2)
    normals = normals.astype(np.float64)
    inverse = np.linalg.pinv(normals.T @ normals, _SMALLEST_EIGENVALUE, hermitian=True)
    return (to_lighting @ (white.T @ normals) @ inverse).astype(np.float32)


def shared_albedo(
    images: Array, shading: Array, reference: Array, reference_shading: Array
) -> Array:
    """The albedo that best explains both a query and the reference (equation 6).

    `images` and their `shading` are (q, p); the reference and its shading are (p,).
    """
    albedo = shading * images
    albedo += reference_shading * reference
    weight = np.square(shading)
    weight += np.square(reference_shading) + np.float32(1e-20)
    albedo /= weight
    return albedo
