from dataclasses import replace
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from specrec.dataset.load import load_dataset
from specrec.demo import parts, solids, wares
from specrec.demo.handheld import HandheldRecipe, generate_handheld
from specrec.demo.room import hold_camera
from specrec.errors import InputError
from specrec.evaluation.pose_errors import place, pose_matrix, project, symmetries

pytestmark = pytest.mark.skipif(
    not (find_spec("mitsuba") and find_spec("manifold3d")), reason="needs the 'render' extra"
)

TINY = HandheldRecipe(
    ("parts", "pots", "glasses"), objects=3, photos=3, size=128, samples=4, family_size=1
)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handheld")
    generate_handheld(folder, replace(TINY, given=("box", "mask", "camera")))
    return load_dataset(folder)


def scan_of(dataset, name):
    path = next(row.scan.path for row in dataset.objects if row.name == name)
    return trimesh.load(path, process=False)


@pytest.mark.xdist_group("handheld")
def test_true_poses_put_each_scan_on_its_mask_and_in_its_box(dataset):
    assert (dataset.problems, len(dataset.photos)) == ((), 3)
    assert [row.material for row in dataset.objects] == ["opaque", "glass", "opaque"]
    for row in dataset.photos:
        (truth,) = row.truth
        pose = pose_matrix(truth.rotation, truth.translation)
        pixels = project(pose, scan_of(dataset, row.label).vertices, row.file.camera)
        x, y, width, height = cv2.boundingRect(cv2.imread(str(row.file.mask), 0))
        corners = np.array([(x, y), (x + width, y + height)])
        assert np.array([pixels.min(0), pixels.max(0)]) + 0.5 == pytest.approx(corners, abs=1)
        margins = (np.cumsum(np.reshape(row.file.box, (2, 2)), 0) - corners) * [[-1], [1]]
        assert ((margins >= 0) & (margins <= 0.1 * np.array([width, height]) + 0.5)).all()


@pytest.mark.xdist_group("handheld")
def test_scans_are_closed_and_have_the_symmetries_stated(dataset):
    counts = {}
    for name, info in dataset.models.items():
        scan, turns = scan_of(dataset, name), symmetries(info)
        assert scan.is_watertight
        assert scan.volume > 0
        distances, _ = KDTree(scan.vertices).query(place(turns[:40], scan.vertices[::20]))
        assert distances.max() < 0.02 * scan.scale
        counts[name] = len(turns)
    assert counts == {"flange01a": 3, "pot01a": 1, "glass01a": 315}
    assert len(np.unique(scan_of(dataset, "pot01a").visual.vertex_colors, axis=0)) > 2


@pytest.mark.parametrize("design", parts.DESIGNS.values())
def test_parts_of_a_family_are_single_pieces_that_differ_a_little(design):
    first, second = (design(np.random.default_rng(0), member) for member in (0, 1))
    assert len(first.decompose()) == len(second.decompose()) == 1
    assert 0.002 < ((first - second) + (second - first)).volume() / first.volume() < 0.6


def test_pots_of_a_family_differ_by_fine_relief():
    first, second = wares.family(np.random.default_rng(0), "pots", 1, 2, (40, 48))
    apart, _ = KDTree(first.scan[0]).query(second.scan[0])
    assert 0.003 < np.quantile(apart, 0.9) / 2 < 0.01  # of the height


def test_a_solid_rests_only_where_it_would_not_topple():
    slanted = trimesh.creation.box((1, 1, 1))
    slanted.vertices[:, 0] += 2 * slanted.vertices[:, 1]  # its ends no longer lie under its weight
    rng = np.random.default_rng(0)
    downs = [solids.resting_rotation(rng, (slanted.vertices, slanted.faces))[1] for _ in range(30)]
    assert np.abs(downs)[:, 1].max() < 0.95
    assert len(np.unique(np.round(downs, 2), axis=0)) == 4


def test_the_camera_looks_down_on_the_whole_object():
    rng, points = np.random.default_rng(0), trimesh.creation.icosphere(2).vertices
    for _ in range(30):
        camera = hold_camera(rng, points, 384, 288, (12, 65))
        pixels, position = camera.project(points), np.linalg.inv(camera.pose)[:3, 3]
        assert ((pixels > 0) & (pixels < (384, 288))).all()
        assert 0.34 < np.ptp(pixels, axis=0).max() / 288 < 0.85
        assert 12 <= np.degrees(np.arcsin(position[1] / np.linalg.norm(position))) <= 65


def test_a_family_has_four_members_at_most():
    with pytest.raises(InputError, match="family_size"):
        replace(TINY, family_size=5)
