"""specrec check"""

from argparse import Namespace
from itertools import batched
from pathlib import Path

from specrec.config import Config, parse_config, read_config
from specrec.dataset.check import check_dataset, describe
from specrec.dataset.model import Dataset, Problem
from specrec.errors import capped
from specrec.files.atomic import unused_path
from specrec.files.weights import NO_SEGMENTER
from specrec.planning.history import History
from specrec.planning.places import check_outside
from specrec.planning.recognition_jobs import RecognitionJobs
from specrec.planning.selection import describe_left_out, may_need_segmenter

_PROBLEMS_SHOWN = 100


def main(arguments: Namespace) -> int:
    config = parse_config(read_config(arguments.config))
    if arguments.pictures:
        dataset, problems = _check_and_draw(arguments.dataset, arguments.pictures)
    else:
        dataset, problems = check_dataset(arguments.dataset)
    print(describe(dataset))
    if not any(problem.severity == "error" for problem in problems):
        print(_forecast(dataset, config))
    print()
    lines = [f"{problem.severity}: {problem}" for problem in problems] or ["No problems found."]
    print(*(lines if arguments.all else capped(lines, _PROBLEMS_SHOWN)), sep="\n")
    if len(lines) > _PROBLEMS_SHOWN and not arguments.all:
        print("Add --all to see them.")
    return int(any(problem.severity != "warning" for problem in problems))


def _check_and_draw(source: Path, folder: Path) -> tuple[Dataset, list[Problem]]:
    from specrec.report.contact_sheets import ROWS, ScanRow, draw_contact_sheet, scan_row

    check_outside([source], [folder])
    rows: list[ScanRow] = []
    checked = check_dataset(source, lambda name, shape: rows.append(scan_row(name, shape)))
    for number, sheet in enumerate(batched(rows, ROWS, strict=False), 1):
        path = unused_path(folder, f"scans-{number:03}", ".png")
        draw_contact_sheet(sheet).savefig(path)
        print(f"Drew {path}")
    return checked


def _forecast(dataset: Dataset, config: Config) -> str:
    segments = may_need_segmenter(dataset) and config.segmenter != NO_SEGMENTER
    weights = config.segmenter if segments else None  # stands for their digest: nothing is fetched
    plan = RecognitionJobs(dataset, {}, config, dataset.name, History(), weights)
    minutes = sum(job.seconds for job in plan.jobs) / 60
    lines = [f"Methods: {', '.join(plan.protocols) or 'none'}"]
    lines += [f"Left out: {methods}" for methods in describe_left_out(plan.left_out)]
    lines.append(
        f"Cost of a run: {len(plan.jobs)} jobs, roughly {max(round(minutes), 1)} min of CPU"
    )
    return "\n".join(lines)
