"""Tables as CSV, Markdown, LaTeX and plain text. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

_LATEX_SPECIALS = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a line's end, LaTeX would take these for its options
        "*": "{*}",
    }
)
POSE_TITLES = {
    "ar_mssd": "AR MSSD %",
    "ar_mspd": "AR MSPD %",
    "detection_precision": "found right %",
    "detection_recall": "found %",
}
_NUMERIC_CELL = re.compile(r"[-+\d., –±%/()e]*")


def to_csv(table: pd.DataFrame, *, numbers: Collection[str] = ()) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    The columns named in `numbers` hold several numbers in each cell, and no user's text.
    """
    stream = io.StringIO()
    columns = [_cells(column, guarded=title not in numbers) for title, column in table.items()]
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(table.columns)
    writer.writerows(zip(*columns, strict=True))
    return stream.getvalue()


def _cells(column: pd.Series, *, guarded: bool) -> list[str]:
    """Each distinct value is formatted once, where pandas would format every cell."""

    def cell(value: object) -> str:
        if isinstance(value, str):
            return "'" * (guarded and value.startswith(tuple("=+-@\t\r"))) + value
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    codes, values = column.factorize()
    return np.array([*map(cell, values.tolist()), ""], object)[codes].tolist()  # -1 is missing


def to_text(table: pd.DataFrame) -> str:
    """A table of strings in aligned columns."""
    return "".join("  ".join(row).rstrip() + "\n" for row in _padded(table, str))


def to_markdown(table: pd.DataFrame) -> str:
    header, *rows = _padded(table, _escape_markdown)
    rule = [
        "-" * max(len(cell) - 1, 1) + (":" if right else "-")
        for cell, right in zip(header, _right_aligned(table), strict=True)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def to_latex(table: pd.DataFrame) -> str:
    """A bare tabular that needs no package."""
    header, *rows = _padded(table, _escape_latex)
    columns = "".join("r" if right else "l" for right in _right_aligned(table))
    return _tabular(columns, [header], rows)


def compare_in_latex(rates: pd.DataFrame) -> str:
    """Per cent recognised, methods against datasets and protocols, with every best one in bold."""
    rates = rates.astype({"dataset": str, "protocol": str, "method": str})
    methods = list(rates["method"].unique())
    columns = [["", "method", *map(_escape_latex, methods)]]
    for (dataset, protocol), rows in rates.groupby(["dataset", "protocol"], sort=False):
        shares = rows.set_index("method")["rate"].reindex(methods)
        cells = [
            rf"\textbf{{{percent(share)}}}" if share == shares.max() else percent(share) or "--"
            for share in shares
        ]
        columns.append([_escape_latex(dataset), _escape_latex(protocol), *cells])
    lines = [list(row) for row in zip(*columns, strict=True)]
    return _tabular("l" + "r" * (len(columns) - 1), lines[:2], lines[2:])


def _tabular(columns: str, header: list[list[str]], rows: list[list[str]]) -> str:
    parts = ("".join(" & ".join(row) + " \\\\\n" for row in part) for part in (header, rows))
    body = "\\hline\n".join(["", *parts, ""])
    return f"\\begin{{tabular}}{{{columns}}}\n{body}\\end{{tabular}}\n"


def _escape_latex(text: str) -> str:
    return " ".join(text.splitlines()).translate(_LATEX_SPECIALS)


def percent(share: float) -> str:
    return "" if pd.isna(share) else f"{100 * share:.1f}"


def format_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Any table as strings for people to read, with three significant digits."""

    def cell(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if pd.isna(value):
            return ""
        return f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value)

    return table.astype(object).map(cell)


def format_rates(rates: pd.DataFrame) -> pd.DataFrame:
    """Recognition rates as strings for people to read."""
    shown = rates[["dataset", "protocol", "method", "queries", "correct"]].astype(str)
    shown["rate %"] = rates["rate"].map(percent)
    low, high = rates["ci_low"].map(percent), rates["ci_high"].map(percent)
    shown["95% interval"] = (low + "–" + high).where(rates["queries"] > 0, "")
    shown["skipped"] = rates["skipped"].astype(str)
    if "match_precision" in rates:
        shown["matches right %"] = rates["match_precision"].map(percent)
        shown["coverage %"] = rates["match_coverage"].map(percent)
    for column, title in POSE_TITLES.items():
        if column in rates:
            shown[title] = rates[column].map(percent)
    if "detection_recall" in rates and not rates["queries"].any():  # a scene has no one label
        return shown.drop(columns=["queries", "correct", "rate %", "95% interval"])
    return shown


def _escape_markdown(text: str) -> str:
    # An underscore inside a word is no emphasis, and methods' names have one.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _right_aligned(table: pd.DataFrame) -> list[bool]:
    return [all(map(_NUMERIC_CELL.fullmatch, column)) for _, column in table.items()]


def _padded(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    """The header and the rows, each cell escaped, on one line and as wide as its column."""
    columns = []
    for (title, column), right in zip(table.items(), _right_aligned(table), strict=True):
        cells = [escape(" ".join(cell.splitlines())) for cell in [str(title), *column]]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if right else cell.ljust(width) for cell in cells])
    return [list(row) for row in zip(*columns, strict=True)]
