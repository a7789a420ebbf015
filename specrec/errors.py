"""Errors that users can mend. The command prints them without a traceback."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

_LINES_SHOWN = 30


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names the cause and the remedy."""


class MissingLibraryError(RuntimeError):
    """An optional library is absent. Unlike bad input, this never just skips a photo."""


class MachineError(OSError):
    """Memory or a device failed. That says nothing of the file, so it is never stored."""


def capped(lines: Sequence[str], most: int = _LINES_SHOWN) -> list[str]:
    """A list of problems that is short enough to read."""
    rest = len(lines) - most
    return [*lines[:most], f"and {rest:,} more"] if rest > 0 else list(lines)


def require(module: str, *, extra: str, purpose: str, system: str = "") -> ModuleType:
    """Import an optional library, or say what to install."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingLibraryError(
            f"{purpose} needs the '{extra}' extra: "
            f"in a clone of specrec, run pip install '.[{extra}]'"
        ) from error
    except (ImportError, OSError) as error:
        raise MissingLibraryError(
            f"{purpose} needs {module}, which lacks a system library ({error}). {system}".strip()
        ) from error
