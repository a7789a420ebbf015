"""A dataset's predictions, rates and problems. No earlier stage is given a query's label."""

import pandas as pd

from specrec.evaluation.predictions import COLUMNS, tabulate_predictions
from specrec.evaluation.rates import catalogued, recognition_rate, verdict_rates
from specrec.files.atomic import write_text
from specrec.methods.registry import method_folder
from specrec.report.tables import to_csv
from specrec.stages.task import Task
from specrec.store.objects import stored_unaligned
from specrec.store.photos import read_unreadable
from specrec.store.rankings import read_rankings
from specrec.store.tables import write_table

_UNALIGNED = "could not be aligned, so it counts as unknown. A mask may help."
_UNALIGNED_REFERENCE = (
    "could not be aligned with its object's scan, so it is unused. "
    "Check `up` and `front` in dataset.yaml, or add a mask."
)
_TIED = "no method can tell its best two objects apart, so the answer is a guess. Is it blank?"
_MOSTLY_UNKNOWN = (
    "most labelled photos fit no object. Check `up`, `front`, `registration` and `pixel_size`; "
    "the report shows how the scans were placed."
)


def run(task: Task) -> None:
    photos, protocols = task.job.sources["photos"], task.settings["protocols"]
    labels = {row["name"]: row["label"] for row in photos}
    retired = {batch: set(names) for batch, names in task.job.sources["retired"].items()}
    unreadable = task.job.sources["refused"] | {
        name: problem
        for path in task.inputs("photos")
        for name, problem in read_unreadable(path).items()
        if name not in retired[path.stem]
    }
    tables, rates = [], []
    for protocol in sorted({each for used in protocols.values() for each in used}):
        references = {row["name"] for row in photos if row["reference"] == protocol}
        for method in (method for method in protocols if protocol in protocols[method]):
            rankings = {
                path.stem: read_rankings(path, protocol).without(retired[path.stem])
                for path in task.inputs("rankings")
                if path.parts[-3] == method_folder(method)
            }
            table = tabulate_predictions(protocol, method, rankings, labels, references)
            tables.append(table)
            rates.append(
                {"dataset": task.settings["dataset"], "protocol": protocol, "method": method}
                | recognition_rate(table)
                | {"skipped": len(unreadable.keys() - references)}
                | verdict_rates(table)
            )
    predictions = pd.concat(tables, ignore_index=True)
    problems = _problems(task, unreadable, predictions)

    write_text(task.outputs[1], to_csv(predictions[COLUMNS]))
    write_text(task.outputs[2], to_csv(problems[["file", "problem"]]))
    with task.create() as file:
        write_table(file, "predictions", predictions)
        write_table(file, "rates", pd.DataFrame(rates))
        write_table(file, "problems", problems)


def _problems(task: Task, unreadable: dict[str, str], predictions: pd.DataFrame) -> pd.DataFrame:
    rows = [(name, problem, True) for name, problem in sorted(unreadable.items())]
    unaligned = set(predictions.loc[predictions["predicted"] == "", "photo"])
    others = [(name, _UNALIGNED) for name in unaligned] + [
        *map(tuple, task.job.sources["warnings"])
    ]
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
