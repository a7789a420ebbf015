"""The report of one real run with awkward names: in a browser, as PDF files, and relabelled."""

import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from running import read_rows, specrec, write_rows

from specrec.dataset.load import load_dataset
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
FORMULA = '=1+1, "it\'s".png'
BLANK = "blank.png"
QUIET = "disable-gpu disable-quic no-first-run disable-background-networking"
QUIET += " disable-component-update disable-sync"


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Four objects, with a stranger's photos, a wrong label, no label, a tie and no photo."""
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
    unlabelled = next(row for row in photos if row["object"] == "pot01c" and not row["reference"])
    (data / unlabelled["photo"]).rename(data / FORMULA)
    unlabelled.update(photo=FORMULA, object="")
    Image.new("RGB", (40, 40)).save(data / BLANK)
    photos += [query | {"photo": BROKEN}, query | {"photo": BLANK}]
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


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = [f"--{flag}" for flag in QUIET.split()]
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@pytest.fixture
def page(browser, results):
    """The open report. Any error, and any request for another file, fails the test."""
    page, faults, address = browser.new_page(), [], (results / "report.html").as_uri()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda each: each.url.startswith(("data:", address)) or faults.append(each))
    page.goto(address)
    yield page
    page.close()
    assert not faults


def listed(page, part="button"):
    """The photos in the table, or another part of its rows, over all its pages."""
    texts = page.locator(f"#rows {part}").all_text_contents()
    while page.locator("#later").is_enabled():
        page.click("#later")
        texts += page.locator(f"#rows {part}").all_text_contents()
    return texts


def follow(page, link):
    page.evaluate("() => { window.moved = new Promise(done => onhashchange = () => done()) }")
    link.click()
    page.evaluate("moved")


def answers(results, **wanted):
    """Rows of predictions.csv, without the apostrophe that guards a formula."""
    rows = read_rows(results / DATASET / "predictions.csv")
    rows = [row | {"photo": row["photo"].removeprefix("'")} for row in rows]
    return [row for row in rows if wanted.items() <= row.items()]


@pytest.mark.parametrize("width", [1280, 360])
def test_names_stay_text_and_fit_the_screen(page, width):
    page.set_viewport_size({"width": width, "height": 720})
    page.click("#rows tr")
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) > 60 and min(widths) > 100
    assert page.locator("marquee, u").count() == 0 and page.locator("script").count() == 2
    for part in ("html", "nav", "dialog"):
        assert page.locator(part).evaluate("part => part.scrollWidth - part.clientWidth") == 0
    text = page.text_content("main")
    assert all(name in text for name in (DATASET, BROKEN, *NAMES.values()))


def test_the_first_screen_has_every_protocol_and_the_command(page, results):
    protocols = sorted({row["protocol"] for row in answers(results)})
    lines = page.locator(".headlines [data-title=protocol]")
    assert lines.all_text_contents() == protocols
    expect(lines.last).to_be_in_viewport()
    expect(page.locator("#summary code")).to_contain_text("--methods correlation,relight")


def test_every_photo_is_listed_and_the_doubtful_come_first(page, results):
    verdicts = listed(page, "td:nth-child(4)")
    doubtful = [text.startswith(("ambiguous", "unknown")) for text in verdicts]
    assert sum(doubtful) == sum(
        row["verdict"] != "match" for row in answers(results, method="relight")
    )
    strangers = len(answers(results, method="relight", object="none"))
    disputed = sum(text.startswith("match wrong") for text in verdicts)
    assert doubtful[0] and not any(doubtful[sum(doubtful) + disputed + strangers + 1 :])
    page.reload()
    sheet = read_rows(results.parent / DATASET / "photos.csv")
    assert set(listed(page)) == {row["photo"] for row in sheet}


def test_typing_finds_a_photo(page):
    page.get_by_label("Search").press_sequentially("IT'S")
    assert set(listed(page)) == {FORMULA}
    page.get_by_label("Search").fill("marquee>.png")
    expect(page.locator("#rows")).to_contain_text("unreadable")
    page.select_option("[name=method]", "correlation")
    page.get_by_label("Search").fill("tie")
    assert set(listed(page)) == {BLANK}
    page.get_by_label("Search").fill("no such photo")
    expect(page.locator("#count")).to_have_text("No photo fits these filters.")


def test_a_heading_sorts_both_ways(page):
    page.select_option("[name=outcome]", "judged")
    for is_falling in (False, True):
        page.get_by_role("button", name="Confidence").click()
        cells = page.locator("#rows [data-title=confidence]").all_text_contents()
        shares = [float(cell.removesuffix("%")) for cell in cells]
        assert shares == sorted(shares, reverse=is_falling) and shares[0] != shares[-1]


def test_every_count_leads_to_as_many_photos(page):
    links = page.locator(".headlines td a, .rates a, .verdicts a, .pairs a, .objects a")
    counted = links.evaluate_all("links => links.map(link => [link.hash, link.textContent])")
    assert len(counted) > 20
    for address, text in dict(counted).items():
        page.evaluate(
            "hash => new Promise(done => { onhashchange = () => done(); location.hash = hash })",
            address,
        )
        number = text.split()[-1 if "/" in text else 0]
        assert f" of {number}." in page.text_content("#count"), address


def test_a_mistake_is_drawn_beside_the_true_object(page, results):
    table = page.locator(".rates").first
    follow(page, table.locator("tr", has_text="correlation").locator(".missed a"))
    rows = answers(results, method="correlation", protocol=table.locator("bdi").text_content())
    wrong = {r["photo"]: r for r in rows if r["object"] not in ("", "none", r["predicted"])}
    assert sorted(listed(page)) == sorted(wrong)
    page.click("#rows tr")
    row = wrong[page.locator("dialog h3 bdi").first.text_content()]
    assert page.locator("figcaption bdi").all_text_contents()[:2] == [
        row["predicted"],
        row["object"],
    ]
    sources = page.locator("dialog img").evaluate_all("images => images.map(image => image.src)")
    assert len(set(sources[:3])) == 3


def test_the_offered_command_draws_the_evidence(page, results):
    page.get_by_label("Search").fill(FORMULA)
    page.click("#rows tr")
    program, *words = shlex.split(page.text_content("dialog pre"))
    done = specrec(*words, cwd=results)
    assert program == "specrec" and len(list(results.glob("evidence/*.png"))) == 1
    assert page.locator("figcaption bdi").first.text_content() in done.stdout.splitlines()[0]


def test_saved_corrections_are_read_with_the_dataset(page, results, tmp_path):
    data = shutil.copytree(results.parent / DATASET, tmp_path / "data")
    chosen = {FORMULA: NAMES["pot01a"], BLANK: "none"}
    for photo, label in chosen.items():
        page.get_by_label("Search").fill(photo)
        page.click("#rows tr")
        page.get_by_label("Any object").select_option(label)
        page.keyboard.press("Escape")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save corrections.csv").click()
    download.value.save_as(data / download.value.suggested_filename)

    assert "\"'=1+1" in (data / "corrections.csv").read_text(encoding="utf-8")
    before, after = (load_dataset(folder).photos for folder in (results.parent / DATASET, data))
    pairs = zip(before, after, strict=True)
    assert {new.name: new.label for old, new in pairs if old.label != new.label} == chosen


def test_the_page_needs_nothing_outside(results):
    text = (results / "report.html").read_text(encoding="utf-8")
    addresses = re.findall(r'(?:src|href)="([^"]*)|url\(|@import', text)
    files = [unquote(each) for each in addresses if not each.startswith(("data:", "#"))]
    assert {f"./{DATASET}/figures/{name}.pdf" for name in FIGURES} <= set(files)
    assert all((results / file).is_file() for file in files)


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
