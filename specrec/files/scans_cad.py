"""Formats for design and manufacture, STEP and 3MF. Their colours are a draughtsman's choice."""

import re
import zipfile
from io import BytesIO
from pathlib import Path

from specrec.errors import InputError, require
from specrec.files.scans import check_limit, cut_short
from specrec.files.scans_gltf import parse_gltf, placed_parts
from specrec.files.scans_parts import Part

_FACET_ANGLE = 0.15  # radians between neighbouring facets of a curved face
_FACET_GAP = 0.01  # between an edge and its facets, as a share of the edge's length
_METRES = {
    **{b"$": 1.0, b".CENTI.": 0.01, b".MILLI.": 1e-3, b".MICRO.": 1e-6, b".DECI.": 0.1},
    **{b"METRE": 1.0, b"CENTIMETRE": 0.01, b"MILLIMETRE": 1e-3, b"INCH": 0.0254, b"FOOT": 0.3048},
}


def read_step(path: Path) -> list[Part]:
    cascadio = require("cascadio", extra="meshes", purpose="Reading STEP")
    text = path.read_bytes()
    if b"END-ISO-10303-21" not in text[-10_000:]:
        raise cut_short("it does not end with END-ISO-10303-21")
    binary = cascadio.load(
        text, tol_linear=_FACET_GAP, tol_angular=_FACET_ANGLE, tol_relative=True, use_parallel=False
    )
    parts = parse_gltf(BytesIO(binary), path) if binary else []
    if not any(len(part.corners) for part in parts):
        raise InputError(
            "it holds no solid or surface that can be read. Export it again, or as STL"
        )
    unit = _metres_in_unit(text)  # Open CASCADE converts to metres
    return [Part(part.vertices / unit, part.corners) for part in parts]


def _metres_in_unit(step: bytes) -> float:
    """The unit of length that the file's first geometric context names."""
    context = re.search(rb"GLOBAL_UNIT_ASSIGNED_CONTEXT\s*\(\s*\(([^)]*)", step)
    for name in re.findall(rb"#\d+", context[1] if context else b""):
        entity = re.search(name + rb"\s*=([^;]*)", step)
        if entity and b"LENGTH_UNIT" in entity[1]:
            unit = re.search(rb"(?:SI|BASED)_UNIT\s*\(\s*'?([$.\w]+)", entity[1])
            if unit and unit[1].upper() in _METRES:
                return _METRES[unit[1].upper()]
    return 1e-3  # what Open CASCADE assumes too


def read_3mf(path: Path) -> list[Part]:
    for library in ("lxml", "networkx"):
        require(library, extra="meshes", purpose="Reading 3MF")
    from trimesh.exchange.threemf import load_3MF

    with zipfile.ZipFile(path) as archive:
        check_limit(sum(member.file_size for member in archive.infolist()), "bytes")
        textured = any("3d/texture" in name.lower() for name in archive.namelist())
    with path.open("rb") as file:
        scene = load_3MF(file, postprocess=False)
    warnings = ["textures in 3MF are not read. Export it as GLB to use them"] if textured else []
    parts = {
        name: Part(mesh["vertices"], mesh["faces"].reshape(-1), warnings=warnings)
        for name, mesh in scene["geometry"].items()
    }
    return list(placed_parts(scene, parts))
