"""From a mesh or a point cloud to a shape on the working grid."""

import math
from dataclasses import replace

import numpy as np

from specrec.errors import InputError
from specrec.geometry.clouds import mesh_cloud
from specrec.geometry.denoise import denoise_normals
from specrec.geometry.normals import mesh_with_normals
from specrec.geometry.placement import Placement, Staging, grid_positions, place
from specrec.geometry.render import render_mesh
from specrec.geometry.repair import repair_mesh
from specrec.geometry.simplify import merge_fine_detail
from specrec.geometry.solids import solid_mesh
from specrec.geometry.support import Warn, ignore
from specrec.scene import Array, Mesh, Paint, Shape


def shape_from_mesh(
    vertices: Array,
    faces: Array,
    landmarks: Array,
    staging: Staging,
    warn: Warn = ignore,
    paint: Paint | None = None,
) -> Shape:
    """`vertices` (v, 3) and `landmarks` (k, 3) are upright, in any units; `faces` are int32."""
    vertices, faces = repair_mesh(vertices, faces, warn=warn, keep_support=staging.on_rig)
    to_grid = place(vertices, staging)
    vertices, faces = merge_fine_detail(to_grid(vertices), faces)
    return _view_scan(mesh_with_normals(vertices, faces), landmarks, paint, to_grid, staging)


def shape_from_cloud(
    points: Array,
    landmarks: Array,
    staging: Staging,
    warn: Warn = ignore,
    paint: Paint | None = None,
) -> Shape:
    """`points` (n, 3) and `landmarks` (k, 3) are upright, in any units."""
    from specrec.geometry.holes import fill_holes  # needs scipy.ndimage, which meshes do not

    points, faces, normals = mesh_cloud(
        points, resolution=staging.resolution, warn=warn, keep_support=staging.on_rig
    )
    to_grid = place(points, staging)
    points = to_grid(points)
    mesh = Mesh(points, faces, denoise_normals(points, faces, normals))
    shape = _view_scan(mesh, landmarks, paint, to_grid, staging)
    return replace(shape, surface=fill_holes(shape.surface, pits=True))


def _view_scan(
    mesh: Mesh, landmarks: Array, paint: Paint | None, to_grid: Placement, staging: Staging
) -> Shape:
    paint = paint and Paint(to_grid(paint.points), paint.albedo)
    return replace(view_mesh(mesh, to_grid(landmarks), staging, paint), to_scan=to_grid.inverse())


def view_mesh(mesh: Mesh, landmarks: Array, staging: Staging, paint: Paint | None = None) -> Shape:
    """The shape of a mesh that is in grid pixels already, as are its landmarks (k, 3)."""
    mesh = Mesh(np.asarray(mesh.vertices, np.float32), mesh.faces, np.asarray(mesh.normals, "f4"))
    # A fine mesh needs more rays for every face to count in its pixel's average.
    samples = int(np.clip(2 * math.sqrt(len(mesh.faces) / math.prod(staging.grid)), 4, 16))
    surface = render_mesh(mesh, staging.grid, samples=samples, back=staging.glass)
    if not (surface.mask.any() or staging.any_side):
        raise InputError("from the front the scan covers no pixel. Check `up` and `front`")
    return Shape(
        surface,
        grid_positions(landmarks, staging.grid).astype(np.float32),
        solid_mesh(mesh, paint) if staging.any_side else None,
    )
