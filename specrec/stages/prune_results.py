"""Remove a dataset's superseded files. Other methods' files stay while they can be of use."""

import glob
import json
import re
from collections.abc import Iterator
from pathlib import Path

from specrec.files.atomic import PARTIAL_SUFFIX, write_text
from specrec.planning.job import LOGS, job_file, job_name
from specrec.planning.receipts import RECEIPTS, mark, read_receipt
from specrec.stages.task import Task

_NAMED_BY_DIGEST = re.compile(r"[0-9a-f]{20}\.(h5|log)")


def run(task: Task) -> None:
    doomed = [*_of_unplanned_jobs(task), *_of_earlier_galleries(task)]
    for path in doomed:
        path.unlink(missing_ok=True)
    write_text(task.outputs[0], f"{len(doomed)} files removed\n")


def _of_unplanned_jobs(task: Task) -> Iterator[Path]:
    results, live, planned = task.results, task.settings, set(task.job.sources)
    for path in (results / RECEIPTS / task.job.wildcards["dataset"]).glob("*/**/*.h5.json"):
        output = str(path.relative_to(results / RECEIPTS).with_suffix(""))
        if (receipt := read_receipt(results, output)) is None:
            continue
        name = job_name(receipt.rule, receipt.wildcards)
        absent = {k for k, value in receipt.wildcards.items() if value not in live.get(k, [value])}
        if name not in planned and absent != {"method"}:
            if mark(results / output) == receipt.marks[output]:
                yield results / output
            yield from (results / receipt.log, results / job_file(name), path)


def _of_earlier_galleries(task: Task) -> Iterator[Path]:
    """Their links, and the arrays of format 1, which were all named by a digest."""
    linked = json.loads(task.inputs("gallery")[0].read_bytes())
    logs = task.results / LOGS / task.job.wildcards["dataset"]
    methods = [f"methods/{glob.escape(name)}/*" for name in task.settings["method"]]
    for folder in ("gallery", "shapes", "enrolments", "photos", "poses", *methods):
        for path in (*task.folder.glob(f"{folder}/*"), *logs.glob(f"{folder}/*")):
            if _NAMED_BY_DIGEST.fullmatch(path.name) and path.name not in linked:
                yield path
    yield from task.folder.glob(f"gallery/.*{PARTIAL_SUFFIX}")
