"""The whole product on small datasets: every method, awkward names, identify and a module."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from running import preloaded_python, read_rows, specrec, write_rows

from specrec import Gallery, InputError, read_evidence, read_predictions
from specrec.demo.sketch import generate
from specrec.methods.registry import METHODS
from specrec.papers.shirdhonkar2005.harmonic_sdp import HarmonicSdp

pytestmark = pytest.mark.xdist_group("end to end")

NAME = "pots {é} <u> 'a\" $b"
RENAMED = {"pot01a": "1998.42/b", "pot01b": "007", "pot01c": "NA", "pot01d": "=1+1"}
OPAQUE = [method for method in METHODS if method != "glass"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("whole")
    generate(home / NAME, objects=5, photos=15, size=48)
    stranger = read_rows(home / NAME / "objects.csv")[-1]["object"]
    for sheet in ("objects.csv", "photos.csv"):
        rows = read_rows(home / NAME / sheet)
        for row in rows:
            if row["object"] == stranger and "reference" in row:
                row.update(object="none", reference="")
        rows = [row | {"object": RENAMED.get(row["object"], row["object"])} for row in rows]
        write_rows(home / NAME / sheet, [row for row in rows if row["object"] != stranger])
    (home / "config.yaml").write_text("order: 4")
    words = ["--out", "out {x}", "--methods", ",".join(OPAQUE), "--config", "config.yaml"]
    specrec("run", NAME, *words, cwd=home)
    return home


@pytest.fixture(scope="module")
def gallery(home):
    return home / "out {x}" / NAME


def test_rates_count_the_predictions(home, gallery):
    predictions = read_rows(gallery / "predictions.csv")
    assert {row["object"] for row in predictions} == {"1998.42/b", "007", "NA", "'=1+1", "none"}
    rates = read_rows(gallery.parent / "recognition_rates.csv")
    assert [row["method"] for row in rates] == OPAQUE * 2
    for rate in rates:
        rows = [
            r for r in predictions if all(r[key] == rate[key] for key in ("protocol", "method"))
        ]
        known = [row for row in rows if row["object"] != "none"]
        assert (len(rows), int(rate["queries"]), rate["dataset"]) == (11, len(known), NAME)
        assert int(rate["correct"]) == sum(row["object"] == row["predicted"] for row in known)
        assert bool(rate["match_coverage"]) == (rate["method"] == "relight")
        if rate["method"] == "relight":
            assert float(rate["rate"]) >= 0.75


def test_files_describe_themselves(gallery):
    arrays = {}

    def collect(name, item):
        if isinstance(item, h5py.Dataset):
            arrays[name.rpartition("/")[2]] = dict(item.attrs)

    for path in gallery.rglob("*.h5"):
        with h5py.File(path) as file:
            assert file.attrs["format_version"] == 2
            assert json.loads(file.attrs["settings"])
            assert json.loads(file.attrs["fingerprints"])["code"]
            file.visititems(collect)
    for name in ("normals", "basis", "lighting", "highlights", "residual"):
        assert {"axes", "units"} <= arrays[name].keys()


@pytest.mark.parametrize("method", ["relight", "lambertian_specular", "harmonic_sdp"])
def test_identify_agrees_with_the_run(home, gallery, method):
    opened = Gallery(gallery, protocol="side", method=method)
    rows = read_rows(gallery / "predictions.csv")
    rows = [row for row in rows if (row["protocol"], row["method"]) == ("side", method)]
    assert rows
    for row in rows:
        answer = opened.identify(home / NAME / row["photo"], top=1)
        assert (answer.predicted, answer.verdict or "") == (
            row["predicted"].lstrip("'"),
            row["verdict"],
        )
        assert answer.candidates[0].score == pytest.approx(float(row["score"]), rel=1e-3)


def test_the_stored_basis_is_near_the_one_that_is_used(gallery):
    opened = Gallery(gallery, protocol="side", method="harmonic_sdp")
    with h5py.File(next(gallery.glob("methods/harmonic_sdp/models/*.h5")), locking=False) as file:
        name, stored = file["objects"].asstr()[0], file["0/protocol=side/basis"][()]
    exact = HarmonicSdp(order=4).prepare(opened.item(name))["basis"]
    np.testing.assert_allclose(opened.model(name)["basis"], exact, atol=1e-6)
    assert (abs(stored - exact) <= 0.01 * abs(exact).max(axis=0)).all()


def test_predictions_and_evidence_are_read_in_one_call(home, gallery):
    table = read_predictions(gallery.parent)
    assert len(table) == len(read_rows(gallery / "predictions.csv"))
    assert set(table["dataset"]) == {NAME} and {"007", "NA", "=1+1"} < set(table["object"])
    row = table.query("protocol == 'side' and method == 'harmonic_sdp'").iloc[-1]
    choice = {"protocol": "side", "method": "harmonic_sdp"}

    stored = read_evidence(gallery, row["photo"], **choice)

    fresh = Gallery(gallery, **choice).identify(home / NAME / row["photo"]).evidence
    assert (stored.object, stored.score) == (row["predicted"], row["score"])
    assert stored.basis.shape[1] == len(stored.lighting) == 25
    np.testing.assert_array_equal(stored.normals, fresh.surface.normals)
    exact = fresh.explanation.residual
    np.testing.assert_allclose(stored.residual, exact, atol=0.13 * abs(exact[exact != 0]).mean())
    with pytest.raises(InputError, match="rank 2"):
        read_evidence(gallery, row["photo"], rank=2, **choice)
    with pytest.raises(InputError, match="no query"):
        read_evidence(gallery, "absent.png", **choice)


def test_the_identify_command(home, gallery, tmp_path):
    photo = home / NAME / read_rows(home / NAME / "photos.csv")[0]["photo"]
    Image.new("RGB", (48, 48), "grey").save(tmp_path / "blank.png")
    (tmp_path / "broken.png").write_text("no image")
    photos = [photo, tmp_path / "broken.png", tmp_path / "blank.png"]
    words = ["--gallery", gallery, "--protocol", "side", "--top", 2, "--pictures", tmp_path]
    done = specrec("identify", *photos, *words, "--json", status=1)
    good, broken, blank = json.loads(done.stdout)
    assert [each["object"] for each in good["candidates"]][:1] == [good["predicted"]]
    assert len(good["candidates"]) == 2
    assert np.ptp(np.asarray(Image.open(good["picture"]))) > 100
    assert broken["predicted"] is None and "broken.png" in done.stderr
    assert blank["verdict"] == "unknown"


def test_identify_names_what_is_missing(gallery):
    with pytest.raises(InputError, match="frontal, side"):
        Gallery(gallery)
    with pytest.raises(InputError, match="Did you mean"):
        Gallery(gallery.parent)


def test_a_gallery_made_by_other_code_is_prepared_anew(home, gallery, tmp_path):
    old = shutil.copytree(gallery, tmp_path / "old")
    index = json.loads((old / "gallery.json").read_text())
    index["methods"]["relight"] |= {
        "code": "older",
        "models": ["unusable.h5"],
        "settings": {"since_removed": 1},
    }
    (old / "gallery.json").write_text(json.dumps(index))
    photo = home / NAME / read_rows(home / NAME / "photos.csv")[-1]["photo"]
    ours, theirs = (Gallery(each, protocol="side").identify(photo) for each in (gallery, old))
    assert [c.score for c in theirs.candidates] == pytest.approx([c.score for c in ours.candidates])


def test_an_unaligned_photo_counts_and_is_unknown(tmp_path):
    generate(tmp_path / "pots", objects=2, photos=6, size=64, registration="frontal")
    rows = read_rows(tmp_path / "pots/photos.csv")
    blank = next(row["photo"] for row in rows if not row["reference"])
    Image.new("RGB", (80, 60), "grey").save(tmp_path / "pots" / blank)
    (tmp_path / "config.yaml").write_text("resolution: 64")

    words = ["--methods", "relight", "--config", "config.yaml"]
    assert blank in specrec("run", "pots", *words, cwd=tmp_path).stdout

    rates = read_rows(tmp_path / "results/recognition_rates.csv")
    assert [(row["queries"], row["correct"], row["skipped"]) for row in rates] == [
        ("4", "3", "0")
    ] * 2
    predictions = read_rows(tmp_path / "results/pots/predictions.csv")
    assert [row["verdict"] for row in predictions if row["photo"] == blank] == ["unknown"] * 2
    seen = next(row for row in predictions if row["photo"] != blank)
    opened = Gallery(tmp_path / "results/pots", protocol=seen["protocol"])
    answer = opened.identify(tmp_path / "pots" / seen["photo"])
    assert answer.candidates[0].score == pytest.approx(float(seen["score"]), rel=1e-3)


def test_a_module_enrols_a_gallery_of_references_only(tmp_path):
    generate(tmp_path / "pots", objects=2, photos=4, size=48)
    rows = read_rows(tmp_path / "pots/photos.csv")
    write_rows(tmp_path / "pots/photos.csv", [r for r in rows if r["reference"] == "frontal"])
    workflow = Path(__file__).parents[2] / "workflow/Snakefile"
    (tmp_path / "Snakefile").write_text(
        f"module specrec:\n    snakefile: {str(workflow)!r}\n"
        "    config: {'datasets': ['pots'], 'methods': ['relight'], 'results': 'found'}\n\n"
        "use rule * from specrec as specrec_*\n"
    )
    subprocess.run(
        [preloaded_python(), "-m", "snakemake", "--cores", "1"], cwd=tmp_path, check=True
    )

    new = next(row for row in rows if row["reference"] == "side")
    answer = Gallery(tmp_path / "found/pots").identify(tmp_path / "pots" / new["photo"])
    assert answer.predicted == new["object"]


def test_the_manuals_snakefile_adds_a_rule_on_stored_evidence(tmp_path):
    generate(tmp_path / "data/pots", objects=2, photos=5, size=32)
    manual = (Path(__file__).parents[2] / "docs/cluster.md").read_text()
    (tmp_path / "Snakefile").write_text(re.search(r"```snakemake\n(.*?)```", manual, re.S)[1])
    command = [preloaded_python(), "-m", "snakemake", "--cores", "1"]
    subprocess.run(command, cwd=tmp_path, check=True)

    rows = read_rows(tmp_path / "lighting/pots.csv")
    choice = {"protocol": "side", "method": "harmonic_lin"}
    stored = read_evidence(tmp_path / "results/pots", rows[0]["photo"], **choice)
    assert len(rows) == 3 and float(rows[0]["ambient"]) == pytest.approx(stored.lighting[0])
    again = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    assert "Nothing to be done" in again.stderr


def test_bare_snakemake_runs_the_configured_datasets_in_a_clone(tmp_path):
    clone = Path(__file__).parents[2]
    for name in ("Snakefile", "config", "envs", "profiles", "workflow"):
        (tmp_path / name).symlink_to(clone / name)
    generate(tmp_path / "pots", objects=2, photos=5, size=32)
    settings = ["--config", "datasets=[pots]", "methods=[correlation]"]
    command = [sys.executable, "-m", "snakemake", "--cores", "all", *settings]
    subprocess.run(command, cwd=tmp_path, check=True)
    rates = read_rows(tmp_path / "results/recognition_rates.csv")
    assert [row["queries"] for row in rates] == ["3", "3"]
