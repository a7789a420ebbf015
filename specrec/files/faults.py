"""Telling a fault of the machine from a fault of a file. Decoders report both alike."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from specrec.errors import InputError, MachineError
from specrec.files.images import image_size

_OF_THE_MACHINE = (errno.EIO, errno.EMFILE, errno.ENFILE, errno.ESTALE, errno.ETIMEDOUT)
_NO_MEMORY = re.compile(
    r"(out of|insufficient|not enough|allocate) memory|MemoryError|bad_alloc", re.I
)
_BYTES_PER_PIXEL = 16  # as much as any decoder needs


@contextmanager
def blaming_the_machine(path: Path) -> Iterator[None]:
    """Raise `MachineError` where reading the photo at `path` fails through no fault of its own."""
    try:
        yield
    except Exception as error:
        if reason := _machine_fault(error, path):
            raise MachineError(f"{path}: {reason}. The file may be sound; try again.") from error
        raise


def _machine_fault(error: BaseException, path: Path) -> str | None:
    causes = [cause for cause in _chain(error) if not isinstance(cause, InputError)]
    for cause in causes:
        if isinstance(cause, OSError) and cause.errno in _OF_THE_MACHINE:
            return f"the system could not read it ({cause.strerror})"
    said = " ".join(map(repr, causes)).replace(str(path), "")
    if causes and (_NO_MEMORY.search(said) or _lacks_room(path)):
        return "there was not enough memory to read it"
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _lacks_room(path: Path) -> bool:
    """libjpeg and libwebp call a stream broken when they cannot allocate."""
    try:
        with suppress(InputError):
            np.empty((*image_size(path), _BYTES_PER_PIXEL), np.uint8)
    except MemoryError:
        return True
    return False
