"""Vertex normals of a mesh, whether it is a dense noisy scan or a coarse model with sharp edges."""

import math

import numpy as np

from specrec.geometry.denoise import denoise_normals
from specrec.geometry.polygons import area_vectors
from specrec.geometry.topology import connected_parts, group_rows, sum_by
from specrec.geometry.vectors import dot, lengths, unit
from specrec.scene import Array, Mesh

_LONG_EDGE = 6.0  # pixels; faces this long were drawn or decimated, and show no scanner noise
_CREASE = math.cos(math.radians(40))


def mesh_with_normals(vertices: Array, faces: Array) -> Mesh:
    """Give denoised normals to vertices (v, 3), in pixels, of faces that are wound alike."""
    is_long = np.zeros(len(faces), np.bool_)
    for corner in range(3):
        edges = vertices.take(faces[:, corner], 0) - vertices.take(faces[:, corner - 1], 0)
        is_long |= dot(edges, edges) > _LONG_EDGE**2
    areas = area_vectors(vertices, faces)
    if is_long.any():
        vertices, faces = _split_creases(vertices, faces, areas, is_long)

    # Weighing by area cancels noise best, but on long faces it would follow their diagonals.
    directions, long_faces = unit(areas[is_long]), vertices[faces[is_long]]
    normals = np.zeros_like(vertices)
    for corner in range(3):
        a, b = (unit(long_faces[:, corner - k] - long_faces[:, corner]) for k in (1, 2))
        areas[is_long] = directions * _LONG_EDGE * np.arccos(np.clip(dot(a, b), -1, 1))[:, None]
        normals += sum_by(faces[:, corner], areas, len(vertices))
    normals[lengths(normals) == 0, 2] = 1

    normals = unit(normals).astype(np.float32)
    normals = denoise_normals(vertices, faces.compress(~is_long, axis=0), normals)
    return Mesh(vertices.astype(np.float32), faces, normals)


def _split_creases(
    vertices: Array, faces: Array, areas: Array, is_long: Array
) -> tuple[Array, Array]:
    """Give each side of a long face's sharp edge its own vertices, so that the edge stays sharp."""
    may_split = np.zeros(len(vertices), np.bool_)
    may_split[faces[is_long]] = True
    near = np.flatnonzero(may_split[faces].any(axis=1))
    corners = faces[near].reshape(-1)

    # Each edge as its two corners, that of the lower vertex first.
    ends = np.arange(len(corners)).reshape(-1, 3)[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    ends = np.where(corners[ends[:, :1]] < corners[ends[:, 1:]], ends, ends[:, ::-1])
    first, edges = group_rows(corners[ends])
    twins = first[edges]
    face, other = np.repeat(near, 3), near[twins // 3]
    bend = dot(areas[face], areas[other]) < _CREASE * lengths(areas[face]) * lengths(areas[other])
    smooth = ~(bend & (is_long[face] | is_long[other]))
    links = np.stack([ends[smooth].reshape(-1), ends[twins][smooth].reshape(-1)], axis=1)
    sides = np.where(may_split[corners], connected_parts(links, len(corners)), 0)

    # The first side of a vertex keeps it, and each further side gets a copy.
    first, groups = group_rows(np.stack([corners, sides], axis=1))
    sources = corners[first]
    is_copy = np.ones(len(sources), np.bool_)
    is_copy[group_rows(sources[:, None])[0]] = False
    numbers = np.where(is_copy, len(vertices) + np.cumsum(is_copy) - 1, sources)
    faces = faces.copy()
    faces[near] = numbers[groups].reshape(-1, 3)
    return np.concatenate([vertices, vertices[sources[is_copy]]]), faces
