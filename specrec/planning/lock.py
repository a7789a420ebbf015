"""One run at a time in a results folder."""

import atexit
import errno
import fcntl
import os
from functools import cache
from pathlib import Path

from specrec.errors import InputError
from specrec.planning.job import STATE

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@cache
def lock_results(results: Path) -> None:
    """Hold the folder until this process ends. The system lets go however it ends."""
    (results / STATE).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(results / STATE / "lock", os.O_RDWR | os.O_CREAT, 0o666)
    refusal = f"Another run is writing to {results}. Wait for it, or choose another --out."
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(refusal) from None
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        _lock_by_marker(results / STATE / "lock.owner", refusal)


def _lock_by_marker(marker: Path, refusal: str) -> None:
    """The marker names its process, so a later run on that machine can tell that it has died."""
    from filelock import SoftFileLock, Timeout

    lock = SoftFileLock(marker)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        raise InputError(
            f"{refusal} If it was killed on another machine, delete {marker}"
        ) from None
    atexit.register(lock.release)
