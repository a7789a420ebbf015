"""Read any mesh or point cloud as vertices, triangles and colours."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

from specrec.errors import InputError
from specrec.files.refusals import refusing_bad_file
from specrec.files.scans import READERS, check_limit, geometry_format
from specrec.files.scans_paint import Soup, read_paint
from specrec.files.scans_parts import Part
from specrec.geometry.polygons import triangulate
from specrec.scene import Array, Paint


@dataclass(frozen=True)
class Spatial:
    """A mesh or cloud in its file's own axes and units, not yet mended."""

    vertices: Array  # (v, 3)
    faces: Array  # (f, 3) int32; a cloud has none
    paint: Paint | None  # None if the scan has one colour, or none
    warnings: tuple[str, ...]  # each reads on from the file's name


def read_spatial(path: Path) -> Spatial:
    """Normals in the file are ignored, so that every format of one shape gives one result.

    Raises `InputError` with the cause and the remedy, but not the file's name.
    """
    with refusing_bad_file(path):
        check_limit(path.stat().st_size, "bytes")
        name = geometry_format(path)
        if name is None:
            raise InputError("it is not a known scan format. Export it as PLY, OBJ, STL or GLB")
        module = import_module(READERS[name])
        parts = getattr(module, f"read_{name}")(path)
        warnings = [warning for part in parts for warning in part.warnings]
        # Loose points beside faces are marks or leftovers.
        parts = [part for part in parts if len(part.corners)] or parts or [Part(np.zeros((0, 3)))]
        check_limit(sum(len(part.vertices) for part in parts), "points")
        triangles = [_cut(part) for part in parts]
        check_limit(sum(len(each.faces) for each in triangles), "triangles")
        paint = read_paint(parts, triangles, warnings)
    vertices, faces = parts[0].vertices, triangles[0].faces
    if len(parts) > 1:
        starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])], dtype=np.int32)
        vertices = np.concatenate([part.vertices for part in parts])
        faces = np.concatenate([cut.faces + at for cut, at in zip(triangles, starts, strict=True)])
    return Spatial(vertices, faces, paint, tuple(dict.fromkeys(warnings)))


def _cut(part: Part) -> Soup:
    corners = part.corners.astype(np.int32, copy=False)
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(part.vertices):
        raise InputError("a face names a vertex that the file does not hold. Export it again")
    if np.all(part.sides == 3):
        return Soup(corners.reshape(-1, 3), None)
    sides = np.asarray(part.sides)
    if sides.sum() != len(corners) or sides.min() < 0:
        raise ValueError("its faces and their corners do not tally")
    check_limit(len(corners) - 2 * len(sides), "triangles")
    places = triangulate(part.vertices, corners, sides)
    return Soup(corners[places], places)
