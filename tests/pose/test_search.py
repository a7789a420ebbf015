from dataclasses import replace

import cv2
import numpy as np
import pytest
from running import known_fault

from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.pose.aligner import Aligner, enrol_shape
from specrec.pose.projection import project
from specrec.pose.settings import AlignmentSettings
from specrec.recognition.proposals import Proposer
from specrec.scene import Picture, Shape, Surface


def align(shapes, picture, registration="frontal", *, atlases=None, **settings):
    """Poses by each shape's place in the list."""
    if registration != "landmarks":
        picture = replace(picture, landmarks=np.zeros((0, 2)))
    if registration in ("frontal", "landmarks"):
        shapes = [replace(shape, mesh=None) for shape in shapes]
    atlases = atlases and dict(enumerate(atlases))
    aligner = Aligner(dict(enumerate(shapes)), atlases, registration, AlignmentSettings(**settings))
    return aligner.align(picture, Proposer(registration, "none").propose(picture).regions)


def cloth(size):
    folds = np.random.default_rng(1).uniform(0.5, 1.5, (3, 12)).astype("f4")
    return cv2.resize(folds, size[::-1], interpolation=cv2.INTER_CUBIC)[..., None] * [
        0.1,
        0.1,
        0.14,
    ]


def bare(radiance):
    clicks = np.array([[0.0, 0], [1, 0], [0, 1]]) * (np.array(radiance.shape[1::-1]) - 0.6)
    clipped = np.zeros(radiance.shape[:2], bool)
    return Picture(radiance.astype("f4"), clipped, None, np.full(3, np.nan), clicks)


@pytest.fixture(scope="module")
def atlases(vases):
    return [enrol_shape(shape, "turntable") for shape in vases[:3]]


@pytest.mark.parametrize("is_glass", [True, False])
def test_landmarks_alone_give_every_shape_the_planted_similarity(vases, shoot, is_glass):
    if is_glass:
        vases = [
            replace(v, surface=replace(v.surface, back_normals=v.surface.normals)) for v in vases
        ]
    shot = shoot(scale=1.2, roll=140, shift=(7, -3))
    poses = align(vases, shot.picture(), "landmarks", shortlist=2, refine=is_glass)
    assert list(poses) == list(range(len(vases)))
    assert shot.error(poses[0]) < 1e-6


def test_refinement_mends_careless_clicks(vases, shoot):
    shot = shoot(scale=1.1, roll=-20)
    picture = shot.picture()
    picture = replace(picture, landmarks=picture.landmarks + np.array([[2, 1], [1, -1], [2, 1.5]]))
    assert shot.error(align(vases[:1], picture, "landmarks", refine=False)[0]) > 1.5
    assert shot.error(align(vases[:1], picture, "landmarks")[0]) < 0.3


@pytest.mark.parametrize(
    "view",
    [
        {"shift": (20, 9), "roll": 8},
        {"scale": 1.25, "roll": 177},
        {"scale": 0.5, "shift": (-35, 22), "roll": -75},
        {"scale": 2.0, "size": (250, 190), "roll": 33},
    ],
)
def test_frontal_recovers_a_planted_similarity(vases, shoot, view):
    shot = shoot(**view)
    assert shot.error(align(vases[:1], shot.picture())[0]) < 0.3 * max(1, shot.scale)


@pytest.mark.parametrize(
    "scene",
    [
        {"backdrop": 0.9},
        {"backdrop": cloth((120, 140))},
        {"backdrop": np.random.default_rng(2).random((120, 140, 3)) / 2, "masked": True},
    ],
    ids=["white", "cloth", "masked clutter"],
)
def test_frontal_finds_the_object_before_a_backdrop(vases, shoot, scene):
    shot = shoot(shift=(-9, 4), roll=25)
    assert shot.error(align(vases[:1], shot.picture(**scene))[0]) < 0.6


@pytest.mark.parametrize("slack", [2, 10, 200])
def test_a_loose_mask_is_not_taken_for_the_outline(vases, shoot, slack):
    shot = shoot(shift=(-9, 4), roll=25)
    picture = shot.picture(masked=True)
    loose = cv2.dilate(picture.mask.astype("u1"), np.ones((2 * slack + 1,) * 2)) > 0
    assert shot.error(align(vases[:1], replace(picture, mask=loose))[0]) < 0.6


def test_frontal_finds_an_object_whose_shadow_side_is_invisible(vases, shoot):
    shot = shoot(shift=(-9, 4), roll=25)
    picture = shot.picture(backdrop=0.0, light=(1, 0.1, 0.1), ambient=0.0)
    # With half an outline, a small turn and a shift are hard to tell apart.
    assert shot.error(align(vases[:1], picture)[0]) < 1.5


@pytest.mark.parametrize("offset", [5, 45])
def test_a_cast_shadow_is_not_taken_for_the_object(vases, shoot, offset):
    shot = shoot(shift=(22, 0))
    shadow = shoot(shift=(22 - offset, -3)).picture(masked=True).mask
    picture = shot.picture(backdrop=cloth(shot.size) * np.where(shadow, 0.05, 1)[..., None])
    assert shot.error(align(vases[:1], picture)[0]) < 0.4


def test_an_albedo_image_aligns_by_its_outline(vases, shoot):
    shot = shoot(roll=10, scale=1.1)
    picture = shot.picture(light=(0, 1e-3, -1), ambient=1.0, backdrop=0.0)
    assert shot.error(align(vases[:1], picture)[0]) < 0.4


def test_perspective_is_absorbed(vases, shoot):
    shot = shoot(scale=1.2, shift=(22, 0), distance=350.0)
    pose = align(vases[:1], shot.picture())[0]
    assert pose.camera[2, 2] == pytest.approx(-shot.scale / shot.distance, rel=0.5)
    assert shot.error(pose) < 0.8


@pytest.mark.parametrize(
    ("turn", "tilt", "roll"),
    [(37, 0, 5), (218, 19, -8), (353, 8, 100)],
)
def test_turntable_recovers_turn_and_tilt(vases, atlases, shoot, turn, tilt, roll):
    shot = shoot(turn=turn, tilt=tilt, roll=roll, scale=1.15, shift=(6, -2), distance=300.0)
    poses = align(vases[:3], shot.picture(), "turntable", atlases=atlases, shortlist=1)
    assert list(poses) == [0]
    assert poses[0].turn == pytest.approx(turn, abs=4)  # only faint lumps show it
    assert poses[0].tilt == pytest.approx(tilt, abs=1.5)
    assert shot.error(poses[0]) < 2


@pytest.mark.parametrize("registration", ["landmarks", "frontal"])
def test_the_shortlist_picks_the_true_look_alike_and_rivals_move_no_pose(
    vases, shoot, registration
):
    picture = shoot(roll=12).picture()
    together = align(vases[::-1], picture, registration, shortlist=2)
    assert len(together) == 2
    assert min(together, key=lambda index: together[index].cost) == len(vases) - 1
    for index, pose in together.items():
        alone = align([vases[::-1][index]], picture, registration)[0]
        # With landmarks, the window on the photo is cut round whichever object they fit best.
        pixels = 0.05 if registration == "landmarks" else 0.01
        np.testing.assert_allclose(pose.camera, alone.camera, atol=pixels)


EMPTY = {
    "black": np.zeros((60, 80, 3)),
    "white": np.ones((60, 80, 3)),
    "noise": np.random.default_rng(3).random((100, 100, 3)),
    "cloth": cloth((120, 140)),
    "one pixel": np.ones((1, 1, 3)),
    "sliver": np.random.default_rng(4).random((2, 200, 3)),
}


FOLDS = pytest.param("cloth", marks=known_fault("its folds are taken for an outline"))


@pytest.mark.parametrize("name", [*(name for name in EMPTY if name != "cloth"), FOLDS])
def test_an_empty_photo_aligns_only_by_its_landmarks(vases, atlases, name):
    picture = bare(EMPTY[name])
    assert align(vases[:2], picture) == {}
    assert align(vases[:2], picture, "turntable", atlases=atlases[:2]) == {}
    pose = align(vases[:1], picture, "landmarks")[0]
    assert np.isfinite(pose.camera).all()
    assert np.isfinite(pose.cost)


def test_a_gallery_of_normal_maps_alone_serves_under_auto(vases, shoot):
    shot = shoot(roll=100, scale=1.1, distance=900.0)
    poses = align([replace(vase, mesh=None) for vase in vases[:3]], shot.picture(), "auto")
    assert next(iter(poses)) == 0 and poses[0].is_front
    assert shot.error(poses[0]) < 1


def test_a_scan_one_pixel_wide_harms_no_other(vases, shoot):
    mask = np.zeros((96, 96), bool)
    mask[3:93, 48] = True
    wire = Surface(mask[..., None] * np.float32([0, 0, 1]), mask, np.zeros(mask.shape, "f4"))
    poses = align([Shape(wire, np.zeros((0, 3))), vases[0]], shoot().picture())
    assert poses[1].cost < poses[0].cost < np.inf


@pytest.mark.parametrize("bad", [{"shortlist": 0}, {"shortlist": 2.5}, {"refine": "no"}])
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        AlignmentSettings(**bad)


def test_frontal_agrees_with_the_withheld_landmarks_of_real_photos(real_data):
    dataset = load_dataset(real_data / "diligent-scans")
    rows = dataset.objects[:3]
    shapes = [read_shape(row.scan, dataset.options, resolution=128) for row in rows]
    errors = []
    for index, row in enumerate(rows):
        for photo in (photo for photo in dataset.photos if photo.label == row.name):
            picture = read_picture(photo.file, dataset.options, resolution=128)
            pose = align(shapes, picture, shortlist=1)[index]
            gaps = project(pose.camera, shapes[index].landmarks) - picture.landmarks
            errors.append(np.linalg.norm(gaps, axis=1).mean())
    assert np.median(errors) < 1.5
