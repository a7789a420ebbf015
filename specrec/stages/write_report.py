"""report.html, from the datasets' parts and the jobs' logs."""

import json
import re
from collections import defaultdict

from specrec.files.atomic import write_text
from specrec.report.page import StageTime, render_page
from specrec.stages.task import Task

_COST = re.compile(rb"took ([\d.]+) CPU seconds and (\d+) MB")


def run(task: Task) -> None:
    sections = [json.loads(path.read_bytes()) for path in task.inputs("sections")]
    times: dict[tuple[str, str], StageTime] = defaultdict(StageTime)
    for stage, method, log in task.job.sources:
        time, path = times[stage, method], task.results / log
        time.jobs += 1
        if path.exists() and (cost := _COST.search(path.read_bytes())):
            time.timed += 1
            time.seconds += float(cost[1])
            time.peak_mb = max(time.peak_mb, float(cost[2]))
    write_text(task.outputs[0], render_page(sections, task.settings, times))
