"""Running one job, whose outputs appear whole, with their receipts, or not at all."""

import json
import resource
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from specrec.errors import InputError
from specrec.files.atomic import PARTIAL_SUFFIX, flush, write_text
from specrec.files.fingerprints import digest_files, digest_value
from specrec.planning.job import Job
from specrec.planning.receipts import Receipt, mark, read_receipt, receipt_file
from specrec.stages.task import Task


def run_job(results: Path, job_file: Path, inputs: dict[str, list[Path]]) -> Receipt:
    job = Job.read(job_file)
    sys.path += job.import_roots
    home = (results / job.outputs[0]).parent
    home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(PARTIAL_SUFFIX, ".", home) as staging:
        drafts = {output: Path(staging, Path(output).name) for output in job.outputs}
        behind = _receipts_of(results, inputs)
        recipe = digest_value([job.key, [each and each.recipe for each in behind.values()]])
        task = Task(results, job, inputs, list(drafts.values()), recipe)
        stamps = _stamps(behind)
        import_module(f"specrec.stages.{job.rule}").run(task)

        # A job may wait long in a queue, and may even outlive the run that planned it.
        found = digest_files(map(Path, job.digests))
        changed = [path for path, was in job.digests.items() if found.get(Path(path), "") != was]
        is_stale = stamps != _stamps(_receipts_of(results, inputs))
        if changed or is_stale or Job.read(job_file).key != job.key:
            what = changed[0] if changed else f"An input of {job.name}"
            raise InputError(f"{what} changed during the run. Run the same command again.")

        written = drafts | {task.relative(path): path for path in task.companions}
        receipt = _receipt(task, stamps, written)
        for output, draft in drafts.items():
            flush(draft)
            write_text(receipt_file(results, output), json.dumps(vars(receipt)))
        for output, draft in reversed(drafts.items()):  # the first one says that all are there
            (results / output).parent.mkdir(exist_ok=True)
            draft.replace(results / output)
    return receipt


def _receipts_of(results: Path, inputs: dict[str, list[Path]]) -> dict[str, Receipt | None]:
    names = (str(path.relative_to(results)) for paths in inputs.values() for path in paths)
    return {name: read_receipt(results, name) for name in names}


def _stamps(receipts: dict[str, Receipt | None]) -> dict[str, str]:
    return {name: receipt.stamp if receipt else "" for name, receipt in receipts.items()}


def _receipt(task: Task, stamps: dict[str, str], written: dict[str, Path]) -> Receipt:
    job, unit = task.job, 2**20 if sys.platform == "darwin" else 2**10
    return Receipt(
        job.rule,
        job.wildcards,
        job.key,
        job.settings,
        job.members,
        stamps,
        digest_value([job.key, job.members, stamps]),
        {name: mark(path) or "" for name, path in written.items()},
        job.log,
        time.process_time(),
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit,
        task.recipe,
    )
