"""Read any mesh or point cloud as vertices and triangles."""

import json
import struct
from pathlib import Path

import numpy as np

from specrec.errors import InputError
from specrec.files.scans import check_limit, cut_short
from specrec.files.scans_ply import read_ply
from specrec.files.scans_text import Polygons, read_ascii_stl, read_obj, read_off, read_xyz
from specrec.geometry.clouds import import_open3d
from specrec.geometry.polygons import triangulate
from specrec.geometry.topology import group_rows
from specrec.scene import Array

_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_spatial(path: Path) -> tuple[Array, Array]:
    """Vertices (v, 3) and triangles (f, 3), of which a cloud has none.

    Normals in the file are ignored, so that every format of one shape gives one result.
    """
    vertices, corners, sides = _READERS[path.suffix.lower()](path)
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(vertices):
        raise InputError("a face names a vertex that the file does not hold. Export it again")
    check_limit(len(corners) - 2 * len(sides), "triangles")
    return vertices, triangulate(vertices, corners.astype(np.int32, copy=False), sides)


def _read_stl(path: Path) -> Polygons:
    with path.open("rb") as file:
        start = file.read(512)
    # A binary file may start with "solid" too, but only it has zero bytes.
    if b"solid" in start[:20].lower() and b"\0" not in start:
        vertices = read_ascii_stl(path)
    else:
        count = int.from_bytes(start[80:84], "little")
        check_limit(count, "triangles")
        if path.stat().st_size < 84 + count * _STL_FACET.itemsize:
            raise cut_short(f"it holds fewer than its {count:,} triangles")
        vertices = np.fromfile(path, _STL_FACET, count, offset=84)["corners"].reshape(-1, 3)
    first, corners = group_rows(vertices)  # each vertex comes six times; free that memory early
    return Polygons(vertices[first], corners, np.broadcast_to(3, len(corners) // 3))


def _read_glb(path: Path) -> Polygons:
    import trimesh

    with path.open("rb") as file:
        magic, _, size, json_size, _ = struct.unpack("<4sIIII", file.read(20))
        if magic != b"glTF":
            raise InputError("the file does not start as a GLB file does. Export it again")
        if path.stat().st_size < size:
            raise cut_short(f"it holds fewer than its {size:,} bytes")
        _check_gltf(json.loads(file.read(json_size)))
        file.seek(0)
        scene = trimesh.load_scene(file, "glb", process=False, skip_materials=True)
    parts = []
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        part = scene.geometry[name]
        if isinstance(part, trimesh.Trimesh | trimesh.PointCloud):
            faces = getattr(part, "faces", np.zeros((0, 3), np.int64))
            parts.append((trimesh.transform_points(part.vertices, transform), faces))
    if not parts:
        return Polygons(np.zeros((0, 3)))
    vertices, faces = trimesh.util.append_faces(*zip(*parts, strict=True))
    return Polygons(vertices, faces.reshape(-1), np.broadcast_to(3, len(faces)))


def _check_gltf(header: dict) -> None:
    """Refuse compressed geometry, and count every placed copy of a mesh against the limits."""
    if any("compression" in name for name in header.get("extensionsRequired", ())):
        raise InputError("the geometry is compressed. Export it without Draco or meshopt")
    points = triangles = 0
    for node in header.get("nodes", ()):
        for part in header["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
            positions = part["attributes"]["POSITION"]
            points += header["accessors"][positions]["count"]
            triangles += header["accessors"][part.get("indices", positions)]["count"] // 3
    check_limit(triangles, "triangles")
    check_limit(points, "points")


def _read_pcd(path: Path) -> Polygons:
    # Open3D pads a truncated file without a word, so its length is checked here.
    header: dict[bytes, list[bytes]] = {}
    with path.open("rb") as file:
        while b"DATA" not in header:
            if not (line := file.readline(10_000)):
                raise cut_short("its header has no end")
            keyword, *values = line.split() or [b""]
            header[keyword] = values
        count = int(header[b"POINTS"][0])
        check_limit(count, "points")
        repeats = [int(value) for value in header.get(b"COUNT", [1] * len(header[b"SIZE"]))]
        remaining = path.stat().st_size - file.tell()
        if header[b"DATA"] == [b"ascii"]:
            complete = sum(len(line.split()) >= sum(repeats) for line in file) >= count
        elif header[b"DATA"] == [b"binary"]:
            complete = remaining >= count * np.dot(repeats, list(map(int, header[b"SIZE"])))
        else:
            complete = remaining >= 8 + int.from_bytes(file.read(4), "little")
    if not complete:
        raise cut_short(f"it holds fewer than its {count:,} points")
    open3d = import_open3d()
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        return Polygons(np.array(open3d.io.read_point_cloud(str(path), format="pcd").points))


_READERS = {
    ".glb": _read_glb,
    ".obj": read_obj,
    ".off": read_off,
    ".pcd": _read_pcd,
    ".ply": read_ply,
    ".stl": _read_stl,
    ".xyz": read_xyz,
}
