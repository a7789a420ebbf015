"""The segmenter is fetched while planning, and only if some picture may need it."""

import pytest

from specrec.config import parse_config
from specrec.planning import targets

MASKED = "photo,object,mask\nphoto.png,,mask.png\n"


@pytest.mark.parametrize(
    ("files", "is_needed"),
    [
        ({}, True),
        ({"dataset.yaml": "registration: frontal"}, False),
        ({"photos.csv": MASKED}, False),
        ({"photos.csv": MASKED, "objects.csv": "object,scan,albedo\njug,jug.ply,jug.png\n"}, True),
    ],
    ids=["photo alone", "frontal", "masked", "albedo alone"],
)
def test_new_weights_change_the_work_only_where_they_serve(tmp_path, monkeypatch, files, is_needed):
    folder, weights = tmp_path / "shelf", tmp_path / "model.safetensors"
    folder.mkdir()
    sheets = {"objects.csv": "object,scan\njug,jug.ply\n", "photos.csv": "photo\nphoto.png\n"}
    named = {name: name for name in ("jug.ply", "jug.png", "photo.png", "mask.png")}
    for name, text in (sheets | named | files).items():
        (folder / name).write_text(text)
    monkeypatch.setattr(targets, "find_weights", lambda name, download: tmp_path)
    config = parse_config({"datasets": [folder], "results": tmp_path / "out"})

    def jobs(content):
        weights.write_text(content)
        (plan,), _ = targets.plan_all(config, print)
        return [job.to_json() for job in plan.jobs]

    assert jobs("one") == jobs("one")
    assert (jobs("one") != jobs("another")) == is_needed
