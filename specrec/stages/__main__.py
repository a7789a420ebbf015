"""Run one planned job: python -m specrec.stages RESULTS JOB_FILE."""

import gc
import os
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

from specrec.errors import InputError, MissingLibraryError
from specrec.planning.job import Job
from specrec.stages.task import Task


def main(results: str, job_file: str) -> int:
    gc.set_threshold(100_000)  # or a third of a short job goes on scanning its imports
    job = Job.read(Path(job_file))
    try:
        import_module(f"specrec.stages.{job.rule}").run(Task(Path(results), job))
    except (InputError, MissingLibraryError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    unit = 2**20 if sys.platform == "darwin" else 2**10
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    print(f"{job.rule} took {time.process_time():.2f} CPU seconds and {peak_mb:.0f} MB")
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # outputs are closed, and tearing numba down would add a tenth to a short job
