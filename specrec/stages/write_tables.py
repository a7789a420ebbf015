"""The recognition rates of all datasets, and the summary with which `specrec run` ends."""

import json

import pandas as pd

from specrec.files.atomic import write_text
from specrec.report.tables import (
    compare_in_latex,
    format_rates,
    to_csv,
    to_latex,
    to_markdown,
    to_text,
)
from specrec.stages.task import Task
from specrec.store.data_frames import read_data_frame
from specrec.store.hdf5 import open_file


def run(task: Task) -> None:
    tables, problems, remarks = [], {}, []
    for path in task.inputs("evaluations"):
        with open_file(path) as file:
            tables.append(read_data_frame(file, "rates"))
            problems[path.parent.resolve().name] = read_data_frame(file, "problems").to_dict(
                "records"
            )
            remarks += read_data_frame(file, "remarks")["remark"].tolist()
    rates = pd.concat(tables, ignore_index=True)
    shown = format_rates(rates)
    counted = shown[
        (rates["queries"] > 0)
        | (rates["skipped"] > 0)
        | rates.filter(like="ar_").notna().any(axis=1)
    ]
    table = to_text(counted) if len(counted) else ""
    summary = {"table": table, "remarks": remarks, "problems": problems}
    texts = [
        to_csv(rates),
        to_markdown(shown),
        to_latex(shown),
        compare_in_latex(rates),
        json.dumps(summary),
    ]
    for path, text in zip(task.outputs, texts, strict=True):
        write_text(path, text)
