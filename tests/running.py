"""Running the real command, and seeing what it did."""

import csv
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest

COMMAND = [sys.executable, "-P", "-m", "specrec"]


def known_fault(reason):
    """A mark that must go once the fault is mended."""
    return pytest.mark.xfail(reason=reason, strict=True)


def specrec(*words, status=0, env=None, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, words)],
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
