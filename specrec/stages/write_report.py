"""report.html, from the datasets' parts and the receipts of the jobs behind them."""

import json
from collections import defaultdict
from urllib.parse import unquote

from specrec.files.atomic import write_text
from specrec.planning.job import job_name
from specrec.planning.receipts import Receipt, read_receipt
from specrec.report.page import StageTime, render_page
from specrec.stages.task import Task


def run(task: Task) -> None:
    sections = [json.loads(path.read_bytes()) for path in task.inputs("sections")]
    receipts = _receipts_behind(task)
    rules = list(dict.fromkeys(receipt.rule for receipt in receipts))
    times: dict[tuple[str, str], StageTime] = defaultdict(StageTime)
    for receipt in sorted(receipts, key=lambda receipt: rules.index(receipt.rule)):
        time = times[receipt.rule, unquote(receipt.wildcards.get("method", ""))]
        time.jobs += 1
        time.seconds += receipt.seconds
        time.peak_mb = max(time.peak_mb, receipt.peak_mb)
    page = render_page(sections, task.settings, times, task.job.sources["command"])
    write_text(task.outputs[0], page)


def _receipts_behind(task: Task) -> list[Receipt]:
    """One for each job, after those of its inputs."""
    seen, found = set(), {}

    def visit(output: str) -> None:
        if output not in seen and (receipt := read_receipt(task.results, output)):
            seen.add(output)
            for name in receipt.inputs:
                visit(name)
            found[job_name(receipt.rule, receipt.wildcards)] = receipt

    for path in (*task.inputs("sections"), *task.inputs("tables")):
        visit(task.relative(path))
    return list(found.values())
