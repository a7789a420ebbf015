"""The one way from a scan's file to its shape on the working grid."""

import numpy as np

from specrec.dataset.model import Options, ScanFile
from specrec.errors import InputError
from specrec.files.images import IMAGE_SUFFIXES, read_matching_mask
from specrec.files.refusals import refusing_bad_file
from specrec.files.scans import GEOMETRY_SUFFIXES, SCAN_SUFFIXES, check_limit
from specrec.files.scans_maps import read_map
from specrec.files.scans_spatial import read_spatial
from specrec.geometry.placement import Staging, upright_axes
from specrec.geometry.shapes import shape_from_cloud, shape_from_mesh
from specrec.scene import Shape


def read_shape(scan: ScanFile, options: Options, *, resolution: int) -> Shape:
    """Read a mesh, cloud, depth map, normal map or silhouette, mend it and view it from the front.

    Raises `InputError` with the cause and the remedy, but not the file's name.
    """
    staging = Staging(
        resolution=resolution,
        frame=options.frame if options.registration == "rig" else None,
        pixel_size=options.pixel_size,
        glass=options.material == "glass",
        turntable=options.registration == "turntable",
    )
    if options.registration == "rig" and options.frame is None:
        raise InputError("a rig takes its frame from the photos. Add one that can be read")
    suffix = scan.path.suffix.lower()
    if suffix not in SCAN_SUFFIXES | IMAGE_SUFFIXES:
        known = ", ".join(sorted(SCAN_SUFFIXES))
        raise InputError(f"'{suffix}' is not a known scan format. Save it as one of {known}")
    with refusing_bad_file(scan.path):
        check_limit(scan.path.stat().st_size, "bytes")
    if suffix not in GEOMETRY_SUFFIXES:
        return _read_map_shape(scan, options, staging)

    if any(len(point) != 3 for point in scan.landmarks):
        raise InputError("landmarks on a mesh or cloud need x, y and z. Fill in z")
    spatial = read_spatial(scan.path)
    vertices, faces = spatial.vertices, spatial.faces
    axes = upright_axes(options.up, options.front)
    vertices = vertices @ axes.T.astype(vertices.dtype)
    landmarks = np.reshape(scan.landmarks, (-1, 3)) @ axes.T
    if len(faces):
        return shape_from_mesh(vertices, faces, landmarks, staging)
    return shape_from_cloud(vertices, landmarks, staging)


def _read_map_shape(scan: ScanFile, options: Options, staging: Staging) -> Shape:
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
        return shape_from_depth(values[..., 0], mask, landmarks, staging)
    return shape_from_normals(values, mask, landmarks, staging, normal_y=options.normal_y)
