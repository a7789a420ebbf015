"""landmarks.csv: the same named points on every scan and photo."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from specrec.dataset.layout_sheets import open_sheet
from specrec.dataset.listing import Listing
from specrec.dataset.paths import has_suffix, shown
from specrec.dataset.sheets import Sheet
from specrec.dataset.spelling import folded, some_of
from specrec.files.records import Points
from specrec.files.scans import GEOMETRY_SUFFIXES

_AXES = ("x", "y", "z")
_COLLINEAR = 0.02  # the points' spread across their best line, over their spread along it
_MIN_SPAN = 2.0  # pixels; less suggests fractions of the image's size

Marks = dict[str, tuple[int, tuple[float, ...]]]
"""One file's landmarks by name: the row and the point, which is empty if the row is faulty."""


def attach_landmarks(listing: Listing) -> None:
    """Give every scan, albedo and photo its points, in the order of their names."""
    columns = ("file", "landmark", *_AXES)
    sheet = open_sheet(listing, "landmarks", columns, required=columns[:4], numeric=_AXES)
    if sheet is None:
        return
    files = [row.scan.path for row in listing.objects]
    files += [row.albedo.path for row in listing.objects if row.albedo]
    files += [row.file.path for row in listing.photos]
    marks = _read_marks(listing, sheet, set(files))
    present = [path for path in dict.fromkeys(files) if path not in listing.locator.missing]
    points = _complete_sets(listing, sheet, {path: marks.get(path, {}) for path in present})
    for path, problem, remedy in _degenerate(points):
        row = min(row for row, _ in marks[path].values())
        sheet.report(row, f"the landmarks of {shown(path, listing.folder)} {problem}", remedy)

    listing.objects = [
        replace(
            row,
            scan=replace(row.scan, landmarks=points.get(row.scan.path, ())),
            albedo=row.albedo and replace(row.albedo, landmarks=points.get(row.albedo.path, ())),
        )
        for row in listing.objects
    ]
    listing.photos = [
        replace(row, file=replace(row.file, landmarks=points.get(row.file.path, ())))
        for row in listing.photos
    ]


def _read_marks(listing: Listing, sheet: Sheet, files: set[Path]) -> dict[Path, Marks]:
    rows_by_file: dict[str, list[tuple[int, tuple[str, ...]]]] = {}
    for row, cells in sheet.rows:
        if cells[0] and cells[1]:
            rows_by_file.setdefault(cells[0], []).append((row, cells))
        else:
            sheet.report(row, "the file or the landmark's name is empty", "Fill it in")

    marks: dict[Path, Marks] = {}
    for file, rows in rows_by_file.items():
        path = listing.locator.locate(file)
        if path not in files:
            if listing.objects and listing.photos:
                problem = f"{file} is not one of the dataset's scans or photos"
                remedy = "Correct its path, or delete its rows"
                listing.report(sheet.name, problem, remedy, rows[0][0], severity="warning")
            continue
        named = marks.setdefault(path, {})
        solid = has_suffix(path, GEOMETRY_SUFFIXES)
        for row, cells in rows:
            name = folded(cells[1])
            if name in named:
                problem = f"{cells[1]!r} on {file} is also in row {named[name][0]}"
                sheet.report(row, problem, "Delete one of them")
            else:
                named[name] = row, _read_point(sheet, row, cells[2:], solid=solid)
    return marks


def _read_point(
    sheet: Sheet, row: int, cells: tuple[str, ...], *, solid: bool
) -> tuple[float, ...]:
    values = sheet.numbers(row, _AXES, cells)
    if values is None:
        return ()
    x, y, z = values
    if x is None or y is None:
        sheet.report(row, "x or y is empty", "Fill it in")
    elif solid and z is None:
        sheet.report(row, "z is empty", "Give x, y and z on a mesh or cloud, in the scan's units")
    elif not solid and z:
        sheet.report(row, "z is given on an image", "Give x and y in pixels, and leave z empty")
    else:
        return (x, y, z or 0.0) if solid else (x, y)
    return ()


def _complete_sets(listing: Listing, sheet: Sheet, marks: dict[Path, Marks]) -> dict[Path, Points]:
    """The points of those files that have exactly the names which most files have."""
    sets = Counter(tuple(sorted(named)) for named in marks.values() if named)
    names = max(sets, key=lambda names: (sets[names], len(names), names), default=())
    if len(names) < 3:
        if marks:
            problem = f"most files have {len(names)} landmarks"
            sheet.report(None, problem, "Mark the same three or more on every scan and photo")
        return {}

    listing.landmarks = names
    points = {}
    expected = set(names)
    for path, named in marks.items():
        if named.keys() == expected:
            if all(point for _, point in named.values()):
                points[path] = tuple(named[name][1] for name in names)
            continue
        lacking, extra = sorted(expected - named.keys()), sorted(named.keys() - expected)
        faults = [f"lacks the landmarks {some_of(lacking)}"] if lacking else []
        faults += [f"has {some_of(extra)}, unlike most files"] if extra else []
        sheet.report(
            min((named[name][0] for name in extra or named), default=None),
            f"{shown(path, listing.folder)} {' and '.join(faults)}",
            "Mark the same points, by the same names, on every scan and photo",
        )
    return points


def _degenerate(points: dict[Path, Points]) -> list[tuple[Path, str, str]]:
    """The files whose points cannot fix a pose, each with the reason and the remedy."""
    found = []
    for dimensions in (2, 3):
        paths = [path for path, each in points.items() if len(each[0]) == dimensions]
        if not paths:
            continue
        stacked = np.array([points[path] for path in paths])
        spread = np.linalg.svd(stacked - stacked.mean(axis=1, keepdims=True), compute_uv=False)
        collinear = spread[:, 1] <= _COLLINEAR * spread[:, 0]
        tiny = (np.ptp(stacked, axis=1).max(axis=1) < _MIN_SPAN) & (dimensions == 2)
        for index in np.flatnonzero(collinear | tiny):
            if collinear[index]:
                found.append((paths[index], "are collinear", "Move one well off their line"))
            else:
                found.append((paths[index], "span under two pixels", "Give them in pixels"))
    return found
