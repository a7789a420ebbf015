"""Take a scanner's noise out of vertex normals, and leave the relief in.

Plain smoothing cannot do both: look-alikes differ in relief only a few edges wide. But relief
tilts nearby normals along one direction, or tilts them far, while noise tilts them a little and
every way. So the fine detail is split into bands, and each goes through a Wiener filter that
weighs the two principal directions of its local covariance apart.
"""

import numpy as np
from scipy import sparse

from specrec.geometry.polygons import face_areas
from specrec.geometry.vectors import dot, unit
from specrec.scene import Array

# The passes of averaging at which each band ends, and its share of the variance that white noise
# in the positions gives the normals of a regular mesh. Coarser detail is never touched.
_BANDS = ((3, 0.63), (12, 0.09))
_WINDOW = 6  # passes of averaging over which a covariance is taken
_NOISE_OVER_MEDIAN = 5.0  # the weaker direction's median understates the noise
_CORRELATED_NOISE = 0.02  # radians in a band; more is removed only if the positions are as rough
_PAIRS = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])  # a symmetric matrix from its six values


def denoise_normals(vertices: Array, faces: Array, normals: Array) -> Array:
    """Unit normals (v, 3). Their signs need not agree, and a vertex with no face is left alone."""
    if len(faces) < 100:
        return normals
    average = _averaging(faces, normals)
    window = abs(average)
    exposure, roughness = _exposure(vertices, faces), _roughness(vertices, faces, normals)
    meshed = exposure > 0

    wanted = {passes * times for passes, _ in _BANDS for times in (1, 2)}
    blurred, layer = {}, normals.astype(np.float32)
    for passes in range(1, max(wanted) + 1):
        layer = average @ layer
        if passes in wanted:
            blurred[passes] = layer

    finer = cleaned = normals = normals.astype(np.float32)
    for passes, white_share in _BANDS:
        coarser = 2 * blurred[passes] - blurred[2 * passes]  # Tukey's twicing: a flat pass band
        detail, finer = finer - coarser, coarser
        detail -= normals * dot(detail, normals)[:, None]
        first, second = np.triu_indices(3)
        local = np.column_stack([detail[:, first] * detail[:, second], exposure])
        for _ in range(_WINDOW):
            local = window @ local
        covariance, local_exposure = local[:, _PAIRS], local[:, 6]
        strong, weak = _principal_variances(covariance)

        seen = _NOISE_OVER_MEDIAN * np.median(weak[meshed] / local_exposure[meshed])
        credible = max(
            white_share * roughness**2 / 2,
            _CORRELATED_NOISE**2 / np.median(local_exposure[meshed]),
        )
        noise = np.float32(min(seen, credible)) * local_exposure
        cut_strong, cut_weak = np.minimum(noise / strong, 1), np.minimum(noise / weak, 1)
        along = np.einsum("ijk,ik->ij", covariance, detail) - weak[:, None] * detail
        cleaned = cleaned - detail * cut_weak[:, None]
        cleaned -= along * ((cut_strong - cut_weak) / (strong - weak))[:, None]
    return unit(cleaned)


def _averaging(faces: Array, normals: Array) -> sparse.csr_array:
    """One pass: each vertex takes the mean over the corners of its faces, signed as it is."""
    signs = np.ones(faces.shape, np.float32)
    first = normals.take(faces[:, 0], axis=0)
    for corner in (1, 2):
        signs[dot(first, normals.take(faces[:, corner], axis=0)) < 0, corner] = -1
    starts = np.arange(0, faces.size + 1, 3, dtype=np.int32)
    corners = sparse.csr_array((signs.ravel(), faces.ravel(), starts), (len(faces), len(normals)))
    links = corners.T.tocsr() @ corners
    weights = 1 / np.maximum(3 * links.diagonal(), 1)
    links.data *= np.repeat(weights, np.diff(links.indptr))
    return links


def _exposure(vertices: Array, faces: Array) -> Array:
    """The variance of each normal per unit variance of the positions: high on small triangles."""
    areas = face_areas(vertices, faces)
    squares, area = np.zeros((2, len(vertices)))
    for corner in range(3):
        opposite = vertices.take(faces[:, corner - 1], 0) - vertices.take(faces[:, corner - 2], 0)
        squares += np.bincount(faces[:, corner], dot(opposite, opposite), len(vertices))
        area += np.bincount(faces[:, corner], areas, len(vertices))
    floor = 0.1 * np.median(area[area > 0])  # or one sliver would outweigh its neighbourhood
    return (0.75 * squares / np.maximum(area, floor) ** 2).astype(np.float32)


def _roughness(vertices: Array, faces: Array, normals: Array) -> float:
    """The deviation of white noise in the positions.

    On a smooth surface a chord is perpendicular to the mean of the normals at its ends.
    """
    a, b, _ = faces[:: 1 + len(faces) // 5000].T
    mean = normals[a] + normals[b] * np.sign(dot(normals[a], normals[b]))[:, None]
    return float(np.median(np.abs(dot(vertices[a] - vertices[b], mean / 2)))) / (0.6745 * 1.3)


def _principal_variances(covariance: Array) -> tuple[Array, Array]:
    """The two eigenvalues of (n, 3, 3) matrices of rank two, kept positive and apart."""
    half = np.einsum("ijj->i", covariance) / 2
    spread = np.sqrt(np.maximum(np.einsum("ijk,ijk->i", covariance, covariance) / 2 - half**2, 0))
    weak = np.maximum(half - spread, 1e-12)
    return np.maximum(half + spread, 1.01 * weak), weak
