"""The page does not grow with the dataset."""

from collections import defaultdict

import numpy as np
import pandas as pd

from specrec.evaluation.findings import gather_findings
from specrec.evaluation.rates import recognition_rate
from specrec.methods.registry import METHODS
from specrec.report.section import render_section
from specrec.scene import Shape, Surface

PHOTOS, OBJECTS = 20_000, 2_000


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
            "photo": photo,
            "object": pd.Categorical.from_codes(truth, names),
            "predicted": pd.Categorical.from_codes(answer, names),
            "confidence": rng.random(len(photo)),
            "rank": (answer == truth).astype(int),
        }
    ).assign(protocol="default", score=1.0, verdict="match")
    rates = pd.DataFrame(
        {"protocol": "default", "method": name} | recognition_rate(rows)
        for name, rows in predictions.groupby("method", observed=True)
    )
    findings = gather_findings(predictions, rates, depth=5)
    problems = pd.DataFrame({"file": range(PHOTOS), "problem": "is empty", "skipped": True})
    about = {"dataset": "large", "objects": OBJECTS, "photos": PHOTOS, "is_demo": False}
    about |= {"material": "opaque", "registration": "rig", "left_out": {}}
    flat = Surface(np.zeros((8, 8, 3)), np.ones((8, 8), bool), np.zeros((8, 8)))
    shapes = defaultdict(lambda: Shape(flat, np.empty((0, 3))))
    charts = {"rank_curves": b"", "precision_coverage": b""}

    details = render_section(about, findings, [], problems, charts, shapes)["details"]
    assert len(details) < 300_000
    assert "of 2,000 in all" in details and "lists all 20,000" in details
    assert len(findings.examples) == 9
