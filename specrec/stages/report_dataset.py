"""A dataset's figure files and its part of the report."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from specrec.evaluation.findings import gather_findings
from specrec.files.atomic import write_text
from specrec.gallery import Gallery
from specrec.report import charts
from specrec.report.cases import Case, Fit
from specrec.report.evidence import draw_cases
from specrec.report.panels import compose_panels, photo_panel
from specrec.report.section import render_section
from specrec.report.style import paper_style, save_pdf, to_svg
from specrec.stages.task import Task
from specrec.store.hdf5 import open_file
from specrec.store.objects import stored_shapes
from specrec.store.photos import read_picture_named
from specrec.store.regions import read_regions_of
from specrec.store.tables import read_table
from specrec.store.tiles import read_poses_of

_ON_THE_PAGE = ("rank_curves", "precision_coverage")
_UNALIGNED = "The photo could not be aligned with any object."
_NOT_SHORTLISTED = "The pose search did not shortlist the true object, so it was never scored."
_OVERLOOKED = "The true object fits better, but the method’s first look did not shortlist it."


def run(task: Task) -> None:
    about, (evaluation,) = task.settings, task.inputs("evaluation")
    with open_file(evaluation) as file:
        tables = [read_table(file, name) for name in ("predictions", "rates", "problems")]
    predictions, rates, problems = tables
    findings = gather_findings(predictions, rates, depth=about["depth"])

    @cache
    def gallery(protocol: str) -> Gallery:
        return Gallery(evaluation.parent, protocol=protocol, method=findings.featured)

    cases = [_case(task, gallery, row) for row in findings.examples.itertuples()]
    section, *files = task.outputs
    with paper_style():
        figures = {
            "rates": charts.draw_rates(findings),
            "rank_curves": charts.draw_rank_curves(findings),
            "precision_coverage": charts.draw_precision_coverage(findings),
            "confusions": charts.draw_confusions(findings),
            "object_rates": charts.draw_object_rates(findings),
            "sweeps": charts.draw_sweeps(findings, about["sweeps"]),
            "evidence": draw_cases(cases),
        }
        for path in files:
            save_pdf(figures[path.stem], path)
        drawn = {name: to_svg(figures[name]) for name in _ON_THE_PAGE}
        if about["sweeps"]:
            drawn["sweeps"] = to_svg(figures["sweeps"])

    shapes = stored_shapes(task.objects("shapes"))
    parts = render_section(about, findings, cases, problems, drawn, shapes)
    write_text(section, json.dumps({"dataset": about["dataset"], **parts}))


def _case(task: Task, gallery: Callable[[str], Gallery], row: Any) -> Case:
    """Fit the answer and its rival again, at the poses at which they were scored."""
    picture = read_picture_named(task.inputs("photos", row.batch), row.query)
    objects = gallery(row.protocol)
    poses = read_poses_of(task.inputs("poses", row.batch), row.query, row.predicted)
    regions = read_regions_of(task.inputs("regions", row.batch), row.query)
    missed = row.rank != 1 and row.object in objects.objects
    rival = {"true object": row.object} if missed else {"runner-up": row.runner_up}
    found = {
        role: evidence
        for role, name in ({"answer": row.predicted} | rival).items()
        if name and (evidence := objects.explain(picture, name, poses.get(name), regions=regions))
    }
    fits = [Fit(each.object, role, each.explanation.score) for role, each in found.items()]
    remark = ""
    if not row.predicted:
        remark = _UNALIGNED
    elif missed and poses and row.object not in poses:
        remark = _NOT_SHORTLISTED
    elif missed and row.rank == 0 and fits[-1].score < fits[0].score:
        remark = _OVERLOOKED
    return Case(
        row.kind,
        row.photo,
        row.protocol,
        row.object,
        row.verdict,
        row.rank,
        fits,
        compose_panels(list(found.values())) if found else {"Photo": [photo_panel(picture)]},
        remark,
    )
