"""Run one planned job: python -m specrec.stages RESULTS job=FILE [INPUT=FILE ...]."""

import gc
import os
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from specrec.errors import InputError, MissingLibraryError
from specrec.stages.running import run_job


def main(results: str, *words: str) -> int:
    gc.set_threshold(100_000)  # or a third of a short job goes on scanning its imports
    inputs = defaultdict(list)
    for role, _, path in (word.partition("=") for word in words):
        inputs[role].append(Path(path))
    (job_file,) = inputs.pop("job")
    try:
        done = run_job(Path(results), job_file, dict(inputs))
    except (InputError, MissingLibraryError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("error: a job ran out of memory. Try fewer --cores.", file=sys.stderr)
        return 1
    print(f"{done.rule} took {done.seconds:.2f} CPU seconds and {done.peak_mb:.0f} MB")
    return 0


def _end_with(run: int) -> None:
    """The lock dies with Snakemake's process, so its jobs must too."""
    with suppress(ProcessLookupError):
        while True:
            os.kill(run, 0)
            time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    if run := os.environ.get("SPECREC_RUN"):
        threading.Thread(target=_end_with, args=[int(run)], daemon=True).start()
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # outputs are closed, and tearing numba down would add a tenth to a short job
