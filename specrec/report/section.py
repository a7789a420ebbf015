"""One dataset's part of the page."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

import pandas as pd

from specrec.dataset.model import NOT_IN_GALLERY
from specrec.evaluation.findings import Findings
from specrec.evaluation.paired import SIGNIFICANCE
from specrec.report.cases import Case
from specrec.report.markup import data_address, jpeg_address, template
from specrec.report.panels import shape_panel
from specrec.report.tables import POSE_TITLES, percent
from specrec.scene import Array, Shape

# Lists are cut, so that the page does not grow with the dataset.
_OBJECTS_OPEN, _OBJECTS_SHOWN = 10, 300
_PAIRS_SHOWN = 8
_PROBLEMS_SHOWN = 200


def render_section(
    about: Mapping[str, Any],
    findings: Findings,
    cases: Sequence[Case],
    problems: pd.DataFrame,
    charts: Mapping[str, bytes],
    shapes: Mapping[str, Shape],
    *,
    scenes: Sequence[tuple[str, Array]] = (),
    files: Sequence[str] = (),
) -> dict[str, str]:
    """The `headlines`, which are rows of the first table, and the `details`, both as HTML.

    `charts` are SVG, `scenes` photos by name with their outlines, and `files` those to link to.
    """

    def photos(**filters: str) -> str:
        return f"#photos?{urlencode({'dataset': about['dataset'], **filters})}"

    context: dict[str, Any] = {
        "about": about,
        "findings": findings,
        "rates": {protocol: rows.to_dict("records") for protocol, rows in findings.rates.items()},
        "poses": {protocol: rows.to_dict("records") for protocol, rows in findings.poses.items()},
        "pose_titles": POSE_TITLES,
        "headlines": _headlines(findings),
        "scenes": scenes,
        "photos": photos,
        "anchor": f"dataset-{about['dataset'].encode().hex()}",
        "files": {name: f"./{quote(about['dataset'], safe='')}/{name}" for name in files},
        "pairs": findings.confusions.head(_PAIRS_SHOWN).to_dict("records"),
        "objects": _object_rows(findings),
        "cases": cases,
        "problems": problems.head(_PROBLEMS_SHOWN).to_dict("records"),
        "problem_count": len(problems),
        "skipped": int(problems["skipped"].sum()),
        "charts": {name: data_address("svg+xml", svg) for name, svg in charts.items()},
        "normals": lambda name: shape_panel(shapes[name].surface),
        "significance": SIGNIFICANCE,
        "stranger": NOT_IN_GALLERY,
    }
    parts: Any = template("section.html", percent=percent, jpeg=jpeg_address).make_module(context)
    return {
        "anchor": context["anchor"],
        "headlines": str(parts.lines()),
        "details": str(parts.details()),
    }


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


def _headlines(findings: Findings) -> list[dict[str, Any]]:
    """For each protocol, its best method, and the rival that is hardest to tell from it."""
    lines = []
    for protocol, doubtful in findings.doubtful.items():
        rates = findings.rates.get(protocol, pd.DataFrame()).to_dict("records")
        poses = findings.poses.get(protocol, pd.DataFrame()).to_dict("records")
        best = rates[0] if rates else None
        posed = [row for row in poses if best is None or row["method"] == best["method"]]
        lines.append(
            {
                "protocol": protocol,
                "best": best,
                "rival": max(rates[1:], key=lambda row: (row["p"], row["correct"]), default=None),
                "pose": posed[0] if posed else None,
                "doubtful": doubtful,
            }
        )
    return lines
