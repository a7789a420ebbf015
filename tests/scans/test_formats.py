import struct

import numpy as np
import pytest
import trimesh

from specrec.errors import InputError
from specrec.files import scans
from specrec.files.scans_maps import holds_map
from specrec.files.scans_spatial import read_spatial
from tests.scans.made import (
    MESH_WRITERS,
    POLYGON_WRITERS,
    assert_alike,
    ellipsoid,
    read,
    text,
    true_ellipsoid,
    write_ply,
)


@pytest.mark.parametrize("name", MESH_WRITERS)
def test_every_format_gives_the_same_surface(tmp_path, name):
    plain = read(write_ply(tmp_path / "plain.ply", *ellipsoid())).surface
    found = read(MESH_WRITERS[name](tmp_path / name, *ellipsoid())).surface
    assert_alike(found, plain, within=0.001, overlap=1)
    assert_alike(found, true_ellipsoid(), within=1)


@pytest.mark.parametrize("name", MESH_WRITERS)
def test_a_truncated_mesh_is_refused(tmp_path, name):
    path = MESH_WRITERS[name](tmp_path / name, *ellipsoid())
    whole = path.read_bytes()
    if path.suffix == ".obj":  # the format counts nothing, but MeshLab does
        whole = b"# Faces: 1280\n" + whole
    for size in (0, 10, *np.linspace(0.05, 0.9, 12) * len(whole)):
        path.write_bytes(whole[: int(size)])
        with pytest.raises(InputError) as refusal:
            read(path)
        assert str(tmp_path) not in str(refusal.value)


@pytest.mark.parametrize("name", MESH_WRITERS)
def test_too_many_triangles_are_refused(tmp_path, monkeypatch, name):
    monkeypatch.setitem(scans.LIMITS, "triangles", 1000)
    with pytest.raises(InputError, match="the limit is 1,000"):
        read(MESH_WRITERS[name](tmp_path / name, *ellipsoid()))


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("a.ply", b"ply\nformat ascii 1.0\nelement vertex 2000000000\n"),
        ("a.off", b"OFF\n3 2000000000 0\n"),
        ("a.stl", bytes(80) + struct.pack("<I", 2_000_000_000)),
        ("a.pcd", b"SIZE 4 4 4\nPOINTS 2000000000\nDATA binary\n"),
    ],
)
def test_the_header_alone_can_pass_the_limit(tmp_path, name, header):
    (tmp_path / name).write_bytes(header)
    with pytest.raises(InputError, match="the limit is"):
        read(tmp_path / name)


@pytest.mark.parametrize("suffix", [*sorted(scans.SCAN_SUFFIXES), ".docx"])
def test_a_file_of_another_kind_is_refused(tmp_path, suffix):
    for content in (b"<html>Not found</html>\n", np.random.default_rng(0).bytes(5000)):
        (tmp_path / f"scan{suffix}").write_bytes(content)
        with pytest.raises(InputError):
            read(tmp_path / f"scan{suffix}")


@pytest.mark.parametrize("name", POLYGON_WRITERS)
def test_polygons_are_covered_exactly_even_if_concave(tmp_path, name):
    ell = [[2, 0], [2, 1], [1, 1], [1, 2], [0, 2], [0, 0]]
    vertices = np.pad([*ell, [3, 0], [4, 0], [4, 1], [3, 1], [5, 0]], ((0, 0), (0, 1)))
    polygons = [[7, 10, 8], [0, 1, 2, 3, 4, 5], [6, 7, 8, 9]]
    scan = read_spatial(POLYGON_WRITERS[name](tmp_path / name, vertices, polygons))
    assert trimesh.Trimesh(scan.vertices, scan.faces).area == pytest.approx(0.5 + 3 + 1)


def test_obj_as_editors_write_it(tmp_path):
    path = tmp_path / "scan.obj"
    path.write_bytes(
        b"\xef\xbb\xbfv 0 0 0 1 0 0\r\nv\t1 0 0 1 0 0\r\nv  0 1 0 1 0 0\r\nf -3 -2 -1 # one\r\n"
        b"o caf\xe9\r\n v 0 0 1\r\nv 1 0 1\r\nv 0 1 1\r\nl 1 2\r\nf -3//1 \\\r\n-2//1 6//1"
    )
    scan = read_spatial(path)
    assert scan.faces.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert scan.vertices[4].tolist() == [1, 0, 1]


def test_a_binary_stl_may_start_with_solid(tmp_path):
    path = MESH_WRITERS["exported.stl"](tmp_path / "scan.stl", *ellipsoid())
    path.write_bytes(b"solid part".ljust(80) + path.read_bytes()[80:])
    assert_alike(read(path).surface, true_ellipsoid(), within=1)


def test_glb_nodes_are_placed_by_their_transforms(tmp_path):
    vertices, faces = ellipsoid()
    outer = trimesh.transformations.euler_matrix(0.3, 1.0, -0.5)
    inner = np.array([[-2, 0, 0, 5], [0, 3, 0, 0], [0, 0, 1, -1], [0, 0, 0, 1]])
    stored = trimesh.transform_points(vertices, np.linalg.inv(outer @ inner))
    scene = trimesh.Scene()
    scene.graph.update("parent", matrix=outer)
    scene.add_geometry(trimesh.Trimesh(stored, faces), parent_node_name="parent", transform=inner)
    scene.export(tmp_path / "scan.glb")
    assert_alike(read(tmp_path / "scan.glb").surface, true_ellipsoid(), within=1)


def test_a_face_beyond_the_vertices_is_refused(tmp_path):
    with pytest.raises(InputError, match="names a vertex"):
        read(write_ply(tmp_path / "scan.ply", np.eye(3), [[0, 1, 3]]))


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda rows: rows,
        lambda rows: rows.rstrip(),
        lambda rows: "X,Y,Z\n" + rows.replace(" ", ","),
        lambda rows: "//X Y Z\n642\n" + rows.replace(" ", ", ").replace("\n", ", 255\r\n"),
        lambda rows: rows.replace(" ", ";").replace(".", ","),
        lambda rows: rows.replace(" ", "\t").replace(".", ","),
    ],
)
def test_xyz_as_programs_write_it(tmp_path, rewrite):
    points = ellipsoid()[0]
    (tmp_path / "scan.xyz").write_text(rewrite(text(points)))
    np.testing.assert_array_equal(read_spatial(tmp_path / "scan.xyz").vertices, points)


def test_an_xyz_file_cut_within_a_line_is_refused(tmp_path):
    path = tmp_path / "scan.xyz"
    np.savetxt(path, ellipsoid()[0], "%.5f")
    whole = path.read_bytes()
    for missing in range(10, 22):
        path.write_bytes(whole[:-missing])
        with pytest.raises(InputError, match="truncated"):
            read(path)


@pytest.mark.parametrize("name", MESH_WRITERS)
@pytest.mark.parametrize("suffix", [".ply", ".stl", ".obj", ".png", ".fbx", ""])
def test_a_mesh_is_read_by_its_content(tmp_path, name, suffix):
    path = MESH_WRITERS[name](tmp_path / name, *ellipsoid(1)).rename(tmp_path / f"a{suffix}")
    assert not holds_map(path)
    assert len(read_spatial(path).faces) == 80


def test_a_map_is_read_by_its_content(tmp_path):
    np.save(tmp_path / "a.npy", true_ellipsoid().normals)
    path = (tmp_path / "a.npy").rename(tmp_path / "a.ply")
    assert_alike(read(path).surface, true_ellipsoid(), within=0.01)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [("a.obj", b"Kaydara FBX Binary  \0", "GLB"), ("a.SLDPRT", b"part", "STEP")],
)
def test_an_unread_format_says_what_to_export(tmp_path, name, content, advice):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"not read. Export it as {advice}"):
        read(tmp_path / name)


def test_a_text_ply_has_one_row_on_each_line(tmp_path):
    vertices, faces = ellipsoid(1)
    path = write_ply(tmp_path / "a.ply", vertices, faces, "ascii")
    path.write_bytes(path.read_bytes().replace(b" 0.5\n", b" 0.5 9 1 1\n\n"))
    np.testing.assert_array_equal(read_spatial(path).faces, faces)


def test_ply_strips_are_triangles(tmp_path):
    (path := tmp_path / "a.ply").write_text(
        "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\nproperty float y\n"
        "property float z\nelement tristrips 1\nproperty list int int vertex_indices\nend_header\n"
        f"{text(np.eye(5, 3))}8 0 1 2 3 -1 2 3 4\n"
    )
    assert read_spatial(path).faces.tolist() == [[0, 1, 2], [1, 2, 3], [2, 3, 4]]


@pytest.mark.parametrize("ending", ["", "\n"])
@pytest.mark.parametrize("layout", ["{spare}{used}{faces}", "{used}{faces}{spare}", "{used}"])
def test_obj_may_have_unused_vertices(tmp_path, layout, ending):
    vertices, faces = ellipsoid(1)
    used = text(["v", *vertex] for vertex in vertices)
    lines = layout.format(used=used, spare=used, faces=text(["f", *f] for f in faces - 42))
    (path := tmp_path / "a.obj").write_text(lines.rstrip() + ending)
    scan = read_spatial(path)
    assert (len(scan.vertices), len(scan.faces)) == ((84, 80) if "faces" in layout else (42, 0))


@pytest.mark.parametrize("ending", ["v 1 2", "f 1 2", "f 1/1/1 2/1/1 3/"])
def test_an_obj_with_an_unfinished_line_is_refused(tmp_path, ending):
    (path := tmp_path / "a.obj").write_text(f"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n{ending}")
    with pytest.raises(InputError, match="truncated"):
        read_spatial(path)


@pytest.mark.parametrize("name", [*POLYGON_WRITERS, "ascii.stl"])
def test_map_coordinates_keep_their_digits(tmp_path, name):
    vertices, faces = ellipsoid(1)
    vertices = vertices / 10 + [500_000, 5_600_000, 200]
    scan = read_spatial(MESH_WRITERS[name](tmp_path / name, vertices, faces))
    np.testing.assert_allclose(scan.vertices[scan.faces], vertices[faces], rtol=0, atol=1e-6)


def test_a_binary_stl_need_not_count_its_triangles(tmp_path):
    path = MESH_WRITERS["exported.stl"](tmp_path / "a.stl", *ellipsoid(1))
    path.write_bytes(bytes(84) + path.read_bytes()[84:])
    assert len(read_spatial(path).faces) == 80
