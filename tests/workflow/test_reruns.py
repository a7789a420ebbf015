"""One results folder lives through every kind of change. Each is judged by what really ran."""

import os
import random
import shutil
from pathlib import Path

import h5py
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image
from running import read_rows, snapshot, specrec, work_since, write_rows

import specrec as package
from specrec.demo.sketch import generate

pytestmark = pytest.mark.xdist_group("reruns")

EVALUATION = {"evaluate_dataset": 1}
# Without the report, whose own test covers it, a run takes half as long.
NO_REPORT = ("--", "--until", "prune_results")
CLONE = Path(package.__file__).parents[1]
MINE = "mine.method:Constant"
USERS_METHOD = """
from dataclasses import dataclass
import numpy as np
from specrec import Explanation, Method, Scores
from .tuning import SCALE

class Constant(Method):
    @dataclass(frozen=True)
    class Settings:
        offset: int = 0

    def prepare(self, item):
        return {"mask": item.surface.mask}

    def score(self, models, photos, *, top):
        return Scores.exact(np.full((len(photos), len(models)), SCALE + self.settings.offset))

    def explain(self, model, photo):
        return Explanation(SCALE + self.settings.offset, model["mask"] * 1.0)
"""


class Study:
    def __init__(self, home, block_size=3):
        self.block_size = block_size
        self.home, self.dataset, self.out = home, home / "pots", home / "out"
        self.methods, self.settings, self.env = "correlation", "", {}
        generate(self.dataset, objects=4, photos=13, size=32)
        self.run(*NO_REPORT)

    @property
    def batches(self):
        return len(list((self.out / "pots/photos").glob("0*.h5")))

    @property
    def blocks(self):
        return len(list((self.out / "pots/shapes").glob("0*.h5")))

    def run(self, *more, out=None):
        config = self.home / "config.yaml"
        config.write_text(f"batch_size: 10\nblock_size: {self.block_size}\n{self.settings}")
        words = ["--out", out or self.out, "--methods", self.methods, "--config", config]
        return specrec("run", self.dataset, *words, *more, env=self.env)

    def rerun(self):
        before = snapshot(self.out, "*.h5")
        self.said = self.run(*NO_REPORT).stderr
        return work_since(before, self.out)

    def query(self):
        return next(row for row in read_rows(self.dataset / "photos.csv") if not row["reference"])

    def one_batch(self):
        return {
            "linearise_photos": 1,
            "score_tile correlation": self.blocks,
            "rank_batch correlation": 1,
        } | EVALUATION


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("reruns"))
    assert study.batches > 1 and study.blocks > 1
    return study


def test_touching_copying_back_and_reordering_redo_nothing(study):
    shutil.move(study.dataset, study.home / "backup")
    shutil.copytree(study.home / "backup", study.dataset, copy_function=shutil.copyfile)
    for sheet in ("photos.csv", "objects.csv"):
        write_rows(study.dataset / sheet, read_rows(study.dataset / sheet)[::-1])
    assert study.rerun() == {}


def test_shuffled_labels_redo_evaluation_and_change_no_score(study):
    before = read_rows(study.out / "pots/predictions.csv")
    rows = read_rows(study.dataset / "photos.csv")
    queries = [row for row in rows if not row["reference"]]
    labels = random.Random(1).sample([row["object"] for row in queries], len(queries))
    for row, label in zip(queries, labels, strict=True):
        row["object"] = label
    write_rows(study.dataset / "photos.csv", rows)

    untouched = snapshot(study.out / "pots")
    planned = study.run("--", "--dry-run").stdout
    assert "rule evaluate_dataset" in planned and "rule write_tables" in planned
    assert "rule score_tile" not in planned
    assert snapshot(study.out / "pots") == untouched

    assert study.rerun() == EVALUATION
    after = read_rows(study.out / "pots/predictions.csv")
    assert [row.pop("object") for row in before] != [row.pop("object") for row in after]
    assert before == after


def test_a_photo_replaced_by_an_older_file_is_the_only_one_read(study):
    path = study.dataset / study.query()["photo"]
    Image.open(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(path)
    os.utime(path, (1e9, 1e9))
    assert study.rerun() == study.one_batch()
    assert "1 of 1 photos" in study.said


def test_a_removed_photo_redoes_only_the_evaluation(study):
    rows = read_rows(study.dataset / "photos.csv")
    gone = [row for row in rows if not row["reference"]][-1]
    write_rows(study.dataset / "photos.csv", [row for row in rows if row != gone])
    assert study.rerun() == EVALUATION
    assert gone["photo"] not in (study.out / "pots/predictions.csv").read_text()


def test_a_rescanned_object_alone_is_enrolled(study):
    generate(study.home / "other", objects=1, photos=2, size=32, seed=5)
    scan = read_rows(study.dataset / "objects.csv")[0]["scan"]
    shutil.copyfile(next((study.home / "other/scans").iterdir()), study.dataset / scan)
    assert study.rerun() == {
        "render_scans": 1,
        "enrol_objects": 1,
        "prepare_models correlation": 1,
        "score_tile correlation": 2 * study.batches,  # its new block, and its old one without it
        "rank_batch correlation": study.batches,
        **EVALUATION,
    }
    with h5py.File(max((study.out / "pots/enrolments").iterdir())) as file:
        assert len(file["objects"]) == 1


def test_what_is_deleted_or_damaged_is_made_again(study):
    folder = study.out / "pots"
    before = (folder / "predictions.csv").read_text()
    max((folder / "methods/correlation/models").iterdir()).unlink()
    os.truncate(max((folder / "photos").iterdir()), 1000)
    for path in (folder / "gallery.json", study.out / ".specrec/digests/pots.json"):
        path.parent.mkdir(exist_ok=True)  # digests are kept only of files that are two seconds old
        path.write_text("")
    with pytest.raises(package.InputError, match=r"gallery\.json is damaged"):
        package.Gallery(folder)

    work = study.rerun()

    assert (work["prepare_models correlation"], work["linearise_photos"]) == (1, 1)
    assert (folder / "predictions.csv").read_text() == before
    assert len(package.Gallery(folder, protocol="side", method="correlation").objects) == 4


def test_an_object_that_only_changes_blocks_is_copied_unless_its_settings_changed(tmp_path):
    study = Study(tmp_path, block_size=4)
    generate(more := tmp_path / "more", objects=3, photos=6, size=32, seed=5)
    folders = ["shapes", "enrolments", "methods/correlation/models"]
    planted = {"shapes": "to_scan", "enrolments": "protocol=side/references/0/picture/light"}

    def arrays(mode="r"):
        for folder in folders:
            for path in (study.out / "pots" / folder).iterdir():
                with h5py.File(path, mode) as file:
                    for index, name in enumerate(file["objects"].asstr()):
                        array = planted.get(folder, "protocol=side/pattern")
                        yield name, file[str(index)][array]

    def rescan(index):
        scan = read_rows(study.dataset / "objects.csv")[index]["scan"]
        shutil.copyfile(sorted((more / "scans").iterdir())[index], study.dataset / scan)

    last = read_rows(study.dataset / "objects.csv")[-1]["object"]
    for name, array in arrays("r+"):
        if name == last:  # beyond what a file's mark covers, so only a copy can have this
            array[...] = 7
    for index in range(3):  # the block is then mostly retired, and is taken in
        rescan(index)
    shutil.copytree(study.out, before := tmp_path / "before")
    study.rerun()
    assert not (study.out / "pots/shapes/0001.h5").exists()
    assert [name for name, array in arrays() if (array[()] == 7).all()] == [last] * 3

    study.out, study.settings = before, "resolution: 24"
    study.rerun()
    assert not any((array[()] == 7).all() for _, array in arrays())


def one_method(study, name):
    return {
        f"prepare_models {name}": study.blocks,
        f"score_tile {name}": study.blocks * study.batches,
        f"rank_batch {name}": study.batches,
    } | EVALUATION


def test_a_users_method_runs_and_an_edit_or_a_setting_redoes_only_it(study):
    home = study.home / "lab"
    (home / "mine").mkdir(parents=True)
    (home / "mine/method.py").write_text(USERS_METHOD)
    (home / "mine/tuning.py").write_text("SCALE = 1")
    (home / "mine-1.dist-info").mkdir()
    (home / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1")
    (home / "mine-1.dist-info/entry_points.txt").write_text(f"[specrec.methods]\nmine = {MINE}")
    study.env = {"PYTHONPATH": os.pathsep.join([str(home), str(CLONE)])}
    study.methods = f"correlation,{MINE}"
    assert study.rerun() == one_method(study, MINE)

    (home / "mine/tuning.py").write_text("SCALE = 100")
    assert study.rerun() == one_method(study, MINE)
    assert "other settings" not in study.said

    study.settings = f"settings: {{'{MINE}': {{offset: 7}}}}"
    assert study.rerun() == one_method(study, MINE)
    assert f"replacing the rankings of {MINE}" in study.said and "offset was 0" in study.said
    table = package.read_predictions(study.out)
    assert set(table.loc[table["method"] == MINE, "score"]) == {107}


def test_a_sweep_of_an_entry_points_method_gives_one_table_and_a_plot(study):
    study.methods, study.settings = "correlation,mine", "settings: {mine: {offset: [1, 2]}}"
    study.run()
    scores = package.read_predictions(study.out).groupby("method")["score"].max()
    assert scores[["mine(offset=1)", "mine(offset=2)"]].tolist() == [101, 102]
    rates = read_rows(study.out / "recognition_rates.csv")
    assert [row["method"] for row in rates] == [*scores.index] * 2
    assert "Rate against each swept setting" in (study.out / "report.html").read_text()
    study.methods, study.settings = "correlation", ""


def test_a_code_change_redoes_its_stages_and_an_open_gallery_goes_on_answering(study):
    opened = package.Gallery(study.out / "pots", protocol="side", method="correlation")
    linked = set((study.out / "pots/gallery").iterdir())
    source, copy = CLONE / "specrec", study.home / "edited"
    shutil.copytree(source, copy / "specrec", ignore=shutil.ignore_patterns("data"))
    shutil.copytree(source.parent / "workflow", copy / "workflow")
    with (copy / "specrec/papers/osadchy2003/correlation.py").open("a") as file:
        file.write("EDITED = True\n")
    study.env = {"PYTHONPATH": str(copy)}
    assert study.rerun() == one_method(study, "correlation")
    assert not all(path.exists() for path in linked)
    assert len(opened.identify(study.dataset / study.query()["photo"]).candidates) == 4


def test_the_results_equal_a_clean_run_and_only_our_files_are_pruned(study):
    unnamed = snapshot(study.out / "pots/methods" / MINE)
    notes = study.out / "pots/photos/notes.h5"
    notes.write_text("mine")
    rows = read_rows(study.dataset / "photos.csv")
    write_rows(study.dataset / "photos.csv", [row for row in rows if row != study.query()])
    batches = study.batches
    study.rerun()
    assert study.batches == batches - 1  # that photo had a batch to itself
    assert set() < snapshot(study.out / "pots/methods" / MINE).items() < unnamed.items()
    assert notes.read_text() == "mine"

    study.run(*NO_REPORT, out=study.home / "clean")
    ours, clean = (package.read_predictions(out) for out in (study.out, study.home / "clean"))
    assert_frame_equal(ours.drop(columns="batch"), clean.drop(columns="batch"), atol=1e-5)
