"""The layout with objects.csv and photos.csv."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from specrec.dataset.listing import Listing
from specrec.dataset.model import NOT_IN_GALLERY, ObjectRow, PhotoFile, PhotoRow, ScanFile
from specrec.dataset.paths import find_named, visible_entries
from specrec.dataset.sheets import Sheet
from specrec.dataset.spelling import composed, suggest
from specrec.dataset.tables import SUFFIXES, UnreadableError

_OBJECT_COLUMNS = ("object", "scan", "kind", "mask", "albedo", "mirror")
_LIGHT = ("light_x", "light_y", "light_z")
_PHOTO_COLUMNS = ("photo", "object", "reference", "mask", *_LIGHT)
_KINDS = ("normals", "depth", "silhouette")
_MAX_SUGGESTIONS = 200  # each searches all the names


def fits(folder: Path) -> bool:
    suffixes = (*SUFFIXES, ".xls", ".ods", ".numbers")
    names = {stem + suffix for stem in ("objects", "photos") for suffix in suffixes}
    return any(path.name.casefold() in names for path in visible_entries(folder))


def open_sheet(
    listing: Listing,
    stem: str,
    columns: Sequence[str],
    *,
    required: Sequence[str],
    numeric: Sequence[str],
) -> Sheet | None:
    """The dataset's sheet of that name, or None once the reason has been reported."""
    path = find_named(listing.folder, stem, SUFFIXES, listing.problems)
    if path is None:
        remedy = f"Save it as CSV, TSV or xlsx, with the columns {', '.join(required)}"
        listing.report(f"{stem}.csv", "the sheet is missing", remedy)
        return None
    try:
        return Sheet(path, columns, listing.problems, required=required, numeric=numeric)
    except UnreadableError as error:
        listing.problems.append(error.problem)
        return None


def read(listing: Listing) -> None:
    objects = open_sheet(
        listing, "objects", _OBJECT_COLUMNS, required=["object", "scan"], numeric=["mirror"]
    )
    photos = open_sheet(listing, "photos", _PHOTO_COLUMNS, required=["photo"], numeric=_LIGHT)
    for sheet, read_rows in ((objects, _read_objects), (photos, _read_photos)):
        if sheet is not None:
            read_rows(listing, sheet)
    if objects is not None and not objects.rows:
        objects.report(None, "it lists no objects", "Add a row for each scan")
    if photos is not None and not photos.rows:
        remedy = "Add a row for each; until then objects are known by their shape alone"
        listing.report(photos.name, "it lists no photos", remedy, severity="warning")


def _read_objects(listing: Listing, sheet: Sheet) -> None:
    locate = listing.locator.locate
    first_rows: dict[str, int] = {}
    for row, (name, scan, typed_kind, mask, albedo, typed_mirror) in sheet.rows:
        kind: Any = typed_kind.casefold() or None
        if kind not in (*_KINDS, None):
            remedy = suggest(kind, _KINDS, f"Use one of {', '.join(_KINDS)}, or leave it empty")
            sheet.report(row, f"kind cannot be {typed_kind!r}", remedy)
            kind = None
        (mirror,) = sheet.numbers(row, ["mirror"], [typed_mirror]) or [None]
        if mirror is not None and not 0 <= mirror <= 1:
            sheet.report(row, f"mirror is {typed_mirror}", "Give a fraction from 0 to 1")

        if not name:
            sheet.report(row, "the object has no name", "Name it, or delete the row")
        elif (first := first_rows.setdefault(composed(name), row)) != row:
            sheet.report(row, f"{name!r} is also in row {first}", "Delete or rename one of them")
        else:
            listing.object_places[name] = sheet.name, row
            if not scan:
                sheet.report(row, f"{name!r} has no scan", "Give its file, or delete the row")
                continue
            scan_file = ScanFile(locate(scan), kind, locate(mask) if mask else None)
            albedo_file = PhotoFile(locate(albedo)) if albedo else None
            listing.objects.append(ObjectRow(name, scan_file, albedo_file, mirror))


def _read_photos(listing: Listing, sheet: Sheet) -> None:
    locate = listing.locator.locate
    names = {composed(name): name for name in listing.object_places}
    first_rows: dict[Path, int] = {}

    @cache
    def remedy_for(label: str) -> str:
        known = names.values() if remedy_for.cache_info().currsize < _MAX_SUGGESTIONS else ()
        return suggest(label, known, f"If it is not in the gallery, write {NOT_IN_GALLERY}")

    for row, (name, label, reference, mask, *typed_light) in sheet.rows:
        light = _read_light(sheet, row, typed_light) if any(typed_light) else None
        if composed(label) in names:
            label = names[composed(label)]
        elif label.casefold() == NOT_IN_GALLERY:
            label = NOT_IN_GALLERY
        elif label and names:
            sheet.report(row, f"there is no object named {label!r}", remedy_for(label))

        if not name:
            sheet.report(row, "the photo's file is not given", "Fill it in, or delete the row")
            continue
        path = locate(name)
        if (first := first_rows.setdefault(path, row)) != row:
            sheet.report(row, f"{name} is also in row {first}", "List each photo once")
            continue
        listing.photo_places[name] = sheet.name, row
        file = PhotoFile(path, locate(mask) if mask else None, light)
        listing.photos.append(PhotoRow(name, file, label, composed(reference)))


def _read_light(sheet: Sheet, row: int, cells: list[str]) -> tuple[float, float, float] | None:
    values = sheet.numbers(row, _LIGHT, cells)
    if values is None or values == [None] * 3:
        return None
    x, y, z = values
    if x is None or y is None or z is None or not any(values):
        problem = "the light's direction is incomplete or zero"
        sheet.report(row, problem, "Fill in light_x, light_y and light_z, or leave all three empty")
        return None
    return x, y, z
