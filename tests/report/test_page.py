"""The report of one real run with awkward names: in a browser, as PDF files, and relabelled."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from running import read_rows, specrec, write_rows

from specrec.demo.sketch import generate
from specrec.planning.job import Job, job_file
from specrec.stages.running import run_job

pytestmark = pytest.mark.xdist_group("report")

DATASET = "<u x>pots & $1_#"
ALIAS = "%3Cu x%3Epots & $1_#"  # by which Snakemake knows it
NAMES = {
    "pot01a": '"><script>alert(1)</script>',
    "pot01b": r"$\notmaths{$",
    "pot01c": "_壺 {{ 7 * 7 }}",
    "pot01d": "<marquee>" + "long" * 40,
    "frontal": "<u>50% $^$",
}
FIGURES = ["rates", "rank_curves", "precision_coverage", "confusions", "object_rates"]
FIGURES += ["sweeps", "evidence"]
BROKEN = "<marquee>.png"
PROBE = """<iframe src="report.html" width="1280"></iframe><iframe src="report.html" width="360">
</iframe><script>onload = () => document.body.textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
    widths: [...page.images].map(image => image.naturalWidth),
    injected: page.querySelectorAll("script, marquee, u").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    text: page.body.textContent,
  })))</script>"""


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Four objects, with a stranger's photos, a wrong label and a file that is no photo."""
    home = tmp_path_factory.mktemp("report")
    data = home / DATASET
    generate(data, objects=5, photos=20, size=40)
    *objects, stranger = read_rows(data / "objects.csv")
    photos = read_rows(data / "photos.csv")
    for row in photos:
        if row["object"] == stranger["object"]:
            row.update(object="none", reference="")
    query = next(row for row in photos if row["object"] == "pot01a" and not row["reference"])
    query["object"] = "pot01b"
    (data / BROKEN).write_text("no image")
    photos.append(query | {"photo": BROKEN})
    for sheet, rows in (("objects.csv", objects), ("photos.csv", photos)):
        write_rows(data / sheet, [{k: NAMES.get(v, v) for k, v in row.items()} for row in rows])
    specrec("run", data, "--out", home / "out", "--methods", "correlation,relight", status=1)
    return home / "out"


def read_page(results):
    return BeautifulSoup((results / "report.html").read_bytes(), "html.parser")


def rerun(results, rule, **changes):
    """Run one job again in this process, with some of its fields or its `inputs` changed."""
    folder = results / ALIAS
    inputs = {
        "evaluation": [folder / "evaluation.h5"],
        "sections": [folder / ".report.json"],
        "rankings": sorted(folder.glob("methods/*/rankings/*.h5")),
        **{
            role: sorted(folder.glob(f"{role}/*.h5")) for role in ("photos", "shapes", "enrolments")
        },
    }
    inputs = changes.pop("inputs", dict)(inputs)
    path = results / job_file(rule if rule == "write_report" else f"{ALIAS}/{rule}")
    job = Job.read(path)
    changed = {key: change(getattr(job, key)) for key, change in changes.items()}
    path.write_text(replace(job, **changed).to_json())
    run_job(results, path, inputs)


def test_the_page_in_a_browser(results, tmp_path):
    shutil.copy(results / "report.html", tmp_path)
    (tmp_path / "probe.html").write_text(PROBE)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" if os.geteuid() == 0 else ""
    command = [program("chromium"), *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=300).stdout
    desktop, phone = json.loads(BeautifulSoup(dom, "html.parser").body.text)
    for seen in (desktop, phone):
        assert len(seen["widths"]) > 60 and min(seen["widths"]) > 100
        assert (seen["injected"], seen["overflow"]) == (0, 0)
        for name in (DATASET, BROKEN, *NAMES.values()):
            assert name in seen["text"]


def test_the_page_needs_nothing_outside(results):
    text = (results / "report.html").read_text(encoding="utf-8")
    addresses = re.findall(r'(?:src|href)="([^"]*)|url\(|@import', text)
    assert addresses and all(address.startswith(("data:", "#")) for address in addresses)


def test_the_page_agrees_with_the_tables(results):
    page = read_page(results)
    shown = {
        (table.caption.bdi.text, row.th.text.strip()): row.select_one(".counted").text.split()
        for table in page.select("table.rates")
        for row in table.select("tbody tr")
    }
    assert shown == {
        (row["protocol"], row["method"]): [row["correct"], "/", row["queries"]]
        for row in read_rows(results / "recognition_rates.csv")
    }
    assert "1 photo could not be read" in page.text
    assert "score_tile relight" in page.text
    assert "comes with specrec" not in page.text


def test_a_failure_shows_the_answer_beside_the_true_object(results):
    cases = [case for case in read_page(results).select(".case") if case.select("li.true")]
    rows = read_rows(results / DATASET / "predictions.csv")
    rows = {(row["photo"], row["protocol"]): row for row in rows if row["method"] == "relight"}
    assert cases
    for case in cases:
        row = rows[tuple(name.text for name in case.h4.select("bdi"))]
        assert [name.text for name in case.select(".fits bdi")] == [row["predicted"], row["object"]]
        score = case.select_one(".fits small").text.removeprefix("score ")
        assert float(score) == pytest.approx(float(row["score"]), rel=2e-3)
        assert [len(panel.select("img")) for panel in case.select("figure")] == [2] * 10


@pytest.mark.filterwarnings("error::UserWarning")  # such as a glyph that the font lacks
def test_figures_embed_their_fonts_and_repeat_exactly(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "out", symlinks=True)
    rerun(copy, "report_dataset")
    for name in (".report.json", *(f"figures/{name}.pdf" for name in FIGURES)):
        content = (results / DATASET / name).read_bytes()
        assert content == (copy / DATASET / name).read_bytes()
        assert name.endswith("json") or (b"/FontFile2" in content and b"/Type3" not in content)


def test_the_table_and_figures_compile_in_a_paper(results, tmp_path):
    for table in ("recognition_rates.tex", "comparison.tex"):
        shutil.copy(results / table, tmp_path)
    shutil.copytree(results / DATASET / "figures", tmp_path, dirs_exist_ok=True)
    figures = "".join(f"\\includegraphics{{{name}}}\\par" for name in FIGURES)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{graphicx}\begin{document}"
        rf"\input{{recognition_rates}}\par\input{{comparison}}\par{figures}\end{{document}}"
    )
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("label", "expected"),
    [("", "Photos without a label"), ("none", "Not in the gallery"), (None, "there are no rates")],
)
def test_a_dataset_without_rates(results, tmp_path, label, expected):
    """No labels, strangers alone, and no queries."""
    copy = shutil.copytree(results, tmp_path / "out", symlinks=True)

    def relabel(sources):
        blank = {"label": label or "", "reference": ""}
        return sources | {"photos": [row | blank for row in sources["photos"]]}

    def drop_rankings(inputs):
        return {k: v for k, v in inputs.items() if label is not None or "rankings" not in k}

    rerun(copy, "evaluate_dataset", sources=relabel, inputs=drop_rankings)
    rerun(copy, "report_dataset", settings=lambda settings: settings | {"is_demo": True})
    rerun(copy, "write_report")
    page = read_page(copy)
    assert expected in page.text and "Its photos are rendered" in page.text
    assert not page.select("table.rates")
