"""Finding the files that a dataset names or holds."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from specrec.dataset.model import Problem, absolute
from specrec.dataset.spelling import folded
from specrec.files.scans import GEOMETRY_SUFFIXES, side_files

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "icon\r"}


def visible_entries(folder: Path) -> list[Path]:
    """A folder's content in order, without hidden files or those that systems leave behind."""
    names = sorted(entry.name for entry in folder.iterdir())
    return [
        folder / name
        for name in names
        if not name.startswith((".", "~$")) and name.casefold() not in _SYSTEM_FILES
    ]


def files_under(folder: Path) -> list[Path]:
    entries = visible_entries(folder)
    return [file for path in entries for file in (files_under(path) if path.is_dir() else [path])]


def find_named(
    folder: Path, stem: str, suffixes: Sequence[str], problems: list[Problem]
) -> Path | None:
    """The file of that name in any case. Of several, the earliest suffix wins, with a warning."""
    entries = [path for path in visible_entries(folder) if path.stem.casefold() == stem]
    found = [path for suffix in suffixes for path in entries if path.suffix.lower() == suffix]
    for other in found[1:]:
        problem = f"it is ignored, because {found[0].name} is there too"
        problems.append(Problem(other.name, problem, "Keep only one", severity="warning"))
    return found[0] if found else None


def has_suffix(path: Path, suffixes: Collection[str]) -> bool:
    return path.suffix.lower() in suffixes


def shown(path: Path, folder: Path) -> str:
    """A path as messages give it: relative to the dataset where possible."""
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


class Locator:
    """Turns paths as typed, on any system, into paths on this one, and notes the missing ones."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.missing: set[Path] = set()
        self._located: dict[str, Path] = {}
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self._side_files: dict[Path, tuple[Path, ...]] = {}

    def side_files(self, scan: Path) -> tuple[Path, ...]:
        """The materials and textures that a scan refers to."""
        if scan not in self._side_files:
            found = side_files(scan) if has_suffix(scan, GEOMETRY_SUFFIXES) else ()
            self._side_files[scan] = tuple(map(absolute, found))
        return self._side_files[scan]

    def locate(self, typed: str) -> Path:
        if typed not in self._located:
            # Strings, because pathlib would triple the time that a large sheet takes.
            plain = os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111
            text = os.path.normpath(os.path.join(self.folder, plain))  # noqa: PTH118
            path = Path(text)
            if not os.path.isfile(text):  # noqa: PTH113
                path = self._respell(path)
                if not os.path.isfile(path):  # noqa: PTH113
                    self.missing.add(path)
            self._located[typed] = path
        return self._located[typed]

    def _respell(self, path: Path) -> Path:
        """Windows and macOS ignore case and the coding of accents, so their sheets may too."""
        if path == self.folder or path == path.parent:
            return path
        parent = self._respell(path.parent)
        if parent not in self._listings:
            listing: dict[str, list[str]] = {}
            with suppress(OSError, ValueError):  # then the file counts as missing
                for entry in parent.iterdir():
                    listing.setdefault(folded(entry.name), []).append(entry.name)
            self._listings[parent] = listing
        spellings = self._listings[parent].get(folded(path.name), [])
        return parent / (spellings[0] if len(spellings) == 1 else path.name)
