"""What a run takes on, and what it says of the rest."""

import json
import re

import pytest
import trimesh
from PIL import Image

from specrec.cli import main
from specrec.config import parse_config
from specrec.errors import InputError
from specrec.planning.targets import plan_all


def write_bop(folder, photos=1):
    (folder / "models").mkdir(parents=True)
    trimesh.creation.icosphere(2).export(folder / "models/obj_000001.ply")
    (rgb := folder / "test/000001/rgb").mkdir(parents=True)
    for image in range(photos):
        Image.new("L", (32, 32), image).save(rgb / f"{image:06}.png")
    cameras = {image: {"cam_K": [40, 0, 16, 0, 40, 16, 0, 0, 1]} for image in range(photos)}
    (rgb.parent / "scene_camera.json").write_text(json.dumps(cameras))
    return folder


def plan(home, *datasets, tell=print, **more):
    values = {"datasets": datasets, "results": home / "out", "segmenter": "none"}
    return plan_all(parse_config(values | more), tell)[0]


def test_results_to_compare_go_to_the_dataset_that_their_name_gives(tmp_path):
    files = [tmp_path / name for name in ("net_lm-test.csv", "net_lmo-test.csv", "poses.csv")]
    for path in files:
        path.touch()
    datasets = (write_bop(tmp_path / name) for name in ("lm", "lmo"))
    scored = [
        job.sources["others"]
        for each in plan(tmp_path, *datasets, compare=files)
        for job in each.jobs
        if job.rule == "evaluate_dataset"
    ]
    assert scored == [files[::2], files[1:]]


def test_results_that_cannot_be_compared_are_refused_before_any_work(tmp_path):
    rival, folder = tmp_path / "net_lm-test.csv", write_bop(tmp_path / "lm")
    with pytest.raises(InputError, match="not a file"):
        plan(tmp_path, folder, compare=[rival])
    rival.touch()
    (folder / "models").rename(folder / "scans")
    with pytest.raises(InputError, match="BOP's layout"):
        plan(tmp_path, folder, compare=[rival])


def test_only_ones_own_method_is_told_how_to_do_without_references(tmp_path):
    said, own = [], "specrec.papers.osadchy2003.gradient:Gradient"
    methods = ["relight", "correlation", "subspace9", own]
    plan(tmp_path, write_bop(tmp_path / "lm"), tell=said.append, methods=methods)
    built_in, theirs = said
    assert "correlation, subspace9 (not every object has a reference photo)" in built_in
    assert own in theirs and 'needs = "nothing"' in theirs


def test_the_forecast_counts_the_segmenter(tmp_path, capsys):
    def minutes(*words):
        main(["check", str(tmp_path / "lm"), *map(str, words)])
        return int(re.search(r"roughly (\d+) min", capsys.readouterr().out)[1])

    write_bop(tmp_path / "lm", photos=20)
    (tmp_path / "config.yaml").write_text("segmenter: none")
    assert minutes() > minutes("--config", tmp_path / "config.yaml")
