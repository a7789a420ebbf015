from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy import ndimage

from specrec.errors import InputError
from specrec.files.records import Options, ScanFile
from specrec.files.shapes import read_shape
from specrec.geometry.placement import Staging
from specrec.geometry.render import render_mesh
from specrec.geometry.shapes import shape_from_mesh
from specrec.geometry.solids import MOST_FACES
from specrec.geometry.topology import lattice_faces
from tests.scans.made import (
    FREE,
    PIXEL,
    RIG,
    SIZE,
    assert_alike,
    degrees,
    ellipsoid,
    read,
    true_ellipsoid,
    write_ply,
)


def shape_of(vertices, faces, landmarks=(), **staging):
    staging = Staging(**{"resolution": SIZE, **staging})
    return shape_from_mesh(vertices, np.int32(faces), np.reshape(landmarks, (-1, 3)), staging)


def on_rig(vertices, faces, **staging):
    return shape_of(vertices, faces, frame=RIG.frame, pixel_size=PIXEL, **staging).surface


def with_piece(vertices, faces, piece):
    return np.vstack([vertices, piece.vertices]), np.vstack([faces, piece.faces + len(vertices)])


def inward(vertices, faces, random):
    return vertices, faces[:, ::-1]


def mixed(vertices, faces, random):
    return vertices, random.permuted(faces, axis=1)


def degenerate(vertices, faces, random):
    broken = [[0, 0, 1], [5, 5, 5], [1, 2, len(vertices)]]
    return np.vstack([vertices, [np.nan, 0, 0]]), np.vstack([broken, faces, faces[::3, ::-1]])


def unwelded(vertices, faces, random):
    return vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3)


def strays(vertices, faces, random):
    speck = trimesh.creation.icosphere(0, 0.03).apply_translation([0.2, 0.1, 3])
    vertices, faces = with_piece(vertices, faces, speck)
    far = len(vertices) + np.arange(3)
    return np.vstack([vertices, random.normal(0, 50, (30, 3))]), np.vstack([faces, far])


@pytest.mark.parametrize("fault", [inward, mixed, degenerate, unwelded, strays])
def test_a_faulty_mesh_gives_what_the_clean_one_does(fault):
    clean = shape_of(*ellipsoid()).surface
    found = shape_of(*fault(*ellipsoid(), np.random.default_rng(0))).surface
    assert_alike(found, clean, within=0.01, overlap=1)


def test_spikes_are_cut_off_even_side_by_side():
    vertices, faces = ellipsoid(5)
    clean = shape_of(vertices, faces).surface
    vertices[[*faces[100, :2], 900, 1500]] += np.random.default_rng(0).normal(0, 5, (4, 3))
    assert_alike(shape_of(vertices, faces).surface, clean, within=0.3)


def test_a_plain_pedestal_is_no_stray():
    pedestal = trimesh.creation.box([2, 0.2, 2]).apply_translation([0, -1.1, 0])
    mask = on_rig(*with_piece(*ellipsoid(4), pedestal)).mask
    assert mask[59].sum() == 2 / PIXEL


def test_a_small_hole_is_filled_and_a_large_one_kept():
    vertices, faces = ellipsoid(5)
    centres = vertices[faces].mean(axis=1)
    small = np.hypot(centres[:, 0] - 0.3, centres[:, 1] - 0.5) < 0.07
    large = np.hypot(centres[:, 0], centres[:, 1] + 0.3) < 0.25
    surface = on_rig(vertices, faces[~small & ~large])
    assert ndimage.label(~surface.mask)[1] == 2
    assert surface.mask[19, 39]
    assert degrees(surface, true_ellipsoid()).max() < 3


def test_sharp_edges_of_a_coarse_model_stay_sharp():
    box = trimesh.creation.box().apply_transform(trimesh.transformations.euler_matrix(0.5, 0.6, 0))
    surface = shape_of(box.vertices, box.faces).surface
    nearest_face = (surface.normals[surface.mask] @ box.face_normals.T).max(axis=1)
    assert np.quantile(nearest_face, 0.1) > 0.99999


def test_a_coarse_cylinder_is_round_up_to_its_caps():
    cylinder = trimesh.creation.cylinder(0.8, 2, sections=24)
    surface = on_rig(cylinder.vertices[:, [1, 2, 0]], cylinder.faces)
    x = (np.arange(16, 48) - 31.5) * PIXEL / 0.8
    np.testing.assert_allclose(surface.normals[8:56, 16:48, 0], np.tile(x, (48, 1)), atol=0.01)
    np.testing.assert_allclose(surface.normals[..., 1], 0, atol=1e-4)


def relief(wavelength, noise, side=80):
    """A plate with ridges that tilt it by 0.1, and their normals."""
    y, x = np.meshgrid(*[np.linspace(-1.4, 1.4, side)] * 2, indexing="ij")
    wave = 2 * np.pi / (wavelength * PIXEL) * np.array([0.8, 0.6])
    z = 0.1 / np.hypot(*wave) * np.sin(wave[0] * x + wave[1] * y)
    z = np.random.default_rng(0).normal(z, noise * PIXEL)
    rows, columns = (np.indices((SIZE, SIZE)) - 31.5) * PIXEL
    slope = 0.1 * np.cos(wave[0] * columns - wave[1] * rows)
    return on_rig(np.dstack([x, y, z]).reshape(-1, 3), lattice_faces(side, side)), -0.8 * slope


@pytest.mark.parametrize(
    ("wavelength", "noise", "side"), [(8, 0, 140), (12, 0.03, 80), (12, 0.05, 480)]
)
def test_noise_goes_and_relief_stays(wavelength, noise, side):
    surface, truth = relief(wavelength, noise, side)
    found = surface.normals[..., 0]
    gain = (found * truth).sum() / (truth**2).sum()
    assert 0.88 < gain < 1.02
    assert (found - gain * truth).std() < 0.01  # as scanned, 0.02 or more


def test_units_origin_and_axes_do_not_matter(tmp_path):
    vertices, faces = ellipsoid()
    vertices[:, 0] += 0.3 * vertices[:, 1] ** 2 + 0.2 * vertices[:, 2]

    def read_with_landmarks(points, options):
        path = write_ply(tmp_path / "scan.ply", points, faces)
        return read(path, options, landmarks=tuple(map(tuple, points[:5])))

    plain = read_with_landmarks(vertices, FREE)
    z_up = vertices[:, [0, 2, 1]] * [1, -1, 1] * 1000 + [4e8, -5e6, 70]
    upside_down = vertices[:, [1, 2, 0]] * [-1, -1, 1] / 1000
    for points, up, front in ((z_up, "z", "-y"), (upside_down, "-x", "-y")):
        moved = read_with_landmarks(points, Options(up=up, front=front))
        assert_alike(moved.surface, plain.surface, within=0.01, overlap=0.999)
        np.testing.assert_allclose(moved.landmarks, plain.landmarks, atol=1e-3)


def test_a_shape_fills_its_grid_and_carries_its_landmarks():
    shape = shape_of(*ellipsoid(4), [[0, 1, 0], [0.7, 0, 0], [0, 0, 0.5]])
    assert np.flatnonzero(shape.surface.mask.any(axis=1))[[0, -1]].tolist() == [2, 61]
    expected = [[31.5, 1.5, 0], [52.5, 31.5, 0], [31.5, 31.5, 15]]
    np.testing.assert_allclose(shape.landmarks, expected, atol=1e-3)
    assert shape.surface.height.max() == pytest.approx(15, abs=0.05)


def test_a_large_frame_is_reduced_about_its_centre():
    vertices, faces = ellipsoid(4)
    found = shape_of(vertices, faces, frame=(600, 640), pixel_size=PIXEL / 10).surface
    truth = true_ellipsoid()
    assert_alike(
        found, replace(truth, normals=truth.normals[2:-2], mask=truth.mask[2:-2]), within=0.3
    )


@pytest.mark.parametrize(
    ("scale", "shift", "words"), [(1, 5, "outside"), (1000, 0, "outside"), (0.001, 0, "too small")]
)
def test_a_scan_outside_the_frame_is_refused(scale, shift, words):
    vertices, faces = ellipsoid()
    with pytest.raises(InputError, match=f"{words}.*pixel_size"):
        on_rig(vertices * scale + shift, faces)


def test_the_back_of_a_thin_walled_glass_is_its_far_wall():
    vertices, faces = ellipsoid(4)
    glass = with_piece(vertices, faces, trimesh.Trimesh(0.97 * vertices, faces[:, ::-1]))
    surface, truth = on_rig(*glass, glass=True), true_ellipsoid()
    assert_alike(surface, truth, within=0.3)
    behind = replace(surface, normals=surface.back_normals * [-1, -1, 1])
    assert_alike(behind, truth, within=0.3)


def test_a_kept_mesh_is_small_faithful_and_fits_from_any_side():
    box = trimesh.creation.box([1, 2, 1.5])
    for vertices, faces in (ellipsoid(6), (box.vertices, box.faces)):
        shape = shape_of(vertices + 7, faces[:, ::-1], any_side=True)
        assert shape.mesh.is_closed
        assert len(shape.mesh.faces) <= MOST_FACES
        assert (np.sum(shape.mesh.normals * shape.mesh.vertices, axis=1) > 0).all()
        assert_alike(render_mesh(shape.mesh, (SIZE, SIZE), samples=4), shape.surface, within=0.1)
        for turn in range(0, 180, 20):
            mask = render_mesh(shape.mesh, (SIZE, SIZE), turn=turn, tilt=turn / 2).mask
            assert mask.sum() == mask[1:-1, 1:-1].sum()


def test_real_scans_load_and_the_mug_is_one_mug(real_data):
    surfaces = {
        path.name: read_shape(ScanFile(path), options, resolution=128).surface
        for path in (real_data / "scan-formats").iterdir()
        for options in [Options(up="z", front="-y") if path.stem == "mug" else FREE]
    }
    assert_alike(surfaces["mug.stl"], surfaces["mug.ply"], within=0.01, overlap=1)
    assert_alike(surfaces["mug.obj"], surfaces["mug.ply"], within=0.01, overlap=1)
    assert ndimage.label(~surfaces["mug.ply"].mask)[1] == 2  # the handle
    assert_alike(surfaces["bun000.ply"], surfaces["bunny.off"], within=20, overlap=0.9)
