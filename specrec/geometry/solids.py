"""The mesh that a shape keeps, so that it can be seen from any side."""

from dataclasses import replace

import numpy as np

from specrec.errors import InputError
from specrec.geometry.placement import grid_points
from specrec.geometry.polygons import area_vectors
from specrec.geometry.simplify import simplify
from specrec.geometry.topology import group_rows, lattice_faces, wind_alike
from specrec.geometry.vectors import lengths, unit
from specrec.scene import Mesh, Paint, Surface

MOST_FACES = 30_000

STEP = 8.0  # a slope beyond which neighbouring pixels lie on different surfaces

_PAINTED_EDGE = 2.5  # pixels; colours are kept at vertices, so longer edges are split
_DARKEST = 0.002  # an albedo of zero would mean that it is unknown


def solid_mesh(mesh: Mesh, paint: Paint | None) -> Mesh:
    """A mesh that is quick to render, with the colours of `paint`."""
    is_closed = _is_closed(mesh)
    mesh = simplify(mesh, MOST_FACES)
    if paint is not None:
        from scipy.spatial import KDTree

        mesh = _subdivided(mesh)
        points, albedo = paint
        # As many samples as fall to one vertex, so that fine print is averaged and not aliased.
        count = int(np.clip(len(points) / len(mesh.vertices) / 2, 1, 8))
        nearest = KDTree(points).query(mesh.vertices, range(1, count + 1))[1]
        mesh = replace(mesh, albedo=np.maximum(albedo[nearest].mean(axis=1), np.float32(_DARKEST)))
    return replace(mesh, is_closed=is_closed)


def surface_mesh(surface: Surface) -> Mesh:
    """Join neighbouring pixels, but not across a step in depth."""
    mask = surface.mask
    rows, columns = np.nonzero(mask)
    points = grid_points(np.column_stack([columns, rows, surface.height[mask]]), mask.shape)
    faces = lattice_faces(*mask.shape)
    faces = (np.cumsum(mask, dtype=np.int32) - 1)[faces[mask.flat[faces].all(axis=1)]]
    faces = faces[np.ptp(points[faces, 2], axis=1) < STEP]
    if not len(faces):
        raise InputError("the depth map is too steep to be a surface. Check `pixel_size`")
    return Mesh(points, faces, surface.normals[mask])


def _is_closed(mesh: Mesh) -> bool:
    """Whether no edge is open, once creases are joined again, and all faces are wound alike."""
    first, joined = group_rows(mesh.vertices)
    faces = joined[mesh.faces]
    wound, open_edges = wind_alike(faces, len(first))
    areas = area_vectors(mesh.vertices, mesh.faces)
    is_balanced = np.linalg.norm(areas.sum(axis=0)) < 1e-4 * lengths(areas).sum()
    return bool(is_balanced and not len(open_edges) and (wound == faces).all())


def _subdivided(mesh: Mesh) -> Mesh:
    """Halve the longest edges of the longest faces, until all are short or there are enough."""
    vertices, faces, normals = mesh.vertices, mesh.faces, mesh.normals
    while (spare := MOST_FACES - len(faces)) > 0:
        sides = lengths(vertices[faces] - vertices[np.roll(faces, -1, axis=1)])
        longest = sides.max(axis=1)
        chosen = np.flatnonzero(longest > max(_PAINTED_EDGE, 0.7 * longest.max()))[:spare]
        if not len(chosen):
            break
        a, b, c = np.take_along_axis(
            faces[chosen], (sides[chosen].argmax(axis=1)[:, None] + np.arange(3)) % 3, 1
        ).T
        first, shared = group_rows(np.sort(np.column_stack([a, b]), axis=1))
        middles, one, other = len(vertices) + shared, a[first], b[first]
        vertices = np.concatenate([vertices, (vertices[one] + vertices[other]) / 2])
        normals = np.concatenate([normals, unit(normals[one] + normals[other])])
        halves = np.column_stack([a, middles, c]), np.column_stack([middles, b, c])
        faces = np.concatenate([np.delete(faces, chosen, axis=0), *halves])
    return Mesh(vertices, faces, normals)
