from dataclasses import replace

import cv2
import h5py
import numpy as np
import pytest
import scipy.io
import tifffile
from scipy import ndimage

from specrec.errors import InputError
from specrec.files.records import Options
from specrec.geometry.render import render_mesh
from tests.scans.made import FREE, PIXEL, RIG, SIZE, assert_alike, degrees, read, true_ellipsoid

ROUND = np.array([0.7, 1.0, 0.7])


def png(path, pixels):
    cv2.imwrite(str(path), pixels[..., ::-1] if pixels.ndim == 3 else pixels)
    return path


def npy(path, values):
    np.save(path, values)
    return path


def encoded(normals, dtype):
    return np.round((normals + 1) / 2 * np.iinfo(dtype).max).astype(dtype)


def matlab_73(path, normals):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["N"] = normals.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


NORMAL_WRITERS = {
    "16.png": lambda path, n: png(path, encoded(n, np.uint16)),
    "on black.png": lambda path, n: png(path, encoded(n, np.uint8) * n.any(2, keepdims=True)),
    "on blue.png": lambda path, n: png(
        path, encoded(np.where(n.any(2, keepdims=True), n, [0, 0, 1]), np.uint8)
    ),
    "encoded.tif": lambda path, n: tifffile.imwrite(path, np.float32(n + 1) / 2, photometric="rgb"),
    "nan.npy": lambda path, n: np.save(path, np.where(n.any(2, keepdims=True), n, np.nan)),
    "planar.npy": lambda path, n: np.save(path, np.moveaxis(n, 2, 0)),
    "several.npz": lambda path, n: np.savez(path, K=np.eye(3), mask=n.any(2), normals=n),
    "old.mat": lambda path, n: scipy.io.savemat(path, {"Normal_gt": n, "scale": 2}),
    "new.mat": matlab_73,
}


def depth_in_mm(size=SIZE):
    truth = true_ellipsoid(size)
    return (3000 - 1000 * truth.height) * truth.mask


MM_RIG = replace(RIG, pixel_size=1000 * PIXEL)
DEPTH_WRITERS = {
    "16.png": lambda path, depth: png(path, np.uint16(depth.round())),
    "far plane.png": lambda path, depth: png(path, np.uint16(np.where(depth, depth, 65535))),
    "float.tiff": lambda path, depth: tifffile.imwrite(path, np.float32(depth)),
    "nan.npy": lambda path, depth: np.save(path, np.where(depth, depth, np.nan)),
}


def assert_refused_when_cut(path, options):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError):
        read(path, options)


@pytest.mark.parametrize("name", NORMAL_WRITERS)
def test_a_normal_map_in_any_form(tmp_path, name):
    truth = true_ellipsoid()
    NORMAL_WRITERS[name](tmp_path / name, truth.normals)
    assert_alike(read(tmp_path / name).surface, truth, within=0.25, overlap=1)
    assert_refused_when_cut(tmp_path / name, RIG)


@pytest.mark.parametrize("name", DEPTH_WRITERS)
@pytest.mark.parametrize("size", [SIZE, 5 * SIZE])
def test_a_depth_map_in_any_form_and_size(tmp_path, name, size):
    DEPTH_WRITERS[name](tmp_path / name, depth_in_mm(size))
    surface, truth = read(tmp_path / name, MM_RIG).surface, true_ellipsoid()
    assert_alike(surface, truth, within=0.5)
    assert np.ptp((surface.height - truth.height / PIXEL)[truth.normals[..., 2] > 0.5]) < 0.2
    assert_refused_when_cut(tmp_path / name, MM_RIG)


def test_depth_with_noise_speckle_and_holes(tmp_path):
    random, depth = np.random.default_rng(0), depth_in_mm(2 * SIZE)
    depth = random.normal(depth, 5) * (depth > 0)
    depth[random.random(depth.shape) < 0.03] = 0
    depth[random.random(depth.shape) < 0.005] = 900
    depth[40:46, 70:76] = 0
    surface = read(npy(tmp_path / "depth.npy", depth), MM_RIG).surface
    assert_alike(surface, true_ellipsoid(), within=2, overlap=0.95)
    assert ndimage.label(~surface.mask)[1] == 1


def test_a_small_gap_is_kept_if_the_surface_curves_into_it(tmp_path):
    rows, columns = np.indices((SIZE, SIZE)) - 31.5
    radius = np.hypot(rows, columns)
    lean = (radius - 16) / 14
    mask = np.abs(lean) < 1
    ring = np.dstack(
        [lean * columns / radius, -lean * rows / radius, np.sqrt((1 - lean**2) * mask)]
    )
    ring *= mask[..., None]
    holed = ring.copy()
    holed[14:18, 30:34] = 0
    surface = read(npy(tmp_path / "ring.npy", holed)).surface
    np.testing.assert_array_equal(surface.mask, mask)
    np.testing.assert_allclose(surface.normals, ring, atol=0.03)


def test_a_mask_selects_the_object_and_must_fit(tmp_path):
    path = npy(tmp_path / "normals.npy", true_ellipsoid().normals)
    mask = true_ellipsoid().mask
    mask[:, :25] = mask[30:32, 40:42] = False
    surface = read(path, mask=png(tmp_path / "mask.png", np.uint8(mask))).surface
    np.testing.assert_array_equal(surface.mask, mask)
    with pytest.raises(InputError, match=r"its mask small\.png"):
        read(path, mask=png(tmp_path / "small.png", np.uint8(mask[1:])))


@pytest.mark.parametrize("size", [42, 400])
def test_a_map_fills_its_own_grid_and_carries_its_landmarks(tmp_path, size):
    depth = np.pad(depth_in_mm(size), ((30, 0), (0, 50)))
    depth[0, -1] = 100
    options = Options("frontal", pixel_size=1000 * PIXEL * SIZE / size)
    centre = ((size - 1) / 2, 30 + (size - 1) / 2)
    shape = read(npy(tmp_path / "depth.npy", depth), options, landmarks=(centre,))
    truth = true_ellipsoid(radii=np.array([0.7, 1, 0.5]) * 30 * PIXEL)
    assert_alike(shape.surface, truth, within=1, overlap=0.93)
    expected = [[31.5, 31.5, shape.surface.height.max()]]
    np.testing.assert_allclose(shape.landmarks, expected, atol=0.05)


def test_a_depth_map_can_be_turned_but_a_normal_map_keeps_its_one_view(tmp_path):
    options = Options("turntable", pixel_size=1000 * PIXEL)
    shape = read(npy(tmp_path / "depth.npy", depth_in_mm()), options)
    turned = render_mesh(shape.mesh, (SIZE, SIZE), turn=20)
    assert turned.normals[turned.mask][:, 0].mean() > 0.1
    assert read(npy(tmp_path / "normals.npy", true_ellipsoid().normals), options).mesh is None


def test_a_reversed_y_axis_is_named_and_then_obeyed(tmp_path):
    truth, down = true_ellipsoid(), replace(RIG, normal_y="down")
    path = png(tmp_path / "down.png", encoded(truth.normals * [1, -1, 1], np.uint8))
    with pytest.raises(InputError, match="normal_y: down"):
        read(path)
    assert_alike(read(path, down).surface, truth, within=0.25)
    with pytest.raises(InputError, match="normal_y: up"):
        read(npy(tmp_path / "up.npy", truth.normals), down)


@pytest.mark.parametrize("noise", [0, 0.01, 0.2])
@pytest.mark.parametrize("size", [12, 18, 64])
def test_a_map_that_could_be_either_way_up_passes(tmp_path, noise, size):
    random, ramp = np.random.default_rng(0), np.linspace(-1, 1, size)
    for across, down in ((0, 0), (1, 0), (0, 1), (1, 1)) * 3:
        slopes = np.dstack(np.broadcast_arrays(across * ramp, down * ramp[:, None], 1.0))
        normals = random.normal(slopes, noise)
        normals /= np.linalg.norm(normals, axis=2, keepdims=True)
        assert read(npy(tmp_path / "normals.npy", normals), FREE).surface.mask.any()


def test_real_normal_maps_pass_and_fail_when_reversed(real_data):
    paths = [*real_data.glob("diligent-shards/scans/*"), *real_data.glob("diligent/*/*/*.mat")]
    assert len(paths) > 120
    for path in paths:
        read(path, FREE)
        with pytest.raises(InputError, match="normal_y"):
            read(path, Options(normal_y="down"))


@pytest.mark.parametrize("style", ["white", "black", "outline", "handle", "grey-edged"])
def test_a_silhouette_is_revolved(tmp_path, style):
    mask = true_ellipsoid(4 * SIZE, ROUND).mask
    handle = np.pad(np.ones((50, 90), bool), ((100, 106), (150, 16)))
    image = {
        "white": mask,
        "black": ~mask,
        "outline": mask & ~ndimage.binary_erosion(mask, iterations=2),
        "handle": mask | handle,
        "grey-edged": mask.reshape(SIZE, 4, SIZE, 4).mean(axis=(1, 3)),
    }[style]
    path = png(tmp_path / "glass.png", np.uint8(255 * image))
    surface = read(path, replace(RIG, material="glass"), kind="silhouette").surface
    truth = true_ellipsoid(radii=ROUND)
    assert_alike(surface, truth, within=1.5)
    assert degrees(replace(surface, normals=surface.back_normals * [-1, -1, 1]), truth).mean() < 1.5


@pytest.mark.parametrize(
    ("values", "options", "kind", "words"),
    [
        (np.array([{"depth": 1}]), RIG, None, "pickled"),
        (np.ones((500, 3)), RIG, None, r"shape \(500, 3\)"),
        (np.zeros((SIZE, SIZE)), RIG, None, "no pixel"),
        (np.zeros((SIZE, SIZE)), RIG, "silhouette", "blank"),
        (depth_in_mm(), FREE, None, "pixel_size"),
        (depth_in_mm(), RIG, "normals", "it is grey"),
        (depth_in_mm()[:40], MM_RIG, None, "photos' frame"),
        (true_ellipsoid().mask, RIG, None, "silhouette"),
        (true_ellipsoid().normals * [1, 1, -1], RIG, None, "away from the camera"),
        (np.random.default_rng(0).random((SIZE, SIZE, 3)), RIG, None, "unit normals"),
    ],
)
def test_an_unusable_map_is_refused_with_its_cause(tmp_path, values, options, kind, words):
    with pytest.raises(InputError, match=words):
        read(npy(tmp_path / "scan.npy", values), options, kind=kind)


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_depth_in_other_units_than_pixel_size_is_refused(tmp_path, factor):
    truth = true_ellipsoid()
    with pytest.raises(InputError, match="`pixel_size` in the same units"):
        read(npy(tmp_path / "depth.npy", (2 - truth.height) * truth.mask * factor))


@pytest.mark.parametrize("normal_y", ["up", "down"])
def test_a_reversed_x_is_named(tmp_path, normal_y):
    path = npy(tmp_path / "normals.npy", true_ellipsoid().normals * [-1, 1, 1])
    with pytest.raises(InputError, match="x axis is reversed"):
        read(path, replace(RIG, normal_y=normal_y))


def test_a_hollow_is_not_taken_for_a_reversed_x(tmp_path):
    hollow = true_ellipsoid().normals * [-1, -1, 1]
    found = read(npy(tmp_path / "normals.npy", hollow)).surface
    np.testing.assert_allclose(found.normals, hollow, atol=2e-3)


def test_normals_in_bgr_order_are_refused(tmp_path):
    path = png(tmp_path / "normals.png", encoded(true_ellipsoid().normals[..., ::-1], np.uint8))
    with pytest.raises(InputError, match="channel order"):
        read(path)
