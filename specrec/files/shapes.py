"""The one way from a scan's file to its shape on the working grid."""

from dataclasses import replace

import numpy as np

from specrec.errors import InputError
from specrec.files.images import read_matching_mask
from specrec.files.records import Options, ScanFile
from specrec.files.refusals import refusing_bad_file
from specrec.files.scans import check_limit
from specrec.files.scans_maps import holds_map, read_map
from specrec.files.scans_spatial import read_spatial
from specrec.geometry.placement import Staging, upright_axes
from specrec.geometry.shapes import shape_from_cloud, shape_from_mesh
from specrec.geometry.support import Warn, ignore
from specrec.scene import ANY_SIDE, Shape


def read_shape(scan: ScanFile, options: Options, *, resolution: int, warn: Warn = ignore) -> Shape:
    """Read a mesh, cloud, depth map, normal map or silhouette, mend it and view it from the front.

    `warn` is told what the user should know, such as a lost texture or a table that was removed.
    Raises `InputError` with the cause and the remedy, but not the file's name.
    """
    staging = Staging(
        resolution=resolution,
        frame=options.frame if options.registration == "rig" else None,
        pixel_size=options.pixel_size,
        glass=options.material == "glass",
        any_side=options.registration in ANY_SIDE,
    )
    if options.registration == "rig" and options.frame is None:
        raise InputError("a rig takes its frame from the photos. Add one that can be read")
    with refusing_bad_file(scan.path):
        check_limit(scan.path.stat().st_size, "bytes")
        is_map = holds_map(scan.path)
    if is_map:
        return _read_map_shape(scan, options, staging, warn)

    if any(len(point) != 3 for point in scan.landmarks):
        raise InputError("landmarks on a mesh or cloud need x, y and z. Fill in z")
    spatial = read_spatial(scan.path)
    for warning in spatial.warnings:
        warn(warning)
    vertices, faces = spatial.vertices, spatial.faces
    axes = upright_axes(options.up, options.front)
    vertices = vertices @ axes.T.astype(vertices.dtype)
    landmarks = np.reshape(scan.landmarks, (-1, 3)) @ axes.T
    paint = spatial.paint and spatial.paint._replace(points=spatial.paint.points @ axes.T)
    if len(faces):
        shape = shape_from_mesh(vertices, faces, landmarks, staging, warn, paint)
    else:
        shape = shape_from_cloud(vertices, landmarks, staging, warn, paint)
    assert shape.to_scan is not None
    turned_back = np.eye(4)
    turned_back[:3, :3] = axes.T
    return replace(shape, to_scan=turned_back @ shape.to_scan)


def _read_map_shape(scan: ScanFile, options: Options, staging: Staging, warn: Warn) -> Shape:
    # These bring in scipy.ndimage, which a gallery of meshes need not wait for.
    from specrec.geometry.map_shapes import shape_from_depth, shape_from_normals
    from specrec.geometry.silhouettes import shape_from_silhouette

    with refusing_bad_file(scan.path):
        values, mask = read_map(scan.path)
    if scan.mask is not None:
        mask = read_matching_mask(scan.mask, values.shape[:2])
    landmarks = np.reshape([point[:2] for point in scan.landmarks], (-1, 2))
    kind = scan.kind or ("normals" if values.shape[2] == 3 else "depth")
    if kind == "silhouette":
        return shape_from_silhouette(
            values.mean(axis=2) if mask is None else mask, landmarks, staging
        )
    if values.shape[2] != (3 if kind == "normals" else 1):
        held = "colour" if values.shape[2] == 3 else "grey"
        raise InputError(f"its kind is '{kind}', but it is {held}. Correct its kind in objects.csv")
    if kind == "depth":
        return shape_from_depth(values[..., 0], mask, landmarks, staging, warn)
    return shape_from_normals(values, mask, landmarks, staging, normal_y=options.normal_y)
