"""Comparing a plan with the results folder, and making the folder ready for it."""

import os
import shutil
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from specrec.errors import capped
from specrec.files.atomic import PARTIAL_SUFFIX, write_text
from specrec.planning.job import STATE, Job
from specrec.planning.receipts import mark, read_receipt
from specrec.store.names import GALLERY


def outdated_jobs(results: Path, jobs: Sequence[Job]) -> list[Job]:
    """Those whose outputs are absent, altered, or made from anything but what is planned now."""
    makers = {output: job for job in jobs for output in job.outputs}

    @cache
    def stamp(first_output: str) -> str | None:
        job, receipt = makers[first_output], read_receipt(results, first_output)
        is_current = (
            receipt is not None
            and receipt.key == job.key
            and job.members.items() <= receipt.members.items()
            and all(output in receipt.marks for output in job.outputs)
            and all(mark(results / path) == seen for path, seen in receipt.marks.items())
            and all(
                path in makers and stamp(makers[path].outputs[0]) == seen
                for path, seen in receipt.inputs.items()
            )
        )
        return receipt.stamp if receipt and is_current else None

    return [job for job in jobs if stamp(job.outputs[0]) is None]


def write_job_file(path: Path, job: Job, results: Path, *, is_due: bool) -> None:
    """Snakemake runs a job whose file is newer than its outputs."""
    text = job.to_json()
    if is_due or not path.exists() or path.read_bytes() != text.encode():
        write_text(path, text, durable=False)
    for output in (results / name for name in job.outputs if is_due):
        if output.exists() and output.stat().st_mtime >= path.stat().st_mtime:
            os.utime(output, (1, 1))  # a clock was ahead


def clear_the_way(results: Path, due: Sequence[Job]) -> list[str]:
    """Prepare for jobs that will run, and say what that does to earlier results.

    What specrec did not write is kept aside. Its own tables and figures go at once, so that a
    failed run leaves none that is outdated; arrays and the gallery stay until they are replaced.
    """
    notes = list(dict.fromkeys(_changed_settings(results, due)))
    kept = []
    for output in (output for job in due for output in job.outputs):
        path = results / output
        if not path.exists():
            continue
        receipt = read_receipt(results, output)
        is_ours = receipt and receipt.marks[output] == mark(path)
        is_private = path.name.startswith(".") or output.startswith(f"{STATE}/")
        if not is_ours and not is_private:
            why = "has changed since specrec wrote it" if receipt else "has no receipt in " + STATE
            kept.append(f"{output} {why}, so it is kept as {_keep(path)}")
        elif path.name != GALLERY and (path.suffix != ".h5" or path.stem == "evaluation"):
            path.unlink()
    for folder in {(results / job.outputs[0]).parent for job in due}:
        for partial in folder.glob(f".*{PARTIAL_SUFFIX}/"):
            shutil.rmtree(partial, ignore_errors=True)
    return notes + capped(kept)


def _keep(path: Path) -> Path:
    home = path.parent / "kept"
    home.mkdir(exist_ok=True)
    names = (home / f"{path.stem}-{number}{path.suffix}" for number in count(1))
    place = next(name for name in names if not name.exists())
    # The gallery must go on answering until the new one is whole.
    (shutil.copy2 if path.name == GALLERY else shutil.move)(path, place)
    return place.resolve()


def _changed_settings(results: Path, due: Sequence[Job]) -> Iterator[str]:
    for job in (job for job in due if job.rule == "rank_batch"):
        if receipt := read_receipt(results, job.outputs[0]):
            old, new = dict(_leaves(receipt.settings)), dict(_leaves(job.settings))
            changed = [key for key in new if old.get(key, new[key]) != new[key]]
            if changed:
                dataset, method = (unquote(job.wildcards[key]) for key in ("dataset", "method"))
                listed = ", ".join(f"{key} was {old[key]}" for key in changed)
                yield (
                    f"{dataset}: replacing the rankings of {method}, which had other settings "
                    f"({listed}). A sweep, or another --out, keeps both."
                )


def _leaves(settings: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _leaves(value)
        else:
            yield key, list(value) if isinstance(value, tuple) else value
