"""Crashes, full disks and bad files, through the real workflow."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from PIL import Image
from running import COMMAND, outcome, read_rows, snapshot, specrec, work_since, write_rows

from specrec import Gallery
from specrec.cli import main
from specrec.demo.sketch import generate

pytestmark = pytest.mark.xdist_group("faults")

STARVING = """
from specrec.files import images
choose = images.choose_opener
def starve(path):
    if path.name == {name!r}:
        raise OSError("out of memory when reading image file")  # as Pillow says it
    return choose(path)
images.choose_opener = starve
"""
WITHOUT_FLOCK = """
import errno, fcntl, os
def flock(*_):
    raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))
fcntl.flock = flock
"""
SLOW_JOBS = """
import sys, time
if "specrec.stages" in sys.orig_argv:
    from specrec.stages import running
    running.run_job = lambda *_: (open("hanging", "w").close(), time.sleep(600))
"""


def patched(folder, code):
    """An environment in which every Python process first runs some code."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parents[2])])}


def hanging_jobs(run, out):
    while not (out / "hanging").exists():
        assert run.poll() is None
        time.sleep(0.05)
    return psutil.Process(run.pid).children(recursive=True)


def assert_ended(jobs):
    _, left = psutil.wait_procs(jobs, timeout=20)
    assert jobs and all(job.status() == psutil.STATUS_ZOMBIE for job in left)


def a_query(rows):
    return next(row["photo"] for row in rows if not row["reference"])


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

    assert "carry on" in specrec(*command, status=1, fresh=True, preexec_fn=fill_disk).stderr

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
    earlier = snapshot(home / "out/pots/methods/correlation/rankings")

    assert path.name in specrec(*words(home / "pots", home / "out"), status=1).stderr

    assert not (home / "out/recognition_rates.csv").exists()
    assert not (home / "out/report.html").exists()
    assert snapshot(home / "out/pots/methods/correlation/rankings") == earlier
    gallery = Gallery(home / "out/pots", protocol="side", method="correlation")
    assert len(gallery.objects) == 3


def test_what_specrec_did_not_write_is_kept(home):
    out = home / "out"
    predictions = (out / "pots/predictions.csv").read_text()
    mine = {"pots/predictions.csv": predictions.replace("\n", ",note\n"), "report.html": "mine"}
    for name, text in mine.items():
        (out / name).write_text(text)

    said = specrec(*words(home / "pots", out), "--", "--until", "evaluate_dataset").stderr

    for name, kept in zip(mine, ["pots/kept/predictions-1.csv", "kept/report-1.html"], strict=True):
        assert (out / kept).read_text() == mine[name] and str(out / kept) in said
    assert (out / "pots/predictions.csv").read_text() == predictions


def test_a_namesake_is_refused_but_a_moved_dataset_is_not(home):
    generate(home / "other/pots", objects=3, photos=9, size=64, seed=1)
    before = snapshot(home / "out/pots")
    assert "another dataset" in specrec(*words(home / "other/pots", home / "out"), status=2).stderr
    (home / "moved").mkdir()
    (home / "pots").rename(home / "moved/pots")
    history = home / "out/.specrec/datasets/pots.json"  # as if the copy had been run in place
    places = [str(home / "pots"), "../pots"]
    history.write_text(json.dumps(json.loads(history.read_text()) | {"places": places}))
    rows = read_rows(home / "moved/pots/photos.csv")
    write_rows(home / "moved/pots/photos.csv", [r for r in rows if r["photo"] != a_query(rows)])
    specrec(*words(home / "moved/pots", home / "out"), "--", "--until", "evaluate_dataset")
    assert work_since(before, home / "out/pots") == {"evaluate_dataset": 1}


@pytest.mark.parametrize(("colour", "fault"), [("black", "blank"), ("white", "saturated")])
def test_a_reference_that_shows_nothing_is_refused_by_name(home, colour, fault, capsys):
    name = next(row["photo"] for row in read_rows(home / "pots/photos.csv") if row["reference"])
    Image.new("RGB", (64, 64), colour).save(home / "pots" / name)
    message = f"{name}: this reference is {fault}"
    assert main(["check", str(home / "pots")]) == 1
    assert message in capsys.readouterr().out
    if colour == "black":
        assert message in specrec(*words(home / "pots", home / "out"), status=1).stderr


def test_a_lack_of_memory_is_not_stored_and_costs_identify_one_photo(home):
    query = home / "pots" / a_query(read_rows(home / "pots/photos.csv"))
    good = shutil.copy(query, home / "good.png")
    Image.open(good).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(query)
    starved = patched(home, STARVING.format(name=query.name))

    said = specrec(*words(home / "pots", home / "out"), status=1, env=starved, fresh=True).stderr
    assert "not enough memory" in said and "damaged" not in said
    options = ["--gallery", home / "out/pots", "--protocol", "side", "--method", "correlation"]
    done = specrec("identify", query, good, *options, "--json", status=1, env=starved, fresh=True)
    failed, answered = json.loads(done.stdout)
    assert "not enough memory" in failed["error"] and answered["predicted"]

    specrec(*words(home / "pots", home / "out"), "--", "--until", "evaluate_dataset")
    assert read_rows(home / "out/pots/problems.csv") == []


def test_without_flock_a_run_is_still_alone_and_sigterm_ends_its_jobs(finished, tmp_path):
    command, env = words(finished / "pots", tmp_path / "out"), patched(tmp_path, WITHOUT_FLOCK)
    slow = patched(tmp_path / "slow", WITHOUT_FLOCK + SLOW_JOBS)
    with subprocess.Popen([*COMMAND, *command], env=os.environ | slow) as first:
        jobs = hanging_jobs(first, tmp_path / "out")
        try:
            assert "Another run" in specrec(*command, status=2, env=env, fresh=True).stderr
        finally:
            first.terminate()
    assert first.returncode
    assert_ended(jobs)
    specrec(*command, "--", "--until", "linearise_photos", env=env, fresh=True)


def test_a_killed_run_takes_its_jobs_with_it(finished, tmp_path):
    env = patched(tmp_path, SLOW_JOBS)
    with subprocess.Popen(
        [*COMMAND, *words(finished / "pots", tmp_path / "out")], env=os.environ | env
    ) as run:
        jobs = hanging_jobs(run, tmp_path / "out")
        run.kill()
    assert_ended(jobs)


def test_a_long_list_of_problems_is_cut(home, capsys):
    rows = read_rows(home / "pots/photos.csv")
    absent = [rows[0] | {"photo": f"{number}.png", "reference": ""} for number in range(150)]
    write_rows(home / "pots/photos.csv", rows + absent)
    for more, lines in (([], 100), (["--all"], 150)):
        assert main(["check", str(home / "pots"), *more]) == 1
        assert capsys.readouterr().out.count("\nskip: ") == lines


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
