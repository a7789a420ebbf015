"""The layout with objects.csv and photos.csv."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from specrec.dataset import photos_sheet
from specrec.dataset.cells import SUFFIXES, UnreadableError
from specrec.dataset.listing import Listing
from specrec.dataset.model import ObjectRow
from specrec.dataset.models_info import MODELS_INFO, read_models_info
from specrec.dataset.paths import find_named, visible_entries
from specrec.dataset.sheets import Sheet, is_blank
from specrec.dataset.spelling import composed, some_of, suggest
from specrec.files.records import PhotoFile, ScanFile
from specrec.scene import Material

_OBJECT_COLUMNS = ("object", "scan", "kind", "mask", "albedo", "mirror", "material")
_KINDS = ("normals", "depth", "silhouette")
_MATERIALS = get_args(Material)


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
    if objects is not None:
        _read_objects(listing, objects)
        _read_symmetries(listing)
        if not objects.rows:
            objects.report(None, "it lists no objects", "Add a row for each scan")
    if not any(path.stem.casefold() == "photos" for path in visible_entries(listing.folder)):
        return  # a gallery of scans alone
    photos = open_sheet(
        listing, "photos", photos_sheet.COLUMNS, required=["photo"], numeric=photos_sheet.NUMERIC
    )
    if photos is not None:
        photos_sheet.read_photos(listing, photos)
        if not photos.rows:
            remedy = "Add a row for each; until then objects are known by their scans alone"
            listing.report(photos.name, "it lists no photos", remedy, severity="warning")


def _read_symmetries(listing: Listing) -> None:
    names = {composed(name): name for name in listing.object_places}
    stated = {composed(k): info for k, info in read_models_info(listing, listing.folder).items()}
    listing.models = {names[name]: info for name, info in stated.items() if name in names}
    if strangers := sorted(stated.keys() - names.keys()):
        problem = f"there is no object named {some_of(strangers)}"
        listing.report(MODELS_INFO, problem, "Use the names in objects.csv", severity="warning")


def _read_objects(listing: Listing, sheet: Sheet) -> None:
    locate = listing.locator.locate
    first_rows: dict[str, int] = {}
    unknown_materials: dict[str, int] = {}
    for row, (name, scan, typed_kind, mask, albedo, typed_mirror, typed_material) in sheet.rows:
        material: Any = typed_material.casefold()
        if material in _MATERIALS:
            listing.materials[name] = material
        elif not is_blank(material):
            unknown_materials.setdefault(typed_material, row)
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
    _report_materials(listing, sheet, unknown_materials)


def _report_materials(listing: Listing, sheet: Sheet, unknown: dict[str, int]) -> None:
    """Only a warning, because a catalogue's own column may say porcelain or brass."""
    if unknown:
        first, row = next(iter(unknown.items()))
        problem = f"the dataset's material is used in place of {some_of(sorted(unknown))}"
        remedy = suggest(first, _MATERIALS, f"Write {' or '.join(_MATERIALS)}")
        listing.report(sheet.name, problem, remedy, row, severity="warning")
