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
        task = Task(results, job, inputs, list(drafts.values()))
        stamps = _stamps(task)
        import_module(f"specrec.stages.{job.rule}").run(task)

        # A job may wait long in a queue, and may even outlive the run that planned it.
        found = digest_files(map(Path, job.digests))
        changed = [path for path, was in job.digests.items() if found.get(Path(path), "") != was]
        if changed or stamps != _stamps(task) or Job.read(job_file).key != job.key:
            what = changed[0] if changed else f"An input of {job.name}"
            raise InputError(f"{what} changed during the run. Run the same command again.")

        written = drafts | {task.relative(path): path for path in task.companions}
        receipt = _receipt(job, stamps, written)
        for output, draft in drafts.items():
            flush(draft)
            write_text(receipt_file(results, output), json.dumps(vars(receipt)))
        for output, draft in reversed(drafts.items()):  # the first one says that all are there
            (results / output).parent.mkdir(exist_ok=True)
            draft.replace(results / output)
    return receipt


def _stamps(task: Task) -> dict[str, str]:
    names = (task.relative(path) for paths in task.named_inputs.values() for path in paths)
    receipts = {name: read_receipt(task.results, name) for name in names}
    return {name: receipt.stamp if receipt else "" for name, receipt in receipts.items()}


def _receipt(job: Job, stamps: dict[str, str], written: dict[str, Path]) -> Receipt:
    unit = 2**20 if sys.platform == "darwin" else 2**10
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
    )
