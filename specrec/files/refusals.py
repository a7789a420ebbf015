"""Tell a fault of a user's file from a fault of the machine."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from specrec.errors import InputError, MissingLibraryError

_MACHINE_ERRORS = {
    getattr(errno, name)
    for name in ("ENOMEM", "EIO", "EMFILE", "ENFILE", "ENOSPC", "EDQUOT", "ESTALE", "ETIMEDOUT")
}
# As OpenCV, Pillow, LibRaw, libheif, libavif, libjpeg, HDF5 and C++ itself put it.
_OUT_OF_MEMORY = re.compile(
    r"(?i)[iu]nsufficient ?memory|out.of.memory|not enough memory|memory allocation"
    r"|bad_alloc|(unable|failed) to allocate|cannot allocate"
)


def raise_machine_fault(error: BaseException) -> None:
    """Raise `MemoryError` or `OSError` if a library failed through no fault of the file."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, MemoryError):
            raise cause
        if isinstance(cause, OSError) and cause.errno in _MACHINE_ERRORS:
            raise cause
        if _OUT_OF_MEMORY.search(str(cause)):
            raise MemoryError(str(cause)) from error
        cause = cause.__cause__ or cause.__context__


@contextmanager
def refusing_bad_file(path: Path) -> Iterator[None]:
    """Turn a failure to open or parse a user's file into an `InputError`."""
    try:
        if path.stat().st_size == 0:
            raise InputError("the file is empty. Copy it again from its source")
        yield
    except InputError, MissingLibraryError, ImportError:
        raise
    except FileNotFoundError as error:
        raise InputError("the file does not exist. Restore it, or correct its path") from error
    except PermissionError as error:
        raise InputError("the file may not be read. Change its permissions") from error
    except Exception as error:  # each parser has exceptions of its own for a damaged file
        raise_machine_fault(error)
        cause = " ".join(str(error).replace(str(path), path.name).split())[:200]
        raise InputError(
            f"it is truncated, damaged or not in the {path.suffix[1:].upper()} format ({cause}). "
            "Copy or export it again"
        ) from error
