"""Boxes, cameras and true poses in photos.csv."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from specrec.dataset.copies import find_copies
from specrec.dataset.model import Instance, ModelInfo
from specrec.errors import InputError
from specrec.files.hints import checked_box
from specrec.files.records import Options, PhotoFile, ScanFile, restore

HEADER = "photo,object,box_x,box_y,box_width,box_height,fx,fy,cx,cy,mask,reference\n"
JUG = "photos/1.png,jug,10,20,30,40,500,501.5,320,240\n"
VASE = "photos/1.png,vase,-5,20,30.5,40\n"
MASKED = "photos/1.png,vase,,,,,,,,,photos/2.png\n"
POSED = "photo,object,true_R,true_t\nphotos/1.png,jug,"
QUARTER_TURN = (0, -1, 0, 1, 0, 0, 0, 0, 1)


def test_rows_of_one_photo_are_queries_of_their_own(load):
    dataset = load(photos=HEADER + JUG + VASE + MASKED, yaml="references: none")
    assert dataset.problems == ()
    assert {row.photo for row in dataset.photos} == {"photos/1.png"}
    assert len({row.name for row in dataset.photos}) == 3
    assert {(row.file.box, row.file.camera) for row in dataset.photos} == {
        ((10, 20, 30, 40), (500, 501.5, 320, 240)),
        ((-5, 20, 30.5, 40), None),
        (None, None),
    }


def test_a_querys_name_depends_on_its_row_alone(load):
    together = load(photos=HEADER + VASE + MASKED + JUG, yaml="references: none").photos
    alone = [load(photos=HEADER + row).photos[0] for row in (JUG, VASE, MASKED)]
    assert set(together) == set(alone)


def test_rows_of_one_photo_are_not_copies_but_another_file_is(load):
    dataset = load(photos=HEADER + JUG + VASE + "photos/3.png,jug,1,1,9,9\nphotos/3.png,jug")
    digests = {row.file.path: row.photo for row in dataset.photos}
    assert find_copies(dataset, digests) == []
    assert [each.file for each in find_copies(dataset, dict.fromkeys(digests, "same"))] == [
        "photos/3.png"
    ]


def test_the_same_box_twice_is_an_error(fault):
    assert "also in row 2" in fault(photos=HEADER + JUG + JUG.replace("10,", "10.0,"))


def test_landmarks_cannot_serve_two_rows_of_one_photo(load):
    problems = load(photos=HEADER + JUG + VASE, yaml="registration: landmarks").problems
    assert any("its landmarks can mark only one object" in each.problem for each in problems)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1,2,30,", "the box lacks box_height"),
        ("1,2,wide,4", "box_width is 'wide', not a number"),
        ("0.1,0.2,0.5,0.5", "not as fractions"),
        ("1,2,-30,40", "the box is -30 x 40"),
        ("-50,2,30,40", "outside the photo"),
        (",,,,500,,,", "the camera lacks fy, cx, cy"),
        (",,,,26,26,2016,1512", "not in millimetres"),
        (",,,,0,0,0,0", "focal length is 0"),
        (",,,,1e300,1e300,0,0", "no camera has"),
        (",,,,500,500,-1e6,0", "no camera has"),
        (",,,,600,240,600,320", "check the order"),
    ],
)
def test_a_bad_box_or_camera_costs_only_its_row(load, cells, message):
    dataset = load(photos=f"{HEADER}{JUG}photos/1.png,vase,{cells}\n")
    (problem,) = dataset.problems
    assert (problem.file, problem.severity, dataset.refused) == ("photos/1.png", "skip", (problem,))
    assert message in str(problem)
    assert "photos.csv, row 3" in problem.problem
    assert [row.label for row in dataset.photos] == ["jug"]


def test_a_bad_box_on_a_reference_stops_the_run(fault):
    assert "the box lacks" in fault(photos=HEADER + "photos/1.png,jug,1,,,,,,,,,frontal")


def test_a_box_must_overlap_a_photo_of_known_size():
    assert checked_box([630, 470, 50, 50], (480, 640)) == (630, 470, 50, 50)
    with pytest.raises(InputError, match="outside the photo of 640 x 480"):
        checked_box([10, 480, 50, 50], (480, 640))


@pytest.mark.parametrize(
    "cells",
    [
        "0 -1 0 1 0 0 0 0 1,1.5 -2 300",
        '"[[0, -1, 0], [1, 0, 0], [0, 0, 1]]","[1.5,-2,3e2]"',
        '"[0,-1,0,1,0,0,0,0,1]","(1.5, -2, 300)"',
        '[0 -1 0; 1 0 0; 0 0 1],"1,5 -2 300"',
    ],
)
def test_the_true_pose_is_on_the_row_and_not_on_its_file(load, folder, cells):
    (row,) = load(photos=POSED + cells).photos
    assert row.truth == (Instance("jug", QUARTER_TURN, (1.5, -2, 300)),)
    assert row.file == PhotoFile(folder / "photos/1.png")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1 0 0 0 1 0 0 0,0 0 1", "true_R has 8 numbers"),
        ("1 0 0 0 1 0 0 0 1,", "true_t has 0 numbers"),
        ("1 0 0 0 1 0 0 0 -1,0 0 1", "not a rotation"),
        ("2 0 0 0 2 0 0 0 2,0 0 1", "not a rotation"),
    ],
)
def test_faults_of_true_poses(fault, cells, message):
    assert message in fault(photos=POSED + cells)


def test_symmetries_beside_the_sheets(load, write, fault):
    axis = {"axis": [0, 0, 1], "offset": [1, 2, 3]}
    write({"models_info.json": json.dumps({"jug": {"symmetries_continuous": [axis]}, "urn": {}})})
    dataset = load()
    assert dataset.models == {"jug": ModelInfo(continuous_symmetries=(((0, 0, 1), (1, 2, 3)),))}
    assert [(each.severity, each.problem) for each in dataset.problems] == [
        ("warning", "there is no object named urn")
    ]
    write({"models_info.json": '{"jug": {"symmetries_discrete": [[1, 0]]}}'})
    assert "at jug/symmetries_discrete/0" in fault()


@pytest.mark.parametrize(
    "record",
    [
        PhotoFile(Path("a.png"), box=(1, 2, 3, 4), camera=(5, 6, 7, 8), targets=(("5", 2),)),
        ScanFile(Path("a.obj"), side_files=(Path("a.mtl"), Path("a.png"))),
        Options(references="none", find="all"),
    ],
)
def test_records_come_back_from_json(record):
    assert restore(type(record), json.loads(json.dumps(asdict(record), default=str))) == record


def test_records_without_the_optional_fields_come_back():
    assert restore(ScanFile, {"path": "a.ply", "mask": None}) == ScanFile(Path("a.ply"))
    assert restore(Options, {"registration": "rig"}) == Options("rig")
