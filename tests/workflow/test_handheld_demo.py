"""Path-traced hand-held photos of glass, pots and metal in one gallery."""

import shutil

import pytest
from running import read_rows, specrec, write_rows

from specrec.demo.datasets import embedded

pytestmark = pytest.mark.xdist_group("handheld")

KINDS = ["flange01a", "glass01a", "pot01a"]


def run(home, objects, photos):
    for sheet, names in (("objects.csv", objects), ("photos.csv", photos)):
        rows = read_rows(embedded("handheld") / sheet)
        write_rows(home / "handheld" / sheet, [row for row in rows if row["object"] in names])
    words = ["--config", "config.yaml", "--", "--until", "evaluate_dataset"]
    specrec("run", "handheld", *words, cwd=home)
    return read_rows(home / "results/handheld/predictions.csv")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("handheld")
    shutil.copytree(embedded("handheld"), home / "handheld")
    (home / "config.yaml").write_text("segmenter: none")
    return home


@pytest.fixture(scope="module")
def answers(home):
    return run(home, KINDS, KINDS)


@pytest.mark.parametrize("name", KINDS)
def test_each_material_is_named_and_posed(answers, name):
    rows = [row for row in answers if row["object"] == name]
    assert [row["predicted"] for row in rows] == [name] * 2
    assert all(row["R"] and row["verdict"] for row in rows)


def test_a_removed_object_is_no_longer_a_candidate(home, answers):
    gone = next(row["runner_up"] for row in answers if row["object"] == "pot01a")
    kept = set(KINDS) - {gone}
    rows = run(home, kept, ["pot01a"])
    assert [{row["predicted"], row["runner_up"]} for row in rows] == [kept] * 2
