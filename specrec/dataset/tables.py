"""The cells of a CSV, TSV or xlsx file, as text, from its header row on."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from specrec.dataset.model import Problem

SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_ROWS = 2_000_000
MAX_BYTES = 256 * 2**20
_HEADER_SEARCH = 30  # rows of titles and notes that may stand above the header

Rows = Iterator[tuple[int, list[str]]]
"""Each row's number, as a spreadsheet shows it, and its cells."""


class UnreadableError(Exception):
    """A file cannot be read any further."""

    def __init__(self, path: Path, problem: str, remedy: str, row: int | None = None) -> None:
        self.problem = Problem(path.name, problem, remedy, row)
        super().__init__(str(self.problem))


def read_text(path: Path) -> str:
    try:
        _check_size(path, path.stat().st_size)
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise UnreadableError(
            path, f"it cannot be read ({error.strerror})", "Restore it, or change its permissions"
        ) from error
    except UnicodeDecodeError as error:
        raise UnreadableError(path, "it is not UTF-8 text", "Save it as CSV UTF-8") from error


def column_name(heading: str) -> str:
    """`Light X` and `light_x` name the same column."""
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def read_table(path: Path, required: Sequence[str]) -> Rows:
    """The first row that holds the required headings, then every row below it.

    A text file is tried with each delimiter, and a workbook tab by tab.
    """
    readings = _read_tabs(path) if path.suffix.lower() == ".xlsx" else _read_delimited(path)
    closest: tuple[int, int, int, list[str]] = (0, 0, 0, [])
    failure = None
    for rows in readings:
        try:
            for number, cells in islice(rows, _HEADER_SEARCH):
                found = len(set(required) & set(map(column_name, cells)))
                if found == len(required):
                    return _limited(path, (number, cells), rows)
                headings = [cell.strip() for cell in cells if cell.strip()]
                closest = max(closest, (found, len(headings), -number, headings))
        except UnreadableError as error:  # quotes make no sense with the wrong delimiter
            failure = error
    headings = closest[-1]
    if not headings:
        empty = UnreadableError(path, "it is empty", f"Give it the headings {', '.join(required)}")
        raise failure or empty
    missing = [name for name in required if name not in map(column_name, headings)]
    raise UnreadableError(
        path,
        f"it has no column named {' or '.join(missing)}",
        f"Add or rename a heading; the row reads {', '.join(headings)[:120]!r}",
        -closest[2],
    )


def _limited(path: Path, header: tuple[int, list[str]], rows: Rows) -> Rows:
    yield header
    for number, cells in rows:
        _check_rows(path, number)
        yield number, cells


def _check_rows(path: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise UnreadableError(path, f"it has over {MAX_ROWS:,} rows", "Split the dataset")


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(
            path, f"it holds over {MAX_BYTES >> 20} MB", "Drop unused columns, or split the dataset"
        )


def _read_delimited(path: Path) -> Iterator[Rows]:
    text = read_text(path)
    if text.startswith("PK\x03\x04"):
        raise UnreadableError(path, "it is a workbook", "Change its suffix to .xlsx")
    _check_rows(path, text.count("\n"))
    return (_split(path, text, delimiter) for delimiter in _by_frequency(",;\t|", text[:4096]))


def _by_frequency(delimiters: str, sample: str) -> list[str]:
    """A sheet of one column fits any delimiter, so then the rarest must win: names hold commas."""
    return sorted(delimiters, key=sample.count)


def _split(path: Path, text: str, delimiter: str) -> Rows:
    lines = io.StringIO(text, newline="")
    number = 0
    try:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise UnreadableError(
            path,
            f"its quotation marks do not pair up ({error})",
            'Put the whole cell in "quotes", and double each quote inside it',
            number + 1,
        ) from error


def _read_tabs(path: Path) -> Iterator[Rows]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        _check_size(path, sum(part.file_size for part in parts))
        with warnings.catch_warnings(action="ignore"):  # about styles and other things not read
            book = openpyxl.load_workbook(
                io.BytesIO(path.read_bytes()), read_only=True, data_only=True
            )
    except UnreadableError:
        raise
    except Exception as error:  # zip, XML and openpyxl each have exceptions of their own
        raise _damaged_workbook(path, error) from error
    return (_read_tab(path, tab) for tab in book.worksheets if tab.sheet_state == "visible")


def _read_tab(path: Path, tab: Any) -> Rows:
    tab.reset_dimensions()  # some programs record them wrongly
    try:
        for number, cells in enumerate(tab.iter_rows(), 1):
            yield number, [_as_typed(cell) for cell in cells]
    except Exception as error:
        raise _damaged_workbook(path, error) from error


def _damaged_workbook(path: Path, error: Exception) -> UnreadableError:
    return UnreadableError(
        path, f"it is damaged, locked by a password or no workbook ({error})", "Save it again"
    )


def _as_typed(cell: Any) -> str:
    """What Excel shows, so that the number 7 formatted as `000` is the name 007."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    if padding := re.fullmatch(r"0+(?:\.(0+))?", cell.number_format):
        shown = f"{value:0{len(padding[0])}.{len(padding[1] or '')}f}"
        if float(shown) == value:  # a rounded display is not what was typed
            return shown
    return f"{value:.15g}"
