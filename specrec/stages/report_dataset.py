"""A dataset's figure files and its part of the report."""

import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from specrec.answers import Identification
from specrec.evaluation.findings import gather_findings
from specrec.files.atomic import write_text
from specrec.gallery import Gallery
from specrec.methods.registry import method_folder
from specrec.report import charts
from specrec.report.cases import Case, Fit
from specrec.report.evidence import draw_cases, draw_scene
from specrec.report.panels import compose_panels, photo_panel
from specrec.report.photo_table import Answers, Shot, pack_photos
from specrec.report.section import render_section
from specrec.report.style import paper_style, save_pdf, to_pixels, to_svg
from specrec.scene import Array
from specrec.stages.task import Task
from specrec.store.data_frames import read_data_frame
from specrec.store.hdf5 import open_file
from specrec.store.objects import stored_shapes
from specrec.store.photos import read_picture_named, read_pictures
from specrec.store.poses import read_poses_of, read_queries
from specrec.store.rankings import read_leaders, read_rankings
from specrec.store.regions import read_regions_of

_ON_THE_PAGE = ("rank_curves", "precision_coverage")
_RANKED = 4
_SCENES = 6
_UNALIGNED = "The photo could not be aligned with any object."
_NOT_SHORTLISTED = "The pose search did not shortlist the true object, so it was never scored."
_OVERLOOKED = "The true object fits better, but the method’s first look did not shortlist it."


def run(task: Task) -> None:
    about, (evaluation,) = task.settings, task.inputs("evaluation")
    with open_file(evaluation) as file:
        tables = [read_data_frame(file, name) for name in ("predictions", "rates", "problems")]
        detections = read_data_frame(file, "detections") if "detections" in file else None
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
    scenes = [] if detections is None else _scenes(task, gallery, detections, findings.featured)
    sheets = ["predictions.csv", *["detections.csv"] * (detections is not None), "problems.csv"]
    linked = [*sheets, *(f"figures/{path.name}" for path in files)]
    parts = render_section(
        about, findings, cases, problems, drawn, shapes, scenes=scenes, files=linked
    )
    ranked = predictions.assign(ranked=_ranked(task, predictions))
    answers = Answers(ranked, detections, problems, findings.featured)
    known = {key: about[key] for key in ("dataset", "is_demo")}
    photos = known | pack_photos(answers, task.job.sources, partial(_shots, task), shapes)
    write_text(section, json.dumps(known | parts | {"photos": photos}))


def _rankings_file(task: Task, method: str, batch: str) -> Path:
    return task.folder / "methods" / method_folder(method) / "rankings" / f"{batch}.h5"


def _ranked(task: Task, predictions: pd.DataFrame) -> pd.Series:
    """Each answer followed by its runners-up."""
    ranked: list[list[str]] = [[]] * len(predictions)
    answers = list(
        zip(predictions["query"].tolist(), predictions["predicted"].tolist(), strict=True)
    )
    groups = predictions.groupby(["protocol", "method", "batch"], observed=True).indices
    for (protocol, method, batch), rows in groups.items():
        stored = read_leaders(_rankings_file(task, method, batch), protocol)
        firsts = {(query, names[0]): names[:_RANKED] for query, names in stored}
        for row in rows.tolist():
            ranked[row] = list(filter(None, firsts[answers[row]]))
    return pd.Series(ranked, predictions.index, object)


def _shots(task: Task, wanted: set[str]) -> Iterator[Shot]:
    for path in task.inputs("photos"):
        queries = (each for file in task.inputs("poses", path.stem) for each in read_queries(file))
        poses = {each.photo: each.poses or {} for each in queries}
        live = wanted.difference(task.job.sources["retired"][path.stem])
        for name, picture in read_pictures([path], live):
            yield name, picture, poses.get(name, {})


def _scenes(
    task: Task, gallery: Callable[[str], Gallery], detections: pd.DataFrame, method: str
) -> list[tuple[str, Array]]:
    """Photos spread evenly over the dataset, each with the outlines of what was found in it."""
    own = detections[detections["method"] == method]
    firsts, scenes = own.drop_duplicates("query"), []
    for row in firsts[:: max(1, len(firsts) // _SCENES)][:_SCENES].itertuples():
        believed = own[(own["query"] == row.query) & (own["protocol"] == row.protocol)]
        stored = read_rankings(_rankings_file(task, method, row.batch), row.protocol)
        picture = read_picture_named(task.inputs("photos", row.batch), row.query)
        queries = [each for path in task.inputs("poses", row.batch) for each in read_queries(path)]
        answers = []
        for place, query in enumerate(queries):  # the rankings are in the same order
            if query.photo == row.query and stored.scores[place, 0] in believed["score"].array:
                name, verdict = stored.objects[place, 0], stored.verdicts[place] or None
                evidence = gallery(row.protocol).explain(picture, name, (query.poses or {})[name])
                answers.append(Identification(row.photo, name, verdict, evidence=evidence))
        if answers:
            scenes.append((row.query, to_pixels(draw_scene(answers))))
    return scenes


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
