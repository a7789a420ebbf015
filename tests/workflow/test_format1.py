"""Results of format 1 keep opening. Each archive holds a tiny dataset and what 0.1.0 made of it."""

import json
import shutil
from pathlib import Path

import pytest
from running import read_rows, specrec

from specrec import Gallery
from specrec.cli import main

KINDS = ("rig", "landmarks", "auto", "turntable", "glass")


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_gallery_answers_alone_and_can_be_run_again(kind, tmp_path, capsys):
    archive = Path(__file__).with_name("format1") / f"{kind}.tar.xz"
    shutil.unpack_archive(archive, tmp_path, filter="data")
    dataset, gallery = tmp_path / kind, tmp_path / "results" / kind
    index = json.loads((gallery / "gallery.json").read_text())
    assert index["format_version"] == 1
    (query,) = (row for row in read_rows(dataset / "photos.csv") if not row.get("reference"))
    words = ["identify", shutil.copy(dataset / query["photo"], tmp_path), "--gallery", gallery]
    if kind == "glass":
        words += ["--method", "glass", "--light", ",".join(query[f"light_{x}"] for x in "xyz")]

    def identified():
        assert main([*map(str, words), "--json"]) == 0
        printed = capsys.readouterr()
        return json.loads(printed.out)[0]["predicted"], "Enrolling it again" in printed.err

    away = dataset.rename(tmp_path / "away")
    assert identified() == (query["object"], index["options"]["registration"] != "rig")

    if kind == "glass":
        assert Gallery(gallery).identify(words[1]).verdict  # by relight, which was not stored

    away.rename(dataset)
    (tmp_path / "config.yaml").write_text(f"resolution: {index['resolution']}\nsegmenter: none")
    (method,) = index["methods"]
    options = ["--methods", method, "--config", "config.yaml", "--", "--until", "write_gallery"]
    specrec("run", kind, *options, "write_tables", cwd=tmp_path)
    assert [row["predicted"] for row in read_rows(gallery / "predictions.csv")] == [query["object"]]
    assert identified() == (query["object"], False)
