"""Which files are scans, which files belong to them, and how large they may be. Light to import."""

import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from specrec.errors import InputError
from specrec.files.refusals import refusing_bad_file

_FORMATS = {
    **{f".{name}": name for name in ("3mf", "dae", "e57", "las", "obj", "off", "pcd", "ply")},
    **{f".{name}": name for name in ("pts", "stl", "xyz")},
    **dict.fromkeys([".glb", ".gltf"], "gltf"),
    **dict.fromkeys([".step", ".stp"], "step"),
    **dict.fromkeys([".usd", ".usda", ".usdc", ".usdz"], "usd"),
    ".drc": "draco",
    ".laz": "las",
}
_SHARED_MODULES = {
    "off": "ply",
    **dict.fromkeys(["e57", "las", "pcd", "pts", "xyz"], "clouds"),
    **dict.fromkeys(["3mf", "step"], "cad"),
}
READERS = {
    name: f"specrec.files.scans_{_SHARED_MODULES.get(name, name)}" for name in _FORMATS.values()
}
"""The module that has each format's `read_<format>`. It is imported on use."""

GEOMETRY_SUFFIXES = frozenset(_FORMATS)
"""Meshes, point clouds and range scans: their landmarks have x, y and z."""

ARRAY_SUFFIXES = frozenset({".mat", ".npy", ".npz"})
_MAP_SUFFIXES = {".bmp", ".exr", ".jpeg", ".jpg", ".pfm", ".pgm", ".png", ".ppm", ".tif", ".tiff"}
SCAN_SUFFIXES = GEOMETRY_SUFFIXES | ARRAY_SUFFIXES | _MAP_SUFFIXES

UNREAD_SUFFIXES = {
    f".{suffix}": f"{suffix.upper()} files are not read. Export it as {instead}"
    for instead, suffixes in (
        ("GLB, or as OBJ with its textures", "3ds abc blend c4d fbx max skp vrml wrl x3d ztl"),
        ("STEP or STL", "3dm catpart dwg dxf f3d fcstd iges igs ipt prt sat sldasm sldprt x_t"),
        ("E57, LAS or PLY", "fls ptx rcp rcs"),
        ("a mesh, in GLB or PLY", "ksplat splat spz"),
    )
    for suffix in suffixes.split()
}
"""3D formats that are not read, each with the message that says what to export."""

_SIGNATURES = {
    "ply": rb"(?i)ply\s+(format|comment)",
    "gltf": rb'(?s)glTF|\s*\{.*"(asset|accessors|scenes)"',
    "off": rb"(\s*#.*\n)*\s*(ST)?C?N?OFF[\s\d]",
    "pcd": rb"(#.*\n)*(VERSION|FIELDS) ",
    "step": rb"\s*ISO-10303-21",
    "las": rb"LASF",
    "e57": rb"ASTM-E57",
    "draco": rb"DRACO",
    "usd": rb"(?s)PXR-USDC|#usda|PK\x03\x04.{26}[^\0]*\.usd",
    "3mf": rb"(?s)PK\x03\x04.*(3D/|3dmodel)",
    "dae": rb"(?s)\s*<.*<COLLADA|\s*<COLLADA",
    "stl": rb"(?i)\s*solid.*\s+facet\s",
    "obj": rb"(\s*(#|mtllib|usemtl|[ogs]\b|v[nt]\s).*\n)*+\s*v\s+[-+.\d]",
    "fbx": rb"Kaydara FBX|; FBX",
}

LIMITS = {
    "bytes": 1_500_000_000,
    "triangles": 10_000_000,
    "points": 20_000_000,
    "pixels": 50_000_000,
}


def geometry_format(path: Path) -> str | None:
    """The format of a mesh or cloud by its content, or failing that by its suffix."""
    with path.open("rb") as file:
        start = file.read(1 << 13)
    if path.stat().st_size == 84 + 50 * int.from_bytes(start[80:84], "little"):
        return "stl"  # a binary one may start with anything
    start = start.removeprefix(b"\xef\xbb\xbf")
    found = (name for name, signature in _SIGNATURES.items() if re.match(signature, start))
    name = next(found, _FORMATS.get(path.suffix.lower()))
    if advice := UNREAD_SUFFIXES.get(f".{name}" if name else path.suffix.lower()):
        raise InputError(advice)
    return name


def side_files(path: Path) -> list[Path]:
    """The materials, textures and buffers that a scan refers to, as far as they exist.

    A scan that cannot be read has none, and is refused when it is read.
    """
    with suppress(InputError), refusing_bad_file(path):
        if (name := geometry_format(path)) in ("dae", "gltf", "obj", "ply", "usd"):
            files = import_module(READERS[name]).side_files(path)
            return sorted({file for file in files if file.is_file()})
    return []


def side_file(referrer: Path, name: str) -> Path:
    """Where a file that `referrer` names is, or would be.

    Exporters write paths of their own machine, with backslashes and in any case.
    """
    path = referrer.parent / name.strip().strip('"').replace("\\", "/")
    if path.is_file():
        return path
    beside = sorted(referrer.parent.iterdir())
    return next((file for file in beside if file.name.casefold() == path.name.casefold()), path)


def check_limit(count: int, unit: str) -> None:
    if count > LIMITS[unit]:
        raise InputError(
            f"the scan has {count:,} {unit} or more, and the limit is {LIMITS[unit]:,}. "
            "Export it at a lower resolution"
        )


def check_count(found: int, stated: int, things: str) -> None:
    if found < stated:
        raise cut_short(f"it holds fewer than its {stated:,} {things}")


def cut_short(evidence: str) -> InputError:
    return InputError(f"the file is truncated: {evidence}. Copy or export it again")
