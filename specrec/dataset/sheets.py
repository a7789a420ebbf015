"""A sheet's rows by column name, with its numbers read the way its author wrote them."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter
from pathlib import Path

from specrec.dataset.cells import UnreadableError, column_name, read_cells
from specrec.dataset.model import Problem
from specrec.dataset.spelling import closest
from specrec.files.hints import CellError

_NO_NUMBER = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_CATALOGUE_WORDS = ("material",)  # a heading like these, such as Materials, may well be meant
_GROUPING = re.compile(r"[\s'’]")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 may be a thousand or about one
_DECIMAL_MARK = re.compile(r"([.,])\d*(?:[eE][+-]?\d+)?\s*%?$")


class Sheet:
    """The known columns of a table. Cells are stripped, and empty rows are left out.

    `rows` holds each row's number, then its cells in the order of `columns`; an absent column is
    empty throughout. Raises `UnreadableError`; lesser faults are appended to `problems`.
    """

    def __init__(
        self,
        path: Path,
        columns: Sequence[str],
        problems: list[Problem],
        *,
        required: Sequence[str],
        numeric: Sequence[str] = (),
    ) -> None:
        self.name = path.name
        self._problems = problems
        self._numeric = [columns.index(name) for name in numeric]
        self._delimiter, table = read_cells(path, columns, required)
        number, headings = next(table)
        names = [column_name(heading) for heading in headings]
        problems += _check_headings(path, number, names, columns)

        width = len(names)
        pick = itemgetter(*(names.index(name) if name in names else width for name in columns))
        blanks = [""] * (width + 1)
        self.rows: list[tuple[int, tuple[str, ...]]] = []
        for number, cells in table:
            if self._delimiter and "".join(cells[width:]).strip():
                self.report(
                    number,
                    f"it has {len(cells)} cells under {width} headings",
                    'Put a cell that holds the delimiter in "quotes", or add the missing heading',
                )
            picked = tuple(map(str.strip, pick(cells[:width] + blanks)))
            if any(picked) and cells != headings:  # joined sheets repeat their header
                self.rows.append((number, picked))

    def report(self, row: int | None, problem: str, remedy: str) -> None:
        self._problems.append(Problem(self.name, problem, remedy, row))

    def numbers(
        self, row: int, columns: Sequence[str], cells: Sequence[str]
    ) -> list[float | None] | None:
        """Each cell's value, None where it is empty. If one is no number: a report, and None."""
        try:
            return list(map(self.number, columns, cells, strict=True))
        except CellError as error:
            self.report(row, error.problem, error.remedy)
            return None

    def number(self, column: str, cell: str) -> float | None:
        """A cell's value, None if it is empty. Raises `CellError`."""
        grouped = _GROUPED.fullmatch(cell)
        if grouped and self._may_group(grouped[1]):
            raise CellError(
                f"{column} is {cell}, where {grouped[1]!r} may mark thousands or decimals",
                "Use one decimal mark throughout, and no thousands separators",
            )
        try:
            return None if is_blank(cell) else parse_number(cell)
        except ValueError:
            raise CellError(f"{column} is {cell!r}, not a number", "Write it like 0.25") from None

    def _may_group(self, mark: str) -> bool:
        """Whether a point or comma before three digits could be a thousands separator."""
        if mark == "." and not self._delimiter:  # a workbook's own number
            return False
        if self._decimal_marks:
            return self._decimal_marks != {mark}
        return mark == "," and self._delimiter != ";"  # semicolons go with decimal commas

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those in numbers that can be read in only one way."""
        cells = (cells[index] for _, cells in self.rows for index in self._numeric)
        marks = (_DECIMAL_MARK.search(cell) for cell in cells if not _GROUPED.fullmatch(cell))
        return {mark[1] for mark in marks if mark}


def is_blank(cell: str) -> bool:
    """Whether a cell for numbers says that there are none."""
    return cell.casefold() in _NO_NUMBER


def parse_number(text: str) -> float:
    """A finite number. Its last point or comma is the decimal mark; `4%` is 0.04."""
    try:
        value = float(text)
    except ValueError:
        text = _GROUPING.sub("", text).replace("−", "-")
        if text.rfind(",") > text.rfind("."):
            text = text.translate(str.maketrans(",.", ".,"))
        if "," in text and not re.fullmatch(r"[+-]?\d{1,3}(,\d{3})+\.\d*", text):
            raise
        value = float(text.replace(",", "").removesuffix("%")) / (100 if "%" in text else 1)
    if not math.isfinite(value):
        raise ValueError(f"{text} is not finite")
    return value


def _check_headings(
    path: Path, row: int, names: list[str], columns: Sequence[str]
) -> list[Problem]:
    """Extra columns are ignored, so a misspelt one would quietly change the result."""
    warnings = []
    absent = [column for column in columns if column not in names]
    for name in names:
        if name in columns:
            if names.count(name) > 1:
                raise UnreadableError(path, f"two columns are named {name}", "Rename one", row)
        elif meant := closest(name, absent, cutoff=0.87):
            problem = f"the heading {name!r} looks like a misspelling of {meant}"
            remedy = f"Rename it {meant}, or to something unlike it if it is to be ignored"
            if meant not in _CATALOGUE_WORDS:
                raise UnreadableError(path, problem, remedy, row)
            warnings.append(Problem(path.name, problem, remedy, row, "warning"))
    return warnings
