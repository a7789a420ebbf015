"""Shapes whose normals are known, and writers for them that share no code with the readers."""

import struct

import numpy as np
import trimesh

from specrec.files.records import Options, ScanFile
from specrec.files.shapes import read_shape
from specrec.scene import Surface

SIZE = 64
PIXEL = 0.04
RIG = Options("rig", pixel_size=PIXEL, frame=(SIZE, SIZE))
FREE = Options()
RADII = np.array([0.7, 1.0, 0.5])


def read(path, options=RIG, **scan):
    return read_shape(ScanFile(path, **scan), options, resolution=SIZE)


def ellipsoid(subdivisions=3):
    sphere = trimesh.creation.icosphere(subdivisions)
    return np.round(sphere.vertices * RADII, 6), np.array(sphere.faces)


def true_ellipsoid(size=SIZE, radii=RADII):
    """The ellipsoid on the rig, sampled at `size` pixels; height is in scan units."""
    rows, columns = (np.indices((size, size)) - (size - 1) / 2) * PIXEL * SIZE / size
    rest = 1 - (columns / radii[0]) ** 2 - (rows / radii[1]) ** 2
    mask = rest > 0
    z = radii[2] * np.sqrt(rest * mask)
    normals = np.dstack([columns, -rows, z]) / radii**2
    normals *= mask[..., None] / np.linalg.norm(normals, axis=2, keepdims=True)
    return Surface(normals, mask, z)


def degrees(found, truth):
    """The angles between two surfaces' normals, away from the outline."""
    inner = found.mask & (truth.normals[..., 2] > 0.5)
    assert inner.sum() > 50
    return np.degrees(np.linalg.norm(found.normals - truth.normals, axis=2))[inner]


def assert_alike(found, truth, *, within, overlap=0.97):
    assert (found.mask & truth.mask).sum() >= overlap * (found.mask | truth.mask).sum()
    assert degrees(found, truth).mean() <= within


def text(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def write_ply(path, vertices, faces=(), encoding="binary_little_endian"):
    header = (
        f"ply\nformat {encoding} 1.0\ncomment café\nelement vertex {len(vertices)}\n"
        "property uchar red\nproperty double x\nproperty double y\nproperty double z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\n"
        "property float quality\nend_header\n"
    )
    if encoding == "ascii":
        body = (text([7, *v] for v in vertices) + text([len(f), *f, 0.5] for f in faces)).encode()
    else:
        order = "<" if "little" in encoding else ">"
        body = b"".join(struct.pack(f"{order}B3d", 7, *v) for v in vertices)
        body += b"".join(struct.pack(f"{order}B{len(f)}if", len(f), *f, 0.5) for f in faces)
    path.write_bytes(header.encode() + body)
    return path


def write_obj(path, vertices, faces):
    corners = (["f", *(f"{index + 1}/1/1" for index in face)] for face in faces)
    points = text(["v", *vertex] for vertex in vertices)
    path.write_text(f"mtllib absent.mtl\n{points}vt 0 0\nvn 0 0 1\n{text(corners)}")
    return path


def write_off(path, vertices, faces):
    coloured = text([len(face), *face, 0.5, 0.5, 0.5] for face in faces)
    path.write_text(f"OFF\n# a note\n{len(vertices)} {len(faces)} 0\n{text(vertices)}{coloured}")
    return path


def exported(file_type):
    def write(path, vertices, faces):
        data = trimesh.Trimesh(vertices, faces, process=False).export(file_type=file_type)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    return write


POLYGON_WRITERS = {
    "little.ply": write_ply,
    "big.PLY": lambda *mesh: write_ply(*mesh, "binary_big_endian"),
    "ascii.ply": lambda *mesh: write_ply(*mesh, "ascii"),
    "textured.obj": write_obj,
    "coloured.off": write_off,
}
MESH_WRITERS = POLYGON_WRITERS | {
    "ascii.stl": exported("stl_ascii"),
    **{f"exported.{suffix}": exported(suffix) for suffix in ("stl", "glb", "ply", "obj", "off")},
}
