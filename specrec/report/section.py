"""One dataset's part of the page."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import pandas as pd

from specrec.dataset.model import NOT_IN_GALLERY
from specrec.evaluation.findings import Findings
from specrec.evaluation.paired import SIGNIFICANCE
from specrec.report.cases import Case
from specrec.report.markup import template
from specrec.report.panels import shape_panel
from specrec.report.tables import percent
from specrec.scene import Array, Shape

# Lists are cut, so that the page does not grow with the dataset.
_OBJECTS_OPEN, _OBJECTS_SHOWN = 10, 300
_PAIRS_SHOWN = 8
_PROBLEMS_SHOWN = 200
_JPEG = [
    *(cv2.IMWRITE_JPEG_QUALITY, 88),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
]


def render_section(
    about: Mapping[str, Any],
    findings: Findings,
    cases: Sequence[Case],
    problems: pd.DataFrame,
    charts: Mapping[str, bytes],
    shapes: Mapping[str, Shape],
) -> dict[str, str]:
    """The `answer`, which opens the page, and the `details`, both as HTML. `charts` are SVG."""
    context = {
        "about": about,
        "findings": findings,
        "rates": {protocol: rows.to_dict("records") for protocol, rows in findings.rates.items()},
        "pairs": findings.confusions.head(_PAIRS_SHOWN).to_dict("records"),
        "objects": _object_rows(findings),
        "cases": cases,
        "problems": problems.head(_PROBLEMS_SHOWN).to_dict("records"),
        "problem_count": len(problems),
        "skipped": int(problems["skipped"].sum()),
        "charts": {name: _data_address("svg+xml", svg) for name, svg in charts.items()},
        "normals": lambda name: shape_panel(shapes[name].surface),
        "significance": SIGNIFICANCE,
        "stranger": NOT_IN_GALLERY,
    }
    parts: Any = template("section.html", percent=percent, jpeg=_jpeg).make_module(context)
    return {"answer": str(parts.answer()), "details": str(parts.details())}


def _object_rows(findings: Findings) -> dict[str, Any]:
    """Objects from the featured method's worst, each with every method's count."""
    if findings.objects.empty:
        return {}
    rates = findings.objects["rate"].unstack("method")
    ranked = rates.mean().sort_values(ascending=False, kind="stable").index
    methods = sorted(ranked, key=lambda method: method != findings.featured)
    names = rates.sort_values(methods, kind="stable").index
    cells = findings.objects.to_dict("index")
    rows = [
        (name, [cells.get((each, name)) for each in methods]) for name in names[:_OBJECTS_SHOWN]
    ]
    first = min(int((rates < 1).any(axis=1).sum()), _OBJECTS_OPEN)
    return {"methods": methods, "first": rows[:first], "rest": rows[first:], "total": len(names)}


def _jpeg(image: Array) -> str:
    encoded = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _JPEG)[1]
    return _data_address("jpeg", encoded.tobytes())


def _data_address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
