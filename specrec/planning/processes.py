"""Starting and stopping the jobs' processes."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from specrec.planning.job import STATE

_PACKAGE = Path(__file__).parents[1]
JOB_ENVIRONMENT = [
    # Snakemake limits the threads of BLAS and OpenMP, but does not know OpenCV.
    "OPENCV_FOR_THREADS_NUM=1",
    # Otherwise glibc returns each large temporary array to the kernel, which can triple the time.
    f"MALLOC_MMAP_THRESHOLD_={32 * 2**20}",
    f"MALLOC_TRIM_THRESHOLD_={256 * 2**20}",
]


def stage_command(results: Path, *, in_conda: bool) -> list[str]:
    """In a conda environment the libraries are its own, but specrec is the one that planned."""
    python = [sys.executable]
    if in_conda:
        link = results / STATE / "code" / "specrec"
        if link.resolve() != _PACKAGE.resolve():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(_PACKAGE)
        python = [f"PYTHONPATH={link.parent}", "python"]
    return ["env", *JOB_ENVIRONMENT, *python, "-P", "-m", "specrec.stages", str(results)]


def lift_default_rate_limit(scheduling: Any) -> None:
    """Under any limit, each job leaves a timer that wakes Snakemake's scheduler every second.

    After some hundreds of jobs that takes a whole core, and no flag turns it off.
    """
    limit = scheduling.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        scheduling.max_jobs_per_timespan = None


def cancel_jobs_on_sigterm() -> None:
    """Snakemake would wait for them, which on a cluster can take hours."""

    def cancel(*_: object) -> None:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.terminate()
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGTERM, cancel)
