"""The cells of a CSV, TSV or xlsx file, as text, from its header row on."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

from specrec.dataset.model import Problem
from specrec.files.refusals import raise_machine_fault

SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_ROWS = 2_000_000  # of text; a workbook's format allows half as many
MAX_BYTES = 256 * 2**20
_HEADER_SEARCH = 30  # rows of titles and notes that may stand above the header

Rows = Iterator[tuple[int, list[str]]]
"""Each row's number, as a spreadsheet shows it, and its cells."""

Attempt = tuple[str, Callable[[], Rows]]
"""One way to read a file: its delimiter, and a call that starts from the top."""


class UnreadableError(Exception):
    """A file cannot be read any further."""

    def __init__(self, path: Path, problem: str, remedy: str, row: int | None = None) -> None:
        self.problem = Problem(path.name, problem, remedy, row)
        super().__init__(str(self.problem))


def read_text(path: Path) -> str:
    """Text in any encoding that Excel saves: UTF-8, UTF-16 or Windows-1252."""
    try:
        _check_size(path, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise_machine_fault(error)
        raise UnreadableError(
            path, f"it cannot be read ({error.strerror})", "Restore it, or change its permissions"
        ) from error
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def column_name(heading: str) -> str:
    """`Light X` and `light_x` name the same column."""
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def read_cells(path: Path, columns: Sequence[str], required: Sequence[str]) -> tuple[str, Rows]:
    """The delimiter, which is empty for a workbook, and the rows from the header on.

    A text file is tried with each delimiter, and a workbook tab by tab. The header is the first
    row with the most known headings, so titles, notes and legends may stand above it.
    """
    readings = _read_tabs(path) if path.suffix.lower() == ".xlsx" else _read_delimited(path)
    candidates = []
    failure = UnreadableError(path, "it is empty", f"Give it the headings {', '.join(required)}")
    for delimiter, read in readings:
        try:
            for number, cells in islice(read(), _HEADER_SEARCH):
                if headings := [cell.strip() for cell in cells if cell.strip()]:
                    names = set(map(column_name, headings))
                    merit = names.issuperset(required), len(names.intersection(columns))
                    candidates.append((merit, delimiter, read, number, headings))
        except UnreadableError as error:  # quotes make no sense with the wrong delimiter
            failure = error
    if not candidates:
        raise failure
    _, delimiter, read, start, headings = max(candidates, key=itemgetter(0))
    if missing := [name for name in required if name not in map(column_name, headings)]:
        raise UnreadableError(
            path,
            f"it has no column named {' or '.join(missing)}",
            f"Add or rename a heading; the row reads {', '.join(headings)[:120]!r}",
            start,
        )
    return delimiter, islice(read(), start - 1, None)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(
            path, f"it holds over {MAX_BYTES >> 20} MB", "Drop unused columns, or split the dataset"
        )


def _read_delimited(path: Path) -> list[Attempt]:
    text = read_text(path)
    if text.startswith("PK\x03\x04"):
        raise UnreadableError(path, "it is a workbook", "Change its suffix to .xlsx")
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise UnreadableError(path, f"it has over {MAX_ROWS:,} rows", "Split the dataset")
    # A sheet of one column fits any delimiter. Then the rarest must win, as names hold commas.
    return [(mark, partial(_split, path, text, mark)) for mark in sorted(",;\t|", key=text.count)]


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


def _read_tabs(path: Path) -> list[Attempt]:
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
    return [
        ("", partial(_read_tab, path, tab))
        for tab in book.worksheets
        if tab.sheet_state == "visible"
    ]


def _read_tab(path: Path, tab: Any) -> Rows:
    tab.reset_dimensions()  # some programs record them wrongly
    try:
        merged = _merged_downwards(tab)
        carried: dict[int, tuple[int, str]] = {}  # for a column, the last row and the value
        for number, row in enumerate(tab.iter_rows(), 1):
            cells = [_as_typed(cell) for cell in row]
            for column, last in merged.get(number, ()):
                carried[column] = last, "".join(cells[column : column + 1])
            # A row with nothing of its own is only the lower half of a tall one.
            for column, (last, value) in carried.items() if any(cells) else ():
                if number <= last:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = value
            yield number, cells
    except Exception as error:
        raise _damaged_workbook(path, error) from error


@lru_cache(maxsize=1)  # a tab is read twice
def _merged_downwards(tab: Any) -> dict[int, list[tuple[int, int]]]:
    """For each row, the column index and last row of the merged cells that start in it."""
    from openpyxl.utils import range_boundaries

    # openpyxl lists them only if it loads every cell at once, which takes gigabytes.
    with tab._get_source() as source:
        spans = re.findall(rb"""mergeCell\s+ref=["']([A-Z\d:]+)""", source.read())
    merged = defaultdict(list)
    for span in spans:
        column, first, _, last = range_boundaries(span.decode())
        merged[first].append((column - 1, last))
    return merged


def _damaged_workbook(path: Path, error: Exception) -> UnreadableError:
    raise_machine_fault(error)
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
