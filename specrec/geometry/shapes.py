"""From a mesh or a point cloud to a shape on the working grid."""

import math

import numpy as np

from specrec.errors import InputError
from specrec.geometry.clouds import mesh_cloud
from specrec.geometry.normals import mesh_with_normals
from specrec.geometry.placement import Placement, Staging, grid_positions, place
from specrec.geometry.render import render_mesh
from specrec.geometry.repair import repair_mesh
from specrec.geometry.simplify import simplify
from specrec.scene import Array, Mesh, Shape

TURNTABLE_FACES = 40_000


def shape_from_geometry(
    vertices: Array, faces: Array, landmarks: Array, axes: Array, staging: Staging
) -> Shape:
    """Mend, place and render a scan.

    Parameters
    ----------
    vertices : (v, 3), and `landmarks` (k, 3), in the scan's own units and axes.
    faces : (f, 3) int32; a cloud has none.
    axes : (3, 3), from `upright_axes`.
    """
    is_cloud = len(faces) == 0
    if is_cloud:
        vertices, faces, normals = mesh_cloud(vertices @ axes.T, resolution=staging.resolution)
    else:
        vertices, faces = repair_mesh(vertices, faces)
        vertices = vertices @ axes.T
    placement = place(vertices, staging)
    if is_cloud:
        mesh = Mesh(vertices, faces, normals)
    else:
        mesh = mesh_with_normals(vertices, faces, pixel=1 / placement.scale[2])
    shape = stage_mesh(mesh, landmarks @ axes.T, placement, staging)
    if not is_cloud:
        return shape

    from specrec.geometry.holes import fill_holes  # needs scipy.ndimage, which meshes do not

    return Shape(fill_holes(shape.surface, pits=True), shape.landmarks, shape.mesh)


def stage_mesh(mesh: Mesh, landmarks: Array, placement: Placement, staging: Staging) -> Shape:
    """Move an upright mesh and its landmarks to the grid, and view it from the front."""
    mesh = Mesh(
        placement(mesh.vertices).astype(np.float32), mesh.faces, mesh.normals.astype(np.float32)
    )
    # A fine mesh needs more rays for every face to count in its pixel's average.
    samples = int(np.clip(2 * math.sqrt(len(mesh.faces) / math.prod(staging.grid)), 4, 16))
    surface = render_mesh(mesh, staging.grid, samples=samples, back=staging.glass)
    if not surface.mask.any():
        raise InputError("from the front the scan covers no pixel. Check `up` and `front`")
    return Shape(
        surface,
        grid_positions(placement(landmarks), staging.grid).astype(np.float32),
        simplify(mesh, TURNTABLE_FACES) if staging.turntable else None,
    )
