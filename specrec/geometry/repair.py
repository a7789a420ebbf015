"""Mend a scanned mesh: seams, degenerate faces, spikes, stray pieces, winding and small holes."""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.errors import InputError
from specrec.geometry.topology import (
    connected_parts,
    distinct_faces,
    drop_unused,
    group_rows,
    sum_by,
    wind_alike,
)
from specrec.geometry.vectors import area_vectors, bounds, dot, lengths, longest_side
from specrec.scene import Array

SMALL_HOLE = 0.1
"""A hole narrower than this share of the object's longest side is missing data, and is filled."""

_MINOR_PART = 0.02  # of the largest part's faces, or of the object's area
_TOUCHING = 0.02  # of the object's longest side


def repair_mesh(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """Float64 vertices (v, 3), all of them in use, and faces (f, 3) wound outwards."""
    vertices, faces = _weld(vertices, faces)
    faces = drop_strays(vertices, _drop_spikes(vertices, faces))
    used, faces = drop_unused(faces, len(vertices))
    vertices = vertices.take(used, axis=0)
    faces, open_edges = wind_alike(faces, len(vertices))
    vertices, faces = _fill_holes(vertices, faces, open_edges)
    return vertices, _wind_outwards(vertices, faces)


def drop_strays(vertices: Array, faces: Array) -> Array:
    """Drop minor pieces that float clear of the object. A plain pedestal or a button stays."""
    if not len(faces):
        raise InputError("the scan has no surface. Export it again")
    parts = connected_parts(faces, len(vertices))
    face_parts = parts[faces[:, 0]]
    counts = np.bincount(face_parts, minlength=len(vertices))
    keep = counts >= _MINOR_PART * counts.max()
    if counts[keep].sum() == len(faces):
        return faces
    from scipy.spatial import KDTree

    areas = np.bincount(face_parts, lengths(area_vectors(vertices, faces)), len(vertices))
    keep |= (areas >= _MINOR_PART * areas[keep].sum()) & (counts >= 8)
    body = vertices[keep[parts]]
    doubtful = np.flatnonzero(~keep[parts] & (counts[parts] > 0))
    reach = _TOUCHING * longest_side(body)
    tree = KDTree(body[:: 1 + len(body) // 200_000])
    gaps = tree.query(vertices[doubtful], distance_upper_bound=reach)[0]
    keep[parts[doubtful[gaps < reach]]] = True
    return faces[keep[face_parts]]


def _weld(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """Join vertices at one place, as STL files and texture seams need."""
    first, groups = group_rows(vertices + 0.0)  # the sum turns -0 into 0
    vertices, faces = vertices.take(first, axis=0).astype(np.float64), groups[faces]
    if not np.isfinite(vertices).all():
        faces = faces[np.isfinite(vertices).all(axis=1)[faces].all(axis=1)]
    return vertices, distinct_faces(faces)


def _drop_spikes(vertices: Array, faces: Array) -> Array:
    """A spike is a vertex farther from all its neighbours than the way round them."""
    if len(faces) < 1000:  # a sharp tip on so coarse a mesh is meant
        return faces
    shortest, ring = np.full(len(vertices), np.inf), np.zeros(len(vertices))
    _measure_rings(vertices, faces, shortest, ring)
    spikes = (shortest > ring) & (np.bincount(faces.reshape(-1), minlength=len(vertices)) >= 3)
    return faces[~spikes[faces].any(axis=1)] if spikes.any() else faces


def _fill_holes(vertices: Array, faces: Array, edges: Array) -> tuple[Array, Array]:
    """Cover each small loop of open edges with a fan about its centre."""
    if not len(edges):
        return vertices, faces
    labels = connected_parts(edges, len(vertices))
    _, loops, counts = np.unique(labels[edges[:, 0]], return_inverse=True, return_counts=True)
    start, end = vertices[edges[:, 0]], vertices[edges[:, 1]]
    centres = sum_by(loops, start, len(counts)) / counts[:, None]
    start, end = start - centres[loops], end - centres[loops]
    radii = np.zeros(len(counts))
    np.maximum.at(radii, loops, lengths(start))
    small = 2 * radii < SMALL_HOLE * longest_side(vertices)
    if not small.any():
        return vertices, faces

    # The cover of a hole faces the way its surroundings do. That of a patch's outer rim does not.
    on_rim = np.zeros(len(vertices), np.bool_)
    on_rim[edges] = True
    beside = faces[on_rim[faces].any(axis=1)]
    around = sum_by(
        beside.reshape(-1), np.repeat(area_vectors(vertices, beside), 3, axis=0), len(vertices)
    )
    surroundings = sum_by(loops, around[edges[:, 0]], len(counts))
    covers = sum_by(loops, np.cross(end, start), len(counts))
    fill = small & (dot(covers, surroundings) > 0)

    hubs = (len(vertices) + np.cumsum(fill) - 1).astype(np.int32)
    fans = np.stack([edges[:, 1], edges[:, 0], hubs[loops]], axis=1)[fill[loops]]
    return np.concatenate([vertices, centres[fill]]), np.concatenate([faces, fans])


def _wind_outwards(vertices: Array, faces: Array) -> Array:
    """Give each connected part a positive volume about the object's centre."""
    parts = connected_parts(faces, len(vertices))[faces[:, 0]]
    arms = (vertices - np.mean(bounds(vertices), axis=0)).take(faces[:, 0], axis=0)
    volumes = np.bincount(parts, dot(area_vectors(vertices, faces), arms))
    return np.where((volumes < 0)[parts, None], faces[:, ::-1], faces).copy(order="C")


@kernel
def _measure_rings(points: Array, faces: Array, shortest: Array, ring: Array) -> None:
    """Each vertex's shortest edge, and the total length of the edges opposite it."""
    for face in range(len(faces)):
        for k in range(3):
            a, b = faces[face, k], faces[face, (k + 1) % 3]
            square = 0.0
            for axis in range(3):
                square += (points[a, axis] - points[b, axis]) ** 2
            length = math.sqrt(square)
            shortest[a], shortest[b] = min(shortest[a], length), min(shortest[b], length)
            ring[faces[face, (k + 2) % 3]] += length
