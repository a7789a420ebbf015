"""Running the real command, and seeing what it did."""

import atexit
import csv
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pytest

from specrec.planning.processes import JOB_ENVIRONMENT

COMMAND = [sys.executable, "-P", "-m", "specrec"]


@cache
def preloaded_python():
    """Stands in for `python -m`, but has imported everything. It hears no signal and no limit."""
    if sys.platform != "linux":  # elsewhere the libraries do not survive a fork
        return sys.executable
    folder, sources = Path(tempfile.mkdtemp()), Path(__file__).with_name("preloaded")
    python, address = folder / "python", folder / "socket"
    client = shlex.join(map(str, [sys.executable, "-IS", sources / "client.py", address]))
    python.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
    python.chmod(0o700)
    # Libraries read a job's settings as they load.
    settings = dict(each.split("=") for each in JOB_ENVIRONMENT)
    settings |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    server = subprocess.Popen(
        [sys.executable, "-P", sources / "server.py", address, python],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | settings,
    )
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.communicate)
    assert server.stdout.readline() == b"ready\n"
    return str(python)


def known_fault(reason):
    """A mark that must go once the fault is mended."""
    return pytest.mark.xfail(reason=reason, strict=True)


def specrec(*words, status=0, env=None, fresh=False, **options):
    """With `fresh`, the command and each of its jobs start a new interpreter, as a user's do."""
    python = sys.executable if fresh else preloaded_python()
    done = subprocess.run(
        [python, *COMMAND[1:], *map(str, words)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def numbers(row, *columns):
    """All the numbers in these cells."""
    return np.array(" ".join(row[column] for column in columns).split(), float)


def write_rows(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)


def snapshot(folder, pattern="*"):
    """Enough of each file to see that it was rewritten."""
    stamps = {path: path.stat() for path in Path(folder).rglob(pattern) if path.is_file()}
    return {path: (each.st_ino, each.st_mtime_ns) for path, each in stamps.items()}


def work_since(before, folder):
    """How many HDF5 files each rule, and each method, has written since a snapshot."""
    work = Counter()
    for path, stamp in snapshot(folder, "*.h5").items():
        if before.get(path) != stamp and path.parent.name not in ("gallery", "kept"):
            with h5py.File(path) as file:
                method = f" {path.parts[-3]}" if "methods" in path.parts else ""
                work[file.attrs["rule"] + method] += 1
    return dict(work)


def outcome(folder):
    """What two runs on the same data must share: their tables, and their files' names."""
    folder = Path(folder)
    files = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    kept = [path for path in files if path.parts[0] not in (".snakemake", ".specrec")]
    return {path: (folder / path).read_text() if path.suffix == ".csv" else None for path in kept}
