"""The full check, which reads every file."""

import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image

from specrec.dataset.check import check_dataset, describe


@pytest.fixture
def sound(load, folder):
    load(yaml="registration: rig\npixel_size: 0.1")
    trimesh.creation.icosphere(2).export(folder / "scans/jug.ply")
    trimesh.creation.icosphere(2, radius=0.8).export(folder / "scans/vase.ply")
    for number in (1, 2, 3):
        noise = np.random.default_rng(number).integers(0, 255, (32, 32), np.uint8)
        Image.fromarray(noise).save(folder / f"photos/{number}.png")


def found(folder):
    return [(problem.file, problem.severity) for problem in check_dataset(folder)[1]]


def test_a_sound_dataset_is_described(sound, folder):
    dataset, problems = check_dataset(folder)
    assert problems == []
    text = describe(dataset)
    for fact in ("sheets", "2 (jug, vase)", "default (2 references, 1 query)", "sRGB", "32 x 32"):
        assert fact in text


def test_an_unreadable_reference_stops_the_run_and_a_query_does_not(sound, folder):
    for name in ("photos/2.png", "photos/3.png", "scans/jug.ply"):
        path = folder / name
        path.write_bytes(path.read_bytes()[:400])
    assert found(folder) == [
        ("scans/jug.ply", "error"),
        ("photos/3.png", "error"),
        ("photos/2.png", "skip"),
    ]
    assert all(problem.remedy for problem in check_dataset(folder)[1])


def test_a_missing_file_is_listed_once(sound, folder):
    (folder / "photos/2.png").unlink()
    (folder / "scans/jug.ply").unlink()
    assert found(folder) == [("objects.csv", "error"), ("photos/2.png", "skip")]


def test_a_scan_outside_the_frame(sound, folder):
    trimesh.creation.icosphere(2).apply_translation([50, 0, 0]).export(folder / "scans/jug.ply")
    (problem,) = check_dataset(folder)[1]
    assert (problem.file, problem.severity) == ("scans/jug.ply", "error")
    assert "frame" in problem.problem


def test_copies_are_warnings(sound, folder):
    shutil.copy(folder / "photos/3.png", folder / "photos/2.png")
    shutil.copy(folder / "scans/jug.ply", folder / "scans/vase.ply")
    assert found(folder) == [("photos/2.png", "warning"), ("scans/vase.ply", "warning")]
    assert "copy of the reference photos/3.png" in check_dataset(folder)[1][0].problem
