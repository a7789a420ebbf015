"""Which files are scans, and how large they may be. Light to import."""

from specrec.errors import InputError

GEOMETRY_SUFFIXES = frozenset({".glb", ".obj", ".off", ".pcd", ".ply", ".stl", ".xyz"})
"""Meshes, point clouds and range scans: their landmarks have x, y and z."""

ARRAY_SUFFIXES = frozenset({".mat", ".npy", ".npz"})
_MAP_SUFFIXES = {".bmp", ".exr", ".jpeg", ".jpg", ".pfm", ".pgm", ".png", ".ppm", ".tif", ".tiff"}
SCAN_SUFFIXES = GEOMETRY_SUFFIXES | ARRAY_SUFFIXES | _MAP_SUFFIXES

LIMITS = {
    "bytes": 1_500_000_000,
    "triangles": 10_000_000,
    "points": 20_000_000,
    "pixels": 50_000_000,
}


def check_limit(count: int, unit: str) -> None:
    if count > LIMITS[unit]:
        raise InputError(
            f"the scan has {count:,} {unit} or more, and the limit is {LIMITS[unit]:,}. "
            "Export it at a lower resolution"
        )


def cut_short(evidence: str) -> InputError:
    return InputError(f"the file is truncated: {evidence}. Copy or export it again")
