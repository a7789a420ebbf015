"""Reduce a mesh by merging the vertices in each cell of a lattice (Rossignac and Borrel)."""

import math

import numpy as np

from specrec.geometry.polygons import face_areas
from specrec.geometry.topology import (
    connected_parts,
    distinct_faces,
    drop_unused,
    group_rows,
    mean_by,
)
from specrec.geometry.vectors import unit
from specrec.scene import Array, Mesh

_FACES_PER_CELL = 2.5  # of surface, on average over its orientations
_FINEST_CELL = 0.5  # pixels
_MOST_FACES = 1_500_000


def merge_fine_detail(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """Average away what is far finer than a pixel, which `vertices` (v, 3) are measured in."""
    area = _FACES_PER_CELL * face_areas(vertices, faces).sum()
    cell = max(_FINEST_CELL, math.sqrt(area / _MOST_FACES))
    if len(faces) < max(200_000, 1.5 * area / cell**2):
        return vertices, faces
    # Vertices merge only along edges, so the two sides of a thin wall stay apart.
    cells = group_rows(np.floor(vertices / cell).astype(np.int32))[1][faces]
    links = [faces[:, [k - 1, k]].compress(cells[:, k - 1] == cells[:, k], 0) for k in range(3)]
    del cells
    groups = connected_parts(np.concatenate(links), len(vertices))
    used, faces = drop_unused(distinct_faces(groups[faces]), len(vertices))
    return mean_by(groups, vertices)[used], faces


def simplify(mesh: Mesh, max_faces: int) -> Mesh:
    """At most `max_faces` triangles, whose normals are averages of the fine mesh's own."""
    if len(mesh.faces) <= max_faces:
        return mesh
    # The two sides of a thin wall may share a cell, but their normals must not cancel.
    axis = np.abs(mesh.normals).argmax(axis=1)
    facing = axis + 3 * (np.take_along_axis(mesh.normals, axis[:, None], 1)[:, 0] < 0)
    cell = math.sqrt(_FACES_PER_CELL * face_areas(mesh.vertices, mesh.faces).sum() / max_faces)
    while True:
        keys = np.column_stack([np.floor(mesh.vertices / cell), facing]).astype(np.int32)
        first, groups = group_rows(keys)
        faces = distinct_faces(groups[mesh.faces])
        if len(faces) <= max_faces:
            break
        cell *= 1.03 * math.sqrt(len(faces) / max_faces)
    used, faces = drop_unused(faces, len(first))
    vertices, normals = mean_by(groups, mesh.vertices), unit(mean_by(groups, mesh.normals))
    return Mesh(vertices[used].astype(np.float32), faces, normals[used].astype(np.float32))
