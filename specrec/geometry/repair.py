"""Mend a scanned mesh: seams, degenerate faces, spikes, a table, strays, winding and holes."""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.errors import InputError
from specrec.geometry.polygons import BLOCK, area_vectors, face_areas, spread_samples
from specrec.geometry.support import SAMPLES, Warn, find_support, ignore
from specrec.geometry.topology import (
    connected_parts,
    distinct_faces,
    drop_unused,
    group_rows,
    mean_by,
    sum_by,
    wind_alike,
)
from specrec.geometry.vectors import bounds, dot, lengths, longest_side
from specrec.scene import Array

SMALL_HOLE = 0.1
"""A hole narrower than this share of the object's longest side is missing data, and is filled."""

_MINOR_PART = 0.12  # of the radius of the part with the largest area
_NEEDLE = 8.0  # times as long as it is wide
_TOUCHING = 0.02  # of the object's longest side


def repair_mesh(
    vertices: Array, faces: Array, *, warn: Warn = ignore, keep_support: bool = False
) -> tuple[Array, Array]:
    """Float64 vertices (v, 3), all of them in use, and faces (f, 3) wound outwards.

    `warn` is told of a table or turntable under the object.
    """
    vertices, faces = _weld(vertices, faces)
    faces = _drop_spikes(vertices, faces)
    if not keep_support:
        faces = _drop_support(vertices, faces, warn)
    faces = drop_strays(vertices, faces)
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
    if (face_parts == face_parts[0]).all():
        return faces
    counts = np.bincount(parts, minlength=len(vertices))
    offsets = vertices - mean_by(parts, vertices)[parts]
    radii = np.sqrt(np.bincount(parts, dot(offsets, offsets), len(counts)) / np.maximum(counts, 1))
    # A far-flung triangle is large too, but a solid has more corners.
    solid = counts >= min(8, int(counts.max()))
    areas = np.bincount(face_parts, face_areas(vertices, faces), len(counts))
    keep = solid & (radii >= _MINOR_PART * radii[np.where(solid, areas, -1).argmax()])
    doubtful = np.flatnonzero(~keep[parts] & (counts[parts] > 1))
    if not len(doubtful):
        return faces
    from scipy.spatial import KDTree

    body = vertices[keep[parts]]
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
        faces = faces[np.isfinite(vertices.sum(axis=1))[faces].all(axis=1)]
    return vertices, distinct_faces(faces)


def _drop_spikes(vertices: Array, faces: Array) -> Array:
    """A spike is the tip of needles whose bases together are shorter than any of its edges."""
    shortest, bases, needles = np.full(len(vertices), np.inf), *np.zeros((2, len(vertices)))
    _measure_needles(vertices, faces, shortest, bases, needles)
    if len(faces) < 1000 or needles.sum() > 0.2 * len(faces):  # drawn, so every tip is meant
        return faces
    fans = np.bincount(faces.reshape(-1), minlength=len(vertices))
    spikes = (shortest > bases) & (needles > 0) & (3 * needles >= fans)
    return faces[~spikes[faces].any(axis=1)] if spikes.any() else faces


def _drop_support(vertices: Array, faces: Array, warn: Warn) -> Array:
    if not len(faces):
        return faces
    picks, weights = spread_samples(face_areas(vertices, faces), SAMPLES, np.random.default_rng(0))
    support = find_support(np.einsum("nk,nkc->nc", weights, vertices[faces[picks]]))
    if support is None:
        return faces
    # The bottom of an object that only rests on the table is not joined to the bare table.
    parts = connected_parts(faces, len(vertices))
    heights = support.heights(vertices)
    low = (heights <= support.roughness) & np.isin(parts, parts[faces[picks[support.bare], 0]])
    # However thin a plate is, its rim is closed.
    edges = wind_alike(faces, len(vertices))[1]
    start, end = vertices[edges[low[edges].all(axis=1)].T]
    removed = support.sheet and lengths(end - start).sum() > 1.5 * support.width
    support.report(warn, removed=removed)
    if not removed:
        return faces
    # The table's own bumps are left as islands.
    faces = faces[~low[faces].all(axis=1)]
    islands = connected_parts(faces, len(vertices))
    rising = heights > max(3 * support.roughness, 0.02 * heights[faces].max())
    resting = ~np.isin(parts, parts[low])
    return faces[np.isin(islands, islands[rising | resting])[faces[:, 0]]]


def _fill_holes(vertices: Array, faces: Array, edges: Array) -> tuple[Array, Array]:
    """Cover each small loop of open edges with a fan about its centre."""
    if not len(edges):
        return vertices, faces
    labels = connected_parts(edges, len(vertices))
    _, loops, counts = np.unique(labels[edges[:, 0]], return_inverse=True, return_counts=True)
    start, end = vertices[edges[:, 0]], vertices[edges[:, 1]]
    centres = mean_by(loops, start)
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
    vertices = vertices - np.mean(bounds(vertices), axis=0)
    volumes = np.zeros(len(vertices))
    for start in range(0, len(faces), BLOCK):
        block = faces[start : start + BLOCK]
        cones = dot(area_vectors(vertices, block), vertices.take(block[:, 0], axis=0))
        np.add.at(volumes, parts[start : start + BLOCK], cones)
    inward = (volumes < 0)[parts]
    faces[inward] = faces[inward, ::-1]
    return faces


@kernel
def _measure_needles(
    points: Array, faces: Array, shortest: Array, bases: Array, needles: Array
) -> None:
    """Each vertex's shortest edge, and the needles whose tip it is: their bases and number."""
    for face in range(len(faces)):
        for k in range(3):
            tip, a, b = faces[face, k], faces[face, k - 1], faces[face, k - 2]
            to_a = to_b = base = 0.0
            for axis in range(3):
                to_a += (points[tip, axis] - points[a, axis]) ** 2
                to_b += (points[tip, axis] - points[b, axis]) ** 2
                base += (points[a, axis] - points[b, axis]) ** 2
            edge = math.sqrt(min(to_a, to_b))
            shortest[tip] = min(shortest[tip], edge)
            if edge * edge > _NEEDLE**2 * base:
                bases[tip] += math.sqrt(base)
                needles[tip] += 1
