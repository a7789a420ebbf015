"""Reduce a mesh by merging the vertices in each cell of a lattice (Rossignac and Borrel)."""

import math

import numpy as np

from specrec.geometry.topology import distinct_faces, drop_unused, group_rows, sum_by
from specrec.geometry.vectors import area_vectors, lengths
from specrec.scene import Array, Mesh


def simplify(mesh: Mesh, max_faces: int) -> Mesh:
    """At most `max_faces` triangles, whose normals are averages of the fine mesh's own."""
    if len(mesh.faces) <= max_faces:
        return mesh
    # The two sides of a thin wall may share a cell, but their normals must not cancel.
    axis = np.abs(mesh.normals).argmax(axis=1)
    facing = axis + 3 * (np.take_along_axis(mesh.normals, axis[:, None], 1)[:, 0] < 0)
    cell = math.sqrt(2.5 * lengths(area_vectors(mesh.vertices, mesh.faces)).sum() / max_faces)
    while True:
        keys = np.column_stack([np.floor(mesh.vertices / cell), facing]).astype(np.int32)
        first, groups = group_rows(keys)
        faces = distinct_faces(groups[mesh.faces])
        if len(faces) <= max_faces:
            break
        cell *= 1.03 * math.sqrt(len(faces) / max_faces)
    used, faces = drop_unused(faces, len(first))

    def average(values: Array) -> Array:
        return (sum_by(groups, values, len(first)) / np.bincount(groups)[:, None])[used]

    normals = average(mesh.normals)
    normals /= lengths(normals)[:, None]
    return Mesh(average(mesh.vertices).astype(np.float32), faces, normals.astype(np.float32))
