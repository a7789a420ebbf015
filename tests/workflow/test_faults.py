"""Crashes, full disks and bad files, through the real workflow."""

import os
import resource
import shutil
import signal
import subprocess
import time

import pytest
from PIL import Image
from running import COMMAND, outcome, read_rows, snapshot, specrec, write_rows

from specrec import Gallery
from specrec.demo.sketch import generate

pytestmark = pytest.mark.xdist_group("faults")


def words(dataset, out):
    return ["run", str(dataset), "--out", str(out), "--methods", "correlation"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("faults")
    generate(home / "pots", objects=3, photos=9, size=64)
    before = snapshot(home / "pots")
    specrec(*words(home / "pots", home / "out"))
    assert snapshot(home / "pots") == before
    return home


@pytest.fixture
def home(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "home")


def test_a_run_carries_on_after_a_full_disk_and_a_kill(finished, tmp_path):
    command = words(finished / "pots", tmp_path)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "carry on" in specrec(*command, status=1, preexec_fn=fill_disk).stderr

    with subprocess.Popen([*COMMAND, *command, "--cores", "1"], start_new_session=True) as first:
        while not list(tmp_path.glob("pots/enrolments/*.h5")):
            assert first.poll() is None
            time.sleep(0.02)
        os.killpg(first.pid, signal.SIGSTOP)
        try:
            assert "Another run" in specrec(*command, status=2).stderr
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    done_before = snapshot(tmp_path, "*.h5")
    assert not (tmp_path / "recognition_rates.csv").exists()

    specrec(*command)
    assert done_before.items() <= snapshot(tmp_path, "*.h5").items()
    assert outcome(tmp_path) == outcome(finished / "out")


def test_unreadable_queries_cost_only_themselves(home):
    rows = read_rows(home / "pots/photos.csv")
    cut, missing, black = [row["photo"] for row in rows if not row["reference"]]
    Image.new("RGB", (64, 64)).save(home / "pots" / black)
    (home / "pots" / cut).write_bytes((home / "pots" / cut).read_bytes()[:200])
    (home / "pots" / missing).unlink()
    whole = read_rows(home / "out/pots/predictions.csv")

    done = specrec(*words(home / "pots", home / "out"), status=1)

    assert cut in done.stdout and missing in done.stdout
    problems = {row["file"]: row["problem"] for row in read_rows(home / "out/pots/problems.csv")}
    assert problems.keys() == {cut, missing, black} and "blank" in problems[black]
    rates = read_rows(home / "out/recognition_rates.csv")
    assert [(row["queries"], row["skipped"]) for row in rates] == [("4", "2")] * 2
    expected = [(r["photo"], r["predicted"]) for r in whole if r["photo"] not in problems]
    found = read_rows(home / "out/pots/predictions.csv")
    assert [(row["photo"], row["predicted"]) for row in found if row["photo"] != black] == expected


@pytest.mark.parametrize(("sheet", "column"), [("objects", "scan"), ("photos", "photo")])
def test_a_truncated_scan_or_reference_stops_the_run(home, sheet, column):
    rows = read_rows(home / f"pots/{sheet}.csv")
    path = home / "pots" / next(row[column] for row in rows if row.get("reference", True))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    earlier = snapshot(home / "out/pots/methods")

    assert path.name in specrec(*words(home / "pots", home / "out"), status=1).stderr

    assert not (home / "out/recognition_rates.csv").exists()
    assert not (home / "out/report.html").exists()
    assert snapshot(home / "out/pots/methods") == earlier
    gallery = Gallery(home / "out/pots", protocol="side", method="correlation")
    assert len(gallery.objects) == 3


def test_a_file_of_the_users_is_not_overwritten(finished, tmp_path):
    (tmp_path / "recognition_rates.csv").write_text("mine")
    assert "in the way" in specrec(*words(finished / "pots", tmp_path), status=2).stderr
    assert (tmp_path / "recognition_rates.csv").read_text() == "mine"


def test_results_never_land_in_a_dataset(home):
    dataset = home / "pots"
    before = snapshot(dataset)
    for out in (dataset / "results", home):  # the second would make `pots` its own results folder
        assert "inside the dataset" in specrec(*words(dataset, out), status=2).stderr
    twin = shutil.copytree(dataset, home / "elsewhere/pots")
    assert "one folder name" in specrec("run", dataset, twin, status=2, cwd=home).stderr
    assert "holds a dataset" in specrec(*words(twin, home), status=2).stderr
    assert snapshot(dataset) == before


def test_check_lists_every_fault_and_run_refuses_before_any_work(home):
    dataset = home / "pots"
    assert "No problems found" in specrec("check", dataset).stdout
    rows = read_rows(dataset / "photos.csv")
    query = next(row for row in rows if not row["reference"])
    query["object"] += "x"
    write_rows(dataset / "photos.csv", [*rows, rows[0]])

    listed = specrec("check", dataset, status=1).stdout
    refusal = specrec(*words(dataset, home / "new"), status=2).stderr

    for message in (listed, refusal):
        assert query["object"] in message and f"row {len(rows) + 2}" in message
    assert not list((home / "new").rglob("*.h5"))
