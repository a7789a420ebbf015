"""The page does not grow with the dataset, and a tie is called one."""

from collections import defaultdict

import numpy as np
import pandas as pd

from specrec.evaluation.findings import gather_findings
from specrec.evaluation.rates import recognition_rate
from specrec.methods.registry import METHODS
from specrec.report.section import render_section
from specrec.report.tables import compare_in_latex
from specrec.scene import Shape, Surface

PHOTOS, OBJECTS = 20_000, 2_000


def rates_of(predictions):
    return pd.DataFrame(
        {"dataset": "large", "protocol": "default", "method": name} | recognition_rate(rows)
        for name, rows in predictions.groupby("method", observed=True)
    )


def render(predictions, rates=None):
    rates = rates_of(predictions) if rates is None else rates
    findings = gather_findings(predictions, rates, depth=5)
    problems = pd.DataFrame({"file": range(PHOTOS), "problem": "is empty", "skipped": True})
    about = {"dataset": "large", "objects": OBJECTS, "photos": PHOTOS, "is_demo": False}
    about |= {"material": "opaque", "registration": "rig", "left_out": {}, "depth": 5}
    flat = Surface(np.zeros((8, 8, 3)), np.ones((8, 8), bool), np.zeros((8, 8)))
    shapes = defaultdict(lambda: Shape(flat, np.empty((0, 3))))
    charts = {"rank_curves": b"", "precision_coverage": b""}
    return findings, render_section(about, findings, [], problems, charts, shapes)


def test_methods_that_tie_are_all_best():
    answers = {"gradient": "ab", "relight": "ab", "correlation": "aa"}
    predictions = pd.DataFrame(
        {"method": method, "query": truth, "object": truth, "predicted": answer}
        | {"rank": int(answer == truth)}
        for method, given in answers.items()
        for truth, answer in zip("ab", given, strict=True)
    ).assign(protocol="default", score=1.0, verdict="match", tied=False, confidence=1.0)

    page = render(predictions)[1]["details"]
    assert page.count(">tied for best<") == 2 and ">best<" not in page
    assert ">best<" in render(predictions[predictions["method"] != "gradient"])[1]["details"]
    assert ">tied</span>" in render(predictions)[1]["headlines"]
    rows = compare_in_latex(rates_of(predictions)).splitlines()
    assert [row.split()[0] for row in rows if r"\textbf{100.0}" in row] == ["gradient", "relight"]
    assert r"correlation & 50.0 \\" in rows


def answered(**right):
    """Twenty photos, of which each method gets the first so many right."""
    return pd.DataFrame(
        {"method": method, "query": photo, "predicted": "ba"[photo < count]}
        | {"rank": int(photo < count)}
        for method, count in right.items()
        for photo in range(20)
    ).assign(protocol="default", object="a", score=1.0, verdict="", confidence=np.nan, tied=False)


def test_a_lead_is_significant_only_over_every_other_method():
    clear = render(answered(relight=20, gradient=14, correlation=2))[1]["headlines"]
    close = render(answered(relight=20, gradient=15, correlation=2))[1]["headlines"]
    assert ">significant<" in clear and ">not significant<" in close
    assert "gradient" in close and "=&nbsp;0.062" in close


def test_another_system_is_ranked_by_its_poses():
    predictions = answered(relight=0).assign(object="")
    poses = {"ar_mssd": [0.2, 0.5], "ar_mspd": [0.4, 0.7], "detection_recall": [0.625, 0.875]}
    rates = pd.concat([rates_of(predictions)] * 2).assign(method=["relight", "<peer>"], **poses)
    findings, parts = render(predictions, rates)
    assert findings.featured == "relight"
    assert "&lt;peer&gt;" in parts["headlines"] and ">60.0<" in parts["headlines"]
    assert all(text in parts["details"] for text in (">62.5<", ">87.5<", "VSD"))


def test_long_lists_are_cut():
    rng = np.random.default_rng(0)
    methods = [method for method in METHODS if method != "glass"]
    names = [f"object {number}" for number in range(OBJECTS)]
    method, photo = np.indices((len(methods), PHOTOS)).reshape(2, -1)
    truth = photo % OBJECTS
    answer = (truth + rng.integers(0, 3, len(photo))) % OBJECTS
    predictions = pd.DataFrame(
        {
            "method": pd.Categorical.from_codes(method, methods),
            "query": photo,
            "object": pd.Categorical.from_codes(truth, names),
            "predicted": pd.Categorical.from_codes(answer, names),
            "confidence": rng.random(len(photo)),
            "rank": (answer == truth).astype(int),
        }
    ).assign(protocol="default", score=1.0, verdict="match", tied=False)
    findings, parts = render(predictions)
    details = parts["details"]
    assert len(details) < 700_000
    assert "of 2,000 in all" in details and "lists all 20,000" in details
    assert len(findings.examples) == 9
