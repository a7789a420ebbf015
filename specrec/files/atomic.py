"""Writing a file so that it is either whole or absent."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL_SUFFIX = ".specrec-partial"


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield partial
        if durable:
            flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def flush(path: Path) -> None:
    with path.open("rb") as written:
        os.fsync(written.fileno())  # NFS reports a full disk only now


def write_text(path: Path, text: str, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def read_record(path: Path) -> dict[str, Any]:
    """A JSON record that can be made again: empty if it is absent or damaged."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def unused_path(folder: Path, stem: str, suffix: str) -> Path:
    """Never that of an existing file, which may be an earlier picture or the user's own."""
    folder.mkdir(parents=True, exist_ok=True)
    path, copy = folder / f"{stem}{suffix}", 1
    while path.exists():
        copy += 1
        path = folder / f"{stem}-{copy}{suffix}"
    return path
