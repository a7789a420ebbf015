"""BOP's layout."""

import json

import pytest

from specrec.dataset.load import load_dataset
from specrec.dataset.model import BopImage, Instance, ModelInfo

IDENTITY = (1, 0, 0, 0, 1, 0, 0, 0, 1)
SCENE = "test_primesense/000002"


def camera(focal):
    return {"cam_K": [focal, 0, 320, 0, focal + 1, 240, 0, 0, 1], "depth_scale": 0.1}


def pose(number, x):
    return {"obj_id": number, "cam_R_m2c": IDENTITY, "cam_t_m2c": [x, 0, 500]}


def target(image, number, count):
    return {"scene_id": 2, "im_id": image, "obj_id": number, "inst_count": count}


@pytest.fixture
def bop(write, folder):
    """Load a small dataset, with the given JSON files in place of its own."""
    empty = [
        *(f"models_{kind}/obj_{n:06d}.ply" for kind in ("cad", "reconst", "eval") for n in (5, 12)),
        "models_cad/obj_000005.png",
        *(f"{SCENE}/rgb/{name}" for name in ("000003.png", "000004.jpg", "000009.png")),
        f"{SCENE}/depth/000003.png",
        "val/000001/gray/000000.tif",
        "train_pbr/000000/rgb/000000.jpg",
    ]
    sound = {
        "models_cad/models_info.json": {"5": {"diameter": 90}, "12": {"diameter": 70}},
        "models_eval/models_info.json": {"5": {"diameter": 91, "min_x": -3}},
        "test_targets_bop19.json": [target(3, 5, 2), target(3, 12, 1), target(4, 12, 1)],
        f"{SCENE}/scene_camera.json": {"3": camera(500), "4": camera(600)},
        f"{SCENE}/scene_gt.json": {
            "3": [pose(5, 0), pose(5, 1), pose(5, 2), pose(12, 3)],
            "4": [pose(12, 4)],
        },
        f"{SCENE}/scene_gt_info.json": {
            "3": [{"visib_fract": share} for share in (0.9, 0.3, 0.4, 0.05)],
            "4": [{"visib_fract": 1, "bbox_visib": [1, 2, 3, 4]}],
        },
    }
    write(dict.fromkeys(empty, "") | {name: json.dumps(each) for name, each in sound.items()})

    def load(files=()):
        write({name: json.dumps(each) for name, each in dict(files).items()})
        return load_dataset(folder)

    return load


def test_objects_photos_and_what_recognition_may_know(bop, folder):
    dataset = bop()
    assert (dataset.problems, dataset.options.find) == ((), "all")
    assert [(row.name, row.scan.path) for row in dataset.objects] == [
        ("12", folder / "models_cad/obj_000012.ply"),
        ("5", folder / "models_cad/obj_000005.ply"),
    ]
    assert [(row.bop, row.file.camera, row.file.targets) for row in dataset.photos] == [
        (BopImage("test_primesense", 2, 3), (500, 501, 320, 240), (("12", 1), ("5", 2))),
        (BopImage("test_primesense", 2, 4), (600, 601, 320, 240), (("12", 1),)),
        (BopImage("val", 1, 0), None, None),
    ]
    assert not any(row.reference for row in dataset.photos)
    assert dataset.models["5"] == ModelInfo(91, mesh=folder / "models_eval/obj_000005.ply")
    assert dataset.models["12"].diameter == 70


def test_the_most_visible_instances_count(bop, folder):
    crowded, single, unknown = bop().photos
    assert [each.counts for each in crowded.truth] == [True, False, True, True]
    assert single.truth == (Instance("12", IDENTITY, (4, 0, 500), 1, (1, 2, 3, 4)),)
    assert (crowded.label, single.label, unknown.truth) == ("", "12", None)
    (folder / "test_targets_bop19.json").unlink()
    (folder / SCENE / "rgb/000009.png").unlink()
    assert [each.counts for each in bop().photos[0].truth] == [True, True, True, False]


def test_the_truth_changes_nothing_that_recognition_gets(bop, folder):
    def given(dataset):
        photos = [(row.name, row.file, row.reference) for row in dataset.photos]
        return photos, dataset.objects, dataset.options, dataset.protocols, dataset.problems

    before = bop()
    for path in list(folder.rglob("scene_gt*.json")):
        path.unlink()
    after = bop()
    assert given(after) == given(before)
    assert [row.truth for row in after.photos] == [None] * 3


def test_dataset_yaml_applies(bop, write):
    write({"dataset.yaml": "material: glass\nfind: one"})
    dataset = bop()
    assert (dataset.objects[0].material, dataset.options.find) == ("glass", "one")
    assert dataset.options.references == "none"


@pytest.mark.parametrize(
    ("name", "content", "severity", "message"),
    [
        (f"{SCENE}/scene_camera.json", {"3": camera(500)}, "skip", "000004.jpg: the camera has 0"),
        (f"{SCENE}/scene_camera.json", {"3": camera(500), "4": camera(1)}, "skip", "focal length"),
        (f"{SCENE}/scene_gt.json", {"3": [{"obj_id": 5}]}, "error", "at 3/0/cam_R_m2c"),
        (f"{SCENE}/scene_gt_info.json", {"4": []}, "error", "different instances"),
        ("test_targets_bop19.json", [target(3, 5, 1), target(7, 5, 1)], "warning", "lacks 1 of"),
        ("test_targets_bop19.json", [target(3, 6, 1)], "warning", "object 6 has no model"),
        ("test_targets_bop19.json", [target(7, 5, 1)], "error", "none of the benchmark's photos"),
    ],
)
def test_faults(bop, name, content, severity, message):
    (problem,) = bop({name: content}).problems
    assert problem.severity == severity
    assert message in str(problem)


def test_real_lmo(real_data):
    dataset = load_dataset(real_data / "lmo")
    assert (len(dataset.objects), len(dataset.photos), dataset.problems) == (8, 100, ())
    assert sum(each.counts for row in dataset.photos for each in row.truth) == 737
    assert len(dataset.models["10"].discrete_symmetries) == 1


def test_real_boxed_objects(real_data):
    dataset = load_dataset(real_data / "ycb")
    assert (len(dataset.photos), dataset.problems) == (22, ())
    assert len({row.photo for row in dataset.photos}) == 5
    assert all(row.truth and row.file.box and row.file.camera for row in dataset.photos)
