"""Fingerprints of files' contents."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from specrec.files.atomic import read_record, write_text

# A file can change again within one tick of a coarse file-system clock and keep its stamps.
_SETTLED_NS = 2_000_000_000


def digest_files(paths: Iterable[Path], cache: Path | None = None) -> dict[Path, str]:
    """Digest every file that can be read, and leave out the rest.

    With a `cache`, a file is read again only if its size, mtime, ctime or inode has changed.
    """
    known = read_record(cache) if cache else {}
    settled = time.time_ns() - _SETTLED_NS
    digests, remembered = {}, {}
    for path in dict.fromkeys(paths):
        try:
            status = path.stat()
            stamps = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
            old_stamps, digest = known.get(str(path), (None, None))
            digests[path] = digest if stamps == old_stamps else _digest(path)
        except OSError:
            continue
        if status.st_ctime_ns < settled:
            remembered[str(path)] = [stamps, digests[path]]
    if cache and remembered != known:
        write_text(cache, json.dumps(remembered))
    return digests


def digest_value(value: Any, default: Callable[[Any], Any] | None = None) -> str:
    """Digest what JSON can hold. `default` converts anything else."""
    return hashlib.sha256(json.dumps(value, default=default).encode()).hexdigest()[:20]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
