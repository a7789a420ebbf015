"""A dataset's predictions, rates and problems. No earlier stage is given a query's label."""

import pandas as pd

from specrec.dataset.model import DEFAULT_PROTOCOL
from specrec.evaluation.predictions import COLUMNS, tabulate_answers
from specrec.evaluation.rates import catalogued, recognition_rate, verdict_rates
from specrec.evaluation.remarks import remark_on_references, remark_on_unlabelled
from specrec.files.atomic import write_text
from specrec.methods.registry import method_folder
from specrec.report.tables import to_csv
from specrec.stages.pose_scoring import PoseScoring
from specrec.stages.task import Task
from specrec.store.data_frames import write_data_frame
from specrec.store.objects import stored_unaligned, stored_warnings
from specrec.store.photos import read_unreadable
from specrec.store.rankings import read_rankings

_SHEET = [
    "name",
    "photo",
    "label",
    "reference",
    "truth",
    "bop",
    "box",
    "camera",
    "path",
    "is_targeted",
]
_UNALIGNED = "could not be aligned, so it counts as unknown. A box or a mask may help."
_UNALIGNED_REFERENCE = (
    "could not be aligned with its object's scan, so it is unused. "
    "Add a box or a mask, or check `registration` in dataset.yaml."
)
_UNRELATED = "it has no estimate for any of these photos. Is it for another dataset?"
_TIED = "no method can tell its best two objects apart, so the answer is a guess. Is it blank?"
_MOSTLY_UNKNOWN = (
    "most labelled photos fit no object. The report shows how the scans were placed. Check "
    "`registration`, and unless it is auto, `up`, `front` and `pixel_size`."
)


def run(task: Task) -> None:
    sources, protocols = task.job.sources, task.settings["protocols"]
    sheet = pd.DataFrame(sources["photos"], columns=_SHEET, dtype=object).set_index("name")
    retired = {batch: set(names) for batch, names in sources["retired"].items()}
    unreadable = {
        name: problem
        for path in task.inputs("photos")
        for name, problem in read_unreadable(path).items()
        if name not in retired[path.stem]
    }
    scoring = PoseScoring(task, sheet.drop(list(unreadable)))
    firsts, found, rates = [], [], []
    for protocol in sorted({each for used in protocols.values() for each in used}):
        references = set(sheet.index[sheet["reference"] == protocol])
        about = {"dataset": task.settings["dataset"], "protocol": protocol}
        skipped = {"skipped": len(unreadable.keys() - references) + len(sources["refused"])}
        for method in (method for method in protocols if protocol in protocols[method]):
            rankings = {
                path.stem: read_rankings(path, protocol).without(retired[path.stem])
                for path in task.inputs("rankings")
                if path.parts[-3] == method_folder(method)
            }
            answers = tabulate_answers(protocol, method, rankings, sheet, references)
            firsts.append(first := answers.drop_duplicates("query"))
            found.append(scoring.believed(answers))
            poses = scoring.score(method, found[-1], references)
            rates.append(
                about
                | {"method": method}
                | recognition_rate(first)
                | skipped
                | verdict_rates(first)
                | poses
            )
        for system, poses in scoring.score_others(references):
            rates.append(
                about | {"method": system} | recognition_rate(first[:0]) | {"skipped": 0} | poses
            )
    predictions = pd.concat(firsts, ignore_index=True)
    skips = [(sheet.loc[name, "photo"], problem) for name, problem in unreadable.items()]
    skips += map(tuple, sources["refused"])
    problems = _problems(task, skips, predictions, scoring.unrelated)

    outputs = {path.name: path for path in task.outputs}
    write_text(outputs["predictions.csv"], to_csv(predictions[COLUMNS], numbers=("R", "t")))
    write_text(outputs["problems.csv"], to_csv(problems[["file", "problem"]]))
    with task.create() as file:
        write_data_frame(file, "predictions", predictions)
        write_data_frame(file, "rates", pd.DataFrame(rates))
        write_data_frame(file, "problems", problems)
        write_data_frame(file, "remarks", _remarks(task, sheet, predictions))
        if task.settings["find"] == "all":
            detections = pd.concat(found, ignore_index=True)
            write_text(outputs["detections.csv"], to_csv(detections[COLUMNS], numbers=("R", "t")))
            write_data_frame(file, "detections", detections)


def _remarks(task: Task, sheet: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    remarks = [*remark_on_references((sheet["reference"] == DEFAULT_PROTOCOL).sum())]
    if sheet.empty:
        remarks.append(f"objects enrolled: {len(task.job.sources['scans']):,}. It has no photos")
    elif task.settings["find"] == "one":
        remarks += remark_on_unlabelled(predictions)
    named = [f"{task.settings['dataset']}: {remark}" for remark in remarks]
    return pd.DataFrame({"remark": named}, dtype=object)


def _problems(
    task: Task, skips: list[tuple[str, str]], predictions: pd.DataFrame, unrelated: set[str]
) -> pd.DataFrame:
    rows = [(name, problem, True) for name, problem in sorted(skips)]
    unaligned = set(predictions.loc[predictions["predicted"] == "", "photo"])
    others = [(name, _UNALIGNED) for name in unaligned] + [
        *map(tuple, task.job.sources["warnings"])
    ]
    for name, warnings in stored_warnings(task.objects("shapes")).items():
        others += [(task.job.sources["scans"][name], warning) for warning in warnings]
    others += [(name, _UNRELATED) for name in unrelated]
    tied = predictions.groupby("photo")["tied"].all()
    others += [(name, _TIED) for name in tied.index[tied]]
    for _, verdicts in catalogued(predictions).groupby("method")["verdict"]:
        if (verdicts == "unknown").mean() > 0.5:
            others.append(("dataset.yaml", _MOSTLY_UNKNOWN))
            break
    for names in stored_unaligned(task.objects("enrolments")).values():
        others += [(name, _UNALIGNED_REFERENCE) for name in names]
    rows += [(name, problem, False) for name, problem in sorted(others)]
    return pd.DataFrame(rows, columns=["file", "problem", "skipped"]).astype({"skipped": bool})
