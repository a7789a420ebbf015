"""Names that differ only in how they were typed."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence


def composed(name: str) -> str:
    """The same text whether an accent is one character or two, as macOS writes it."""
    return unicodedata.normalize("NFC", name)


def folded(name: str) -> str:
    return composed(name).casefold()


def closest(name: str, known: Iterable[str], *, cutoff: float = 0.6) -> str | None:
    spellings = {folded(each): each for each in known}
    matches = difflib.get_close_matches(folded(name), spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str], otherwise: str) -> str:
    """A remedy that starts with the likeliest spelling, if there is one."""
    meant = closest(name, known)
    return otherwise if meant is None else f"Did you mean {meant!r}? {otherwise}"


def some_of(names: Sequence[str], *, shown: int = 5) -> str:
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest
