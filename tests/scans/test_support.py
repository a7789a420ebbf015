"""A table is removed, and a part's own base is not."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

from specrec.files.records import ScanFile
from specrec.files.shapes import read_shape
from specrec.geometry.clouds import mesh_cloud
from specrec.geometry.repair import repair_mesh
from specrec.geometry.topology import lattice_faces
from tests.scans.made import FREE, PIXEL, SIZE, assert_alike, ellipsoid, true_ellipsoid, write_ply

TILT = trimesh.transformations.euler_matrix(0.4, 1.0, -0.7)


def sheet(side, points, noise=0.0):
    x, y = np.random.default_rng(0).normal(0, noise, (2, points, points)) + side * (
        np.indices((points, points)) / (points - 1) - 0.5
    )
    z = np.random.default_rng(1).normal(0, noise, x.shape)
    return trimesh.Trimesh(np.dstack([x, y, z]).reshape(-1, 3), lattice_faces(points, points))


def standing(mesh):
    return mesh.apply_translation([0, 0, -mesh.bounds[0, 2]])


def repaired(mesh):
    said = []
    vertices = trimesh.transform_points(mesh.vertices, TILT)
    vertices, faces = repair_mesh(vertices, mesh.faces.astype(np.int32), warn=said.append)
    return trimesh.Trimesh(vertices, faces).apply_transform(TILT.T), said


@pytest.mark.parametrize("table", [sheet(4, 2), sheet(12, 60), sheet(4, 80, 0.003)])
@pytest.mark.parametrize(
    "thing", [trimesh.Trimesh(*ellipsoid()), trimesh.creation.box([2, 1, 0.4])]
)
def test_a_table_is_removed_and_the_object_is_whole(table, thing):
    found, said = repaired(standing(thing) + table)
    np.testing.assert_allclose(found.bounds, thing.bounds, atol=1e-6)
    assert found.area == pytest.approx(thing.area)
    assert len(said) == 1 and "removed" in said[0]


def test_a_table_that_is_one_surface_with_the_object_is_removed():
    profile = [
        [2, 0],
        *([radius, 0] for radius in np.arange(1.9, 0.5, -0.1)),
        [0.5, 0],
        [0.6, 1],
        [0, 1.2],
    ]
    found, said = repaired(trimesh.creation.revolve(profile))
    np.testing.assert_allclose(found.extents, [1.2, 1.2, 1.2], atol=1e-6)
    assert "removed" in said[0]


def boss_on_plate(thickness, underside=True):
    profile = [[0, -thickness], [2, -thickness], [2, 0], [0.6, 0], [0.6, 0.4], [0, 0.4]]
    return trimesh.creation.revolve(profile[not underside :])


@pytest.mark.parametrize(
    "part",
    [
        boss_on_plate(0.2),
        boss_on_plate(0.0001),
        boss_on_plate(0.2, underside=False),
        trimesh.creation.revolve([[1.2, 0], [1, 0], [0.7, 0.4], [0, 0.5]]),  # a dish with a rim
        trimesh.creation.revolve([[2, 0], [1, 0], [0.9, 0.05], [0, 0.05]]),  # a medal's face
    ],
)
def test_a_flat_part_keeps_its_base(part):
    found, said = repaired(part)
    assert found.area == pytest.approx(part.area)
    assert not said


def test_a_solid_stand_is_kept_and_reported():
    whole = standing(trimesh.creation.icosphere(2, 0.5)) + trimesh.creation.cylinder(2, 0.1)
    found, said = repaired(whole)
    assert found.area == pytest.approx(whole.area)
    assert "kept" in said[0]


def heard(path, options=FREE):
    said = []
    return read_shape(ScanFile(path), options, resolution=SIZE, warn=said.append).surface, said


def test_a_cloud_loses_its_table(tmp_path):
    thing = standing(trimesh.Trimesh(*ellipsoid(4))).vertices
    alone, silence = heard(write_ply(tmp_path / "alone.ply", thing))
    both = np.concatenate([thing, sheet(5, 90, 0.003).vertices])
    found, said = heard(write_ply(tmp_path / "both.ply", both))
    assert_alike(found, alone, within=0.5)
    assert "removed" in said[0] and not silence


def test_a_haze_of_strays_does_not_hide_the_table():
    thing = standing(trimesh.Trimesh(*ellipsoid(5))).vertices
    haze = np.random.default_rng(0).uniform(-2, 2, (2000, 3))
    said = []
    mesh_cloud(
        np.concatenate([thing, sheet(4, 150).vertices, haze]), resolution=SIZE, warn=said.append
    )
    assert "removed" in said[0]


def test_a_depth_map_loses_a_slanting_table(tmp_path):
    truth, options = true_ellipsoid(), replace(FREE, pixel_size=PIXEL)
    thing = np.pad(truth.height, 30)
    table = 5 + 0.1 * PIXEL * np.indices(thing.shape)[0]
    np.save(tmp_path / "both.npy", table - thing)
    np.save(tmp_path / "alone.npy", (table - thing) * (thing > 0))
    found, said = heard(tmp_path / "both.npy", options)
    assert_alike(found, heard(tmp_path / "alone.npy", options)[0], within=0.5)
    assert "removed" in said[0]


def test_a_dense_speck_does_not_outweigh_the_body():
    body = trimesh.Trimesh(*ellipsoid(2))
    found, _ = repaired(body + trimesh.creation.icosphere(4, 0.01).apply_translation([5, 0, 0]))
    np.testing.assert_allclose(found.bounds, body.bounds, atol=1e-6)
