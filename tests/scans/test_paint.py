"""A square whose colour tells the position on it must keep that colour in every format."""

import numpy as np
import pytest
import trimesh
from PIL import Image

from specrec.files.scans import side_files
from specrec.files.scans_spatial import read_spatial
from tests.scans.made import text

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
FACES = [[0, 1, 2], [0, 2, 3]]
CLOUD = np.pad(np.random.default_rng(0).random((500, 2)), ((0, 0), (0, 1)))


def shown(points):
    """8-bit sRGB: red grows with x and green with y."""
    return np.round(points * 255).astype(np.uint8)


def linear(shown):
    return np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)


def texture(path=None):
    y, x = np.mgrid[1:0:256j, 0:1:256j]
    image = Image.fromarray(shown(np.dstack([x, y, 0 * x])))
    if path:
        image.save(path)
    return image


def ply(path, vertex, face, body, comment=""):
    def element(name, rows, properties):
        return f"element {name} {rows}\n" + "".join(f"property {each}\n" for each in properties)

    path.write_text(
        f"ply\nformat ascii 1.0\n{comment}"
        + element("vertex", 4, ["float x", "float y", "float z", *vertex])
        + element("face", body.count("\n") - 4, ["list uchar int vertex_indices", *face])
        + f"end_header\n{body}"
    )


RGB = ["uchar red", "uchar green", "uchar blue"]


def vertex_ply(path):
    ply(path, RGB, [], text(np.hstack([SQUARE, shown(SQUARE)])) + "4 0 1 2 3\n")


def bop_ply(path):
    texture(path.with_name("skin.png"))
    body = text(np.hstack([SQUARE, SQUARE[:, :2]])) + "4 0 1 2 3\n"
    ply(path, ["float texture_u", "float texture_v"], [], body, "comment TextureFile skin.png\n")


def meshlab_ply(path):
    texture(path.with_name("skin.png"))
    body = text(SQUARE) + text([3, *face, 6, *SQUARE[face, :2].ravel()] for face in FACES)
    ply(path, [], ["list uchar float texcoord"], body, "comment TextureFile skin.png\n")


def textured_obj(path):
    texture(path.with_name("my skin.png"))
    path.with_name("my scan.mtl").write_text(
        "newmtl other\nKd 1 0 0\nnewmtl skin\nKd 0 0 0\nmap_Kd -s 1 1 1 C:\\scans\\My Skin.PNG\n"
    )
    path.write_text(
        "mtllib my scan.mtl\n"
        + text(["v", *vertex] for vertex in SQUARE)
        + text(["vt", *vertex[:2]] for vertex in SQUARE[::-1])
        + "vn 0 0 1\nusemtl skin\nf 1/4/1 2/3/1 3/-3/1 4/1/1\n"
    )


def vertex_obj(path):
    path.write_text(text(["v", *vertex, *vertex] for vertex in SQUARE) + "f 1 2 3 4\n")


def vertex_off(path):
    path.write_text(f"COFF\n4 1 0\n{text([*v, *shown(v), 255] for v in SQUARE)}4 0 1 2 3\n")


def textured_gltf(path):
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=texture())
    visual = trimesh.visual.TextureVisuals(SQUARE[:, :2], material)
    trimesh.Trimesh(SQUARE, FACES, visual=visual).export(path)


def rows(columns, header=""):
    return lambda path: path.write_text(header + text(np.hstack(columns)))


WRITERS = {
    "vertex.ply": vertex_ply,
    "bop.ply": bop_ply,
    "meshlab.ply": meshlab_ply,
    "textured.obj": textured_obj,
    "vertex.obj": vertex_obj,
    "vertex.off": vertex_off,
    "textured.glb": textured_gltf,
    "textured.gltf": textured_gltf,
    "cloud.xyz": rows([CLOUD, shown(CLOUD)]),
    "cloud.pts": rows([CLOUD, CLOUD[:, :1], shown(CLOUD)], "500\n"),
}


def assert_painted_by_position(scan):
    points, albedo = scan.paint
    assert points.dtype == albedo.dtype == np.float32
    assert 500 <= len(points) <= 200_000
    np.testing.assert_allclose(albedo, linear(points), atol=0.015)
    assert not scan.warnings


@pytest.mark.parametrize("name", WRITERS)
def test_colours_are_linear_and_in_their_place(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    assert_painted_by_position(read_spatial(path))
    assert set(side_files(path)) == set(tmp_path.iterdir()) - {path}


def test_samples_are_even_and_repeatable(tmp_path):
    vertex_ply(path := tmp_path / "scan.ply")
    points = read_spatial(path).paint.points
    counts = np.histogram2d(*points.T[:2], bins=20)[0]
    assert counts.max() < 1.15 * counts.min()
    np.testing.assert_array_equal(points, read_spatial(path).paint.points)


def test_each_polygon_keeps_its_own_colour(tmp_path):
    body = text(SQUARE) + "4 0 1 1 2 255 0 0\n3 0 2 3 0 0 255\n"
    ply(path := tmp_path / "scan.ply", [], RGB, body)
    points, albedo = read_spatial(path).paint
    np.testing.assert_array_equal(albedo[:, 0] > 0.5, points[:, 0] > points[:, 1])


def test_one_colour_is_no_paint(tmp_path):
    ply(tmp_path / "a.ply", RGB, [], text([*v, 200, 30, 30] for v in SQUARE) + "4 0 1 2 3\n")
    textured_obj(tmp_path / "a.obj")
    (tmp_path / "my scan.mtl").write_text("newmtl other\nKd 1 0 0\nnewmtl skin\nKd 0 0 1\n")
    rows([CLOUD, CLOUD])(tmp_path / "normals.xyz")
    for name in ("a.ply", "a.obj", "normals.xyz"):
        assert read_spatial(tmp_path / name).paint is None


@pytest.mark.parametrize("name", ["bop.ply", "textured.obj"])
@pytest.mark.parametrize("fault", ["is missing", "cannot be read"])
def test_a_mesh_is_used_without_a_lost_texture(tmp_path, name, fault):
    WRITERS[name](path := tmp_path / name)
    (skin,) = tmp_path.glob("*.png")
    skin.unlink() if fault == "is missing" else skin.write_bytes(skin.read_bytes()[:200])
    scan = read_spatial(path)
    assert scan.paint is None and len(scan.faces) == 2
    (warning,) = scan.warnings
    assert f"skin.png {fault}" in warning.lower()
