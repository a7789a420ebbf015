"""Vertex normals of a scanned mesh."""

import numpy as np

from specrec.geometry.repair import area_vectors, lengths
from specrec.geometry.topology import sum_by
from specrec.scene import Array, Mesh


def unit(vectors: Array) -> Array:
    """Scale vectors (..., 3) to length 1. Zero stays zero."""
    return vectors / np.maximum(lengths(vectors), np.finfo(vectors.dtype).tiny)[..., None]


def mesh_with_normals(vertices: Array, faces: Array, *, pixel: float) -> Mesh:
    areas = area_vectors(vertices, faces)
    normals = sum(sum_by(corner, areas, len(vertices)) for corner in faces.T)
    return Mesh(vertices, faces, unit(normals))
