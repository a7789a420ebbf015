"""One results folder lives through every kind of change. Each is judged by what really ran."""

import os
import random
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from running import outcome, read_rows, snapshot, specrec, work_since, write_rows

import specrec as package
from specrec.demo.sketch import generate

pytestmark = pytest.mark.xdist_group("reruns")

EVALUATION = {"evaluate_dataset": 1}
# Without the report, whose own test covers it, a run takes half as long.
TABLES_ONLY = ("--", "--until", "write_tables", "write_gallery")


class Study:
    def __init__(self, home):
        self.home, self.dataset, self.out = home, home / "pots", home / "out"
        self.methods, self.settings, self.env = "correlation", "", {}
        generate(self.dataset, objects=4, photos=13, size=32)
        self.run(*TABLES_ONLY)
        self.batches = len(list((self.out / "pots/photos").glob("*.h5")))
        self.blocks = len(list((self.out / "pots/shapes").glob("*.h5")))

    def run(self, *more, out=None):
        config = self.home / "config.yaml"
        config.write_text(f"batch_size: 10\nblock_size: 3\n{self.settings}")
        words = ["--out", out or self.out, "--methods", self.methods, "--config", config]
        return specrec("run", self.dataset, *words, *more, env=self.env)

    def rerun(self):
        before = snapshot(self.out, "*.h5")
        self.run(*TABLES_ONLY)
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


def test_a_photo_replaced_by_an_older_file_redoes_its_batch(study):
    path = study.dataset / study.query()["photo"]
    Image.open(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(path)
    os.utime(path, (1e9, 1e9))
    assert study.rerun() == study.one_batch()


def test_a_removed_photo_redoes_its_batch(study):
    gone = study.query()
    rows = read_rows(study.dataset / "photos.csv")
    write_rows(study.dataset / "photos.csv", [row for row in rows if row != gone])
    assert study.rerun() == study.one_batch()
    assert gone["photo"] not in (study.out / "pots/predictions.csv").read_text()


def test_a_rescanned_object_redoes_its_block_and_the_merging(study):
    generate(study.home / "other", objects=1, photos=2, size=32, seed=5)
    scan = read_rows(study.dataset / "objects.csv")[0]["scan"]
    shutil.copyfile(next((study.home / "other/scans").iterdir()), study.dataset / scan)
    assert study.rerun() == {
        "render_scans": 1,
        "enrol_objects": 1,
        "prepare_models correlation": 1,
        "score_tile correlation": study.batches,
        "rank_batch correlation": study.batches,
        **EVALUATION,
    }


def test_a_deleted_part_of_the_gallery_is_made_again(study):
    models = sorted((study.out / "pots/methods/correlation/models").iterdir())
    models[0].unlink()
    assert study.rerun()["prepare_models correlation"] == 1
    assert all(path.exists() for path in models)


def one_method(study, name):
    return {
        f"prepare_models {name}": study.blocks,
        f"score_tile {name}": study.blocks * study.batches,
        f"rank_batch {name}": study.batches,
    } | EVALUATION


def test_a_new_method_or_setting_redoes_that_method(study):
    study.methods = "correlation,harmonic_lin"
    assert study.rerun() == one_method(study, "harmonic_lin")
    study.settings = "order: 3"
    assert study.rerun() == one_method(study, "harmonic_lin")


def test_a_code_change_redoes_the_stages_that_use_it(study):
    source, copy = Path(package.__file__).parent, study.home / "edited"
    shutil.copytree(source, copy / "specrec", ignore=shutil.ignore_patterns("data"))
    shutil.copytree(source.parent / "workflow", copy / "workflow")
    with (copy / "specrec/papers/osadchy2003/correlation.py").open("a") as file:
        file.write("EDITED = True\n")
    study.env = {"PYTHONPATH": str(copy)}
    assert study.rerun() == one_method(study, "correlation")


def test_the_results_equal_a_clean_run_and_only_our_files_are_pruned(study):
    study.methods = "correlation"
    unnamed = snapshot(study.out / "pots/methods/harmonic_lin")
    notes = study.out / "pots/photos/notes.h5"
    notes.write_text("mine")
    study.run()
    assert snapshot(study.out / "pots/methods/harmonic_lin") == unnamed
    assert notes.read_text() == "mine"
    notes.unlink()

    study.run(out=study.home / "clean")
    reused = {p: v for p, v in outcome(study.out).items() if "harmonic_lin" not in p.parts}
    assert reused == outcome(study.home / "clean")
    for path in (study.out / "pots/methods/correlation/scores").iterdir():
        twin = study.home / "clean" / path.relative_to(study.out)
        with h5py.File(path) as ours, h5py.File(twin) as clean:
            np.testing.assert_array_equal(*(f["protocol=side/scores"] for f in (ours, clean)))
