"""A run's claim on the results folder: the lock, the jobs' files and the published outputs."""

import fcntl
import json
import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from specrec.errors import InputError
from specrec.files.atomic import write_text
from specrec.planning.job import GALLERY, STATE, Job, job_file


@cache
def lock_results(results: Path) -> None:
    """Hold the folder until this process ends. The system lets go however it ends."""
    (results / STATE).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(results / STATE / "lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another run is writing to {results}. Wait for it, or choose another --out."
        ) from None


def write_job_files(results: Path, jobs: Iterable[Job]) -> None:
    """An unchanged job keeps its file's date, which tells Snakemake that it need not run."""
    for job in jobs:
        path, text = results / job_file(job.folder, job.key), job.to_json()
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            write_text(path, text)


def withdraw_stale_outputs(results: Path, jobs: Sequence[Job]) -> None:
    """Remove published outputs that these jobs will replace, so that a failed run leaves none.

    Their names are fixed, so a ledger records which job wrote each, and thereby that it is ours.
    """
    path = results / STATE / "published.json"
    ledger = json.loads(path.read_bytes()) if path.exists() else {}
    planned = {output: job.key for job in jobs if job.is_published for output in job.outputs}
    stale = {output: key for output, key in planned.items() if ledger.get(output) != key}
    present = [output for output in stale if (results / output).exists()]
    if foreign := [output for output in present if output not in ledger]:
        raise InputError(
            f"These files in {results.resolve()} are in the way, and {STATE} there has no record "
            f"that specrec wrote them: {', '.join(foreign)}. Move them, or choose another --out."
        )
    for output in present:
        if Path(output).name == GALLERY:
            # `identify` can use the old one until the new one is made. Its date makes it due.
            os.utime(results / output, (1, 1))
        else:
            (results / output).unlink()
    if stale:
        write_text(path, json.dumps(ledger | stale))
