"""corrections.csv: labels that a reviewer gave in the report, which override the dataset's own."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from specrec.dataset.cells import SUFFIXES, UnreadableError
from specrec.dataset.listing import Listing
from specrec.dataset.model import NOT_IN_GALLERY, Problem
from specrec.dataset.paths import find_named
from specrec.dataset.sheets import Sheet
from specrec.dataset.spelling import composed

_COLUMNS = ("photo", "object")


def read_corrections(folder: Path, problems: list[Problem]) -> list[tuple[int, tuple[str, str]]]:
    """Each row's number, with its photo and object as typed. No fault in the sheet stops a run."""
    if (path := find_named(folder, "corrections", SUFFIXES, problems)) is None:
        return []
    faults: list[Problem] = []
    try:
        rows = Sheet(path, _COLUMNS, faults, required=_COLUMNS).rows
    except UnreadableError as error:
        rows, faults = [], [error.problem]
    problems += [replace(fault, severity="warning") for fault in faults]
    faulty = {fault.row for fault in faults}
    return [(row, (photo, label)) for row, (photo, label) in rows if row not in faulty]


def apply_corrections(listing: Listing) -> None:
    """Relabel queries. References are settled by now and stay, so no answer can change."""
    if not (rows := read_corrections(listing.folder, listing.problems)):
        return
    photos = {composed(photo.name): photo.name for photo in listing.photos}
    places = {photo.name: place for place, photo in enumerate(listing.photos)}
    labels = {composed(row.name): row.name for row in listing.objects}
    labels |= {"": "", NOT_IN_GALLERY: NOT_IN_GALLERY}

    def ignore(row: int, problem: str, remedy: str) -> None:
        problem += ", so that correction is ignored"
        listing.report("corrections.csv", problem, remedy, row, severity="warning")

    for row, (typed_photo, typed_label) in rows:
        name, label = _look_up(typed_photo, photos), _look_up(typed_label, labels)
        if name is None:
            ignore(row, f"there is no photo {typed_photo!r}", "Name it as the report does")
        elif label is None:
            remedy = f"If it is not in the gallery, write {NOT_IN_GALLERY}"
            ignore(row, f"there is no object named {typed_label!r}", remedy)
        elif (photo := listing.photos[places[name]]).reference:
            ignore(row, f"{name} is a reference", "Change its label in the dataset itself")
        elif label != photo.label:
            truth = photo.truth if photo.bop else None  # a sheet's pose is that of the old label
            listing.photos[places[name]] = replace(photo, label=label, truth=truth)


def _look_up(typed: str, known: Mapping[str, str]) -> str | None:
    """The report puts an apostrophe before a name that a spreadsheet would run as a formula."""
    typed = composed(typed)
    return known.get(typed, known.get(typed.removeprefix("'")))
