"""For each file that a job wrote, a record of what it was made from and how it looked."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from specrec.files.atomic import read_record
from specrec.planning.job import STATE

RECEIPTS = f"{STATE}/receipts"

_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Receipt:
    """Paths are relative to the results folder."""

    rule: str
    wildcards: dict[str, str]
    key: str
    settings: dict
    members: dict[str, str]
    inputs: dict[str, str]  # their stamps
    stamp: str  # a digest of the key, the members and the inputs
    marks: dict[str, str]  # of all the files that the job wrote
    log: str
    seconds: float
    peak_mb: float
    recipe: str = ""  # a digest of the keys of this job and all before it, whatever their members


def receipt_file(results: Path, output: str) -> Path:
    return results / RECEIPTS / f"{output}.json"


def read_receipt(results: Path, output: str) -> Receipt | None:
    fields = read_record(receipt_file(results, output))
    return Receipt(**fields) if fields else None


def mark(path: Path) -> str | None:
    """Tells whether a file is as it was written. Arrays are too large to read again on each run."""
    try:
        with path.open("rb") as file:
            content = file.read(_HEAD_BYTES if path.suffix == ".h5" else -1)
        return f"{path.stat().st_size} {hashlib.sha256(content).hexdigest()[:32]}"
    except FileNotFoundError, IsADirectoryError:
        return None
