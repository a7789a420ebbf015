"""A folder in the BOP benchmark's layout, and finding every object in a photo."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from running import numbers, read_rows, specrec, write_rows
from staged import Placed, lump, photograph, save_scan

from specrec import Gallery
from specrec.cli import main

pytestmark = pytest.mark.xdist_group("bop")

SIZE, CAMERA = (240, 320), (400, 410, 163, 117)
MODELS = {1: lump(1, size=40), 5: lump(2, size=55), 12: lump(4, size=30)}
SCENES = {
    3: [(1, (1, 2, 0), (-0.8, 0, 3.9)), (5, (0, 1, 2), (0.8, 0.1, 3.9))],
    7: [(12, (0.3, -1, 0.5), (-0.75, 0.2, 3.8)), (12, (2, 0.5, 0.4), (0.8, -0.2, 4.0))],
}
TRUTH = {
    image: [(number, Placed(MODELS[number], *view)) for number, *view in things]
    for image, things in SCENES.items()
}
PHOTO = "toys/test/000002/rgb/{:06}.png"
RESULTS = "out/toys/bop/relight_toys-test.csv"


def write_dataset(home):
    for number, mesh in MODELS.items():
        save_scan(home / f"toys/models/obj_{number:06}.ply", mesh)
    scene, (fx, fy, cx, cy) = home / "toys/test/000002", CAMERA
    (scene / "rgb").mkdir(parents=True)
    poses = {}
    for image, things in TRUTH.items():
        photograph([each for _, each in things], CAMERA, SIZE).save(home / PHOTO.format(image))
        poses[image] = [
            {"obj_id": number, "cam_R_m2c": [*each.R.flat], "cam_t_m2c": [*each.t]}
            for number, each in things
        ]
    cameras = {image: {"cam_K": [fx, 0, cx, 0, fy, cy, 0, 0, 1]} for image in TRUTH}
    sights = {image: [{"visib_fract": 1.0}] * 2 for image in TRUTH}
    for name, content in (("camera", cameras), ("gt", poses), ("gt_info", sights)):
        (scene / f"scene_{name}.json").write_text(json.dumps(content))


def write_rival(path):
    """Exact in one photo, and silent in the other."""
    rows = [
        {"scene_id": 2, "im_id": 3, "obj_id": number, "score": 1}
        | {"R": " ".join(map(str, each.R.flat)), "t": " ".join(map(str, each.t)), "time": -1}
        for number, each in TRUTH[3]
    ]
    write_rows(path, rows)


def run(home, *more, status=0):
    words = ["--out", "out", "--methods", "relight", "--config", "config.yaml"]
    words += ["--compare", "rival_toys-test.csv"]
    return specrec("run", "toys", *words, *more, cwd=home, status=status)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("bop")
    write_dataset(home)
    write_rival(home / "rival_toys-test.csv")
    (home / "config.yaml").write_text("segmenter: none")
    run(home)
    return home


def assert_all_found(image, found):
    """`found` has each object's number, R and t."""
    assert len(found) == len(TRUTH[image])
    for number, truth in TRUTH[image]:
        assert min(truth.error(R, t) for name, R, t in found if int(name) == number) < 0.1


@pytest.mark.parametrize("image", TRUTH)
def test_both_files_list_every_object_at_its_pose(home, image):
    results = [row for row in read_rows(home / RESULTS) if row["im_id"] == str(image)]
    assert [*results[0]] == ["scene_id", "im_id", "obj_id", "score", "R", "t", "time"]
    assert {row["scene_id"] for row in results} == {"2"}
    assert_all_found(image, [(r["obj_id"], numbers(r, "R"), numbers(r, "t")) for r in results])
    rows = read_rows(home / "out/toys/detections.csv")
    rows = [row for row in rows if f"toys/{row['photo']}" == PHOTO.format(image)]
    assert_all_found(image, [(r["predicted"], numbers(r, "R"), numbers(r, "t")) for r in rows])
    confidences = [float(row["confidence"]) for row in rows]
    assert [float(row["score"]) for row in results] == pytest.approx(confidences, abs=1e-3)


def test_our_poses_and_another_systems_are_scored_in_one_table(home):
    rates = {row["method"]: row for row in read_rows(home / "out/recognition_rates.csv")}
    columns = ("ar_mssd", "ar_mspd", "detection_recall", "detection_precision")
    assert numbers(rates["rival_toys-test"], *columns).tolist() == [0.5, 0.5, 0.5, 1]
    assert numbers(rates["relight"], *columns).min() > 0.85
    titles = (home / "out/recognition_rates.md").read_text().splitlines()[0]
    assert "AR MSSD" in titles and "queries" not in titles, "no photo has a single label"


def test_check_says_that_the_truth_was_found(home, capsys):
    assert main(["check", str(home / "toys")]) == 0
    said = capsys.readouterr().out
    assert "2 (2 with true poses)" in said and "every object in a photo" in said


def test_find_gives_each_object_with_its_mask(home):
    found = Gallery(home / "out/toys").find(home / PHOTO.format(3), camera=CAMERA)
    assert_all_found(3, [(each.predicted, each.R, each.t) for each in found])
    assert found[0].confidence >= found[1].confidence
    for each in found:
        truth = dict(TRUTH[3])[int(each.predicted)]
        mask, true = each.evidence.mask, truth.render(CAMERA, SIZE).coverage > 0.5
        assert (mask & true).sum() > 0.9 * (mask | true).sum()
        assert each.box == pytest.approx(truth.box(CAMERA), abs=3)


def test_identify_all_lists_and_draws_them(home, tmp_path, capsys):
    Image.new("RGB", (64, 48), "grey").save(tmp_path / "blank.png")
    words = ["identify", home / PHOTO.format(7), tmp_path / "blank.png", "--all", "--json"]
    words += ["--gallery", home / "out/toys", "--camera", ",".join(map(str, CAMERA))]
    assert main([*map(str, words), "--pictures", str(tmp_path)]) == 0
    scene, blank = json.loads(capsys.readouterr().out)
    assert_all_found(7, [(each["predicted"], each["R"], each["t"]) for each in scene["detections"]])
    assert np.ptp(np.asarray(Image.open(scene["picture"]))) > 100
    assert (blank["detections"], blank["verdict"]) == ([], "unknown")
    assert main([*map(str, words), "--box", "1,1,20,20"]) == 2
    assert "Leave out --box" in capsys.readouterr().err


def test_a_malformed_file_to_compare_is_named(home, tmp_path):
    copy = shutil.copytree(home, tmp_path / "home")
    (copy / "rival_toys-test.csv").write_text("2,3,1,0.5")
    assert "rival_toys-test.csv, line 1" in run(copy, status=1).stderr


def test_a_file_to_compare_that_is_of_other_scenes_is_warned_of(home, tmp_path):
    assert "rival" not in (home / "out/toys/problems.csv").read_text()
    copy = shutil.copytree(home, tmp_path / "home")
    (copy / "rival_toys-test.csv").write_text("48,3,1,0.5,1 0 0 0 1 0 0 0 1,0 0 500,-1")
    said = run(copy, "--", "--until", "write_tables").stdout
    assert "rival_toys-test.csv: it has no estimate" in said


def test_deleting_the_truth_changes_no_estimate(home, tmp_path):
    copy = shutil.copytree(home, tmp_path / "home")
    for path in copy.glob("toys/test/*/scene_gt*.json"):
        path.unlink()
    for made in ("photos", "regions", "poses", "methods", "bop"):
        shutil.rmtree(copy / "out/toys" / made)
    run(copy, "--", "--until", "write_tables")
    assert (copy / RESULTS).read_text() == (home / RESULTS).read_text()
    assert not any(row.get("ar_mssd") for row in read_rows(copy / "out/recognition_rates.csv"))
