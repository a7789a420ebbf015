import numpy as np
import pytest
import trimesh
from scipy import ndimage

from specrec.errors import InputError
from specrec.files.records import Options
from specrec.files.scans_spatial import read_spatial
from specrec.geometry.render import render_mesh
from tests.scans.made import (
    FREE,
    PIXEL,
    RADII,
    SIZE,
    assert_alike,
    degrees,
    read,
    text,
    true_ellipsoid,
    write_ply,
)


def scattered(count, noise=0.0):
    random = np.random.default_rng(0)
    directions = random.normal(size=(count, 3))
    points = directions / np.linalg.norm(directions, axis=1, keepdims=True) * RADII
    return random.normal(points, noise * PIXEL)


@pytest.mark.parametrize(("count", "noise", "within"), [(2000, 0, 1.5), (12_000, 0.2, 2)])
def test_an_all_round_cloud_gives_its_surface(tmp_path, count, noise, within):
    surface = read(write_ply(tmp_path / "scan.ply", scattered(count, noise))).surface
    assert_alike(surface, true_ellipsoid(), within=within, overlap=0.95)


def test_strays_repeats_units_and_origin_do_not_matter(tmp_path):
    points = scattered(4000)
    clean = read(write_ply(tmp_path / "clean.ply", points), FREE).surface
    random = np.random.default_rng(1)
    strays = [random.uniform(-9, 9, (60, 3)), random.normal(3, 0.02, (30, 3)), [[np.nan, 0, 0]]]
    dirty = np.vstack([points, points[:500], *strays]) * 1000 + 5e7
    found = read(write_ply(tmp_path / "dirty.ply", dirty), FREE).surface
    assert_alike(found, clean, within=0.05, overlap=0.999)


def test_a_gap_in_the_near_side_does_not_show_the_far_side(tmp_path):
    points = scattered(40_000)
    gap = (np.hypot(points[:, 0] - 0.3, points[:, 1] - 0.3) < 0.06) & (points[:, 2] > 0)
    surface = read(write_ply(tmp_path / "scan.ply", points[~gap])).surface
    assert degrees(surface, true_ellipsoid()).max() < 5


def test_a_ring_keeps_its_hole(tmp_path):
    points = trimesh.sample.sample_surface(trimesh.creation.torus(0.7, 0.25), 5000, seed=0)[0]
    mask = read(write_ply(tmp_path / "scan.ply", points)).surface.mask
    assert ndimage.label(~mask)[1] == 2
    assert mask.sum() == pytest.approx(np.pi * (0.95**2 - 0.45**2) / PIXEL**2, rel=0.05)


def test_a_cloud_can_be_turned_and_repeats_bit_for_bit(tmp_path):
    path = write_ply(tmp_path / "scan.ply", scattered(5000))
    shape, again = (read(path, Options("turntable")) for _ in range(2))
    np.testing.assert_array_equal(shape.surface.normals, again.surface.normals)
    np.testing.assert_array_equal(shape.mesh.faces, again.mesh.faces)
    radii = RADII[::-1] * shape.mesh.vertices[:, 1].max() * PIXEL
    side = render_mesh(shape.mesh, (SIZE, SIZE), turn=90)
    assert_alike(side, true_ellipsoid(radii=radii), within=1.5, overlap=0.95)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("encoding", ["ascii", "binary", "binary_compressed"])
def test_pcd_loads_whole_and_is_refused_in_part(tmp_path, encoding, dtype):
    pcd = pytest.importorskip("pypcd4")
    path = tmp_path / "scan é.PCD"
    cloud = pcd.PointCloud.from_points(scattered(2000), list("xyz"), [dtype] * 3)
    cloud.save(path, pcd.Encoding(encoding))
    assert_alike(read(path).surface, true_ellipsoid(), within=1.5, overlap=0.95)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match="truncated"):
        read(path)


def test_a_cyberware_scan_loads_whole_and_is_refused_in_part(tmp_path):
    truth = true_ellipsoid(2 * SIZE)
    rows, columns = (np.array(np.nonzero(truth.mask)) - (SIZE - 0.5)) * PIXEL / 2
    numbers = np.cumsum(truth.mask) - 1
    grid = (
        [1, number] if seen else [0] for number, seen in zip(numbers, truth.mask.flat, strict=True)
    )
    path = tmp_path / "scan.ply"
    path.write_text(
        f"ply\nformat ascii 1.0\nobj_info is_cyberware_data 1\nelement vertex {len(rows)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element range_grid {truth.mask.size}\n"
        "property list uchar int vertex_indices\nend_header\n"
        + text(np.column_stack([columns, -rows, truth.height[truth.mask]]))
        + text(grid)
    )
    assert_alike(read(path).surface, true_ellipsoid(), within=0.5, overlap=0.93)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match="truncated"):
        read(path)


@pytest.mark.parametrize("points", [np.ones((500, 3)), np.outer(np.arange(500), [1, 2, 3])])
def test_points_that_form_no_surface_are_refused(tmp_path, points):
    with pytest.raises(InputError):
        read(write_ply(tmp_path / "scan.ply", points), FREE)


def test_a_dense_speck_does_not_outweigh_the_body(tmp_path):
    speck = scattered(12_000) / 200 + [1.1, 0, 0]
    path = write_ply(tmp_path / "scan.ply", np.concatenate([scattered(4000), speck]))
    assert_alike(read(path).surface, true_ellipsoid(), within=1.5, overlap=0.95)


def test_transparent_splats_are_no_surface(tmp_path):
    places = np.concatenate([scattered(2000), scattered(2000) * 1.2])
    rows = np.column_stack([places, np.repeat([4, -6], 2000), np.zeros(4000)])
    columns = "".join(f"property float {name}\n" for name in [*"xyz", "opacity", "scale_0"])
    path = tmp_path / "scan.ply"
    path.write_text(
        f"ply\nformat ascii 1.0\nelement vertex 4000\n{columns}end_header\n{text(rows)}"
    )
    assert_alike(read(path).surface, true_ellipsoid(), within=1.5, overlap=0.95)
    assert "splats" in read_spatial(path).warnings[0]
