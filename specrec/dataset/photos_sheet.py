"""The rows of photos.csv."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from specrec.dataset.listing import Listing
from specrec.dataset.model import NOT_IN_GALLERY, Instance, PhotoRow
from specrec.dataset.sheets import Sheet, is_blank
from specrec.dataset.spelling import composed, suggest
from specrec.files.hints import (
    BOX_COLUMNS,
    CAMERA_COLUMNS,
    CellError,
    checked_box,
    checked_camera,
)
from specrec.files.records import Box, PhotoFile

_LIGHT = ("light_x", "light_y", "light_z")
NUMERIC = (*_LIGHT, *BOX_COLUMNS, *CAMERA_COLUMNS)
COLUMNS = ("photo", "object", "reference", "mask", "true_r", "true_t", *NUMERIC)

_MAX_SUGGESTIONS = 200  # each searches all the names
_ROTATION_ERROR = 0.05  # published poses are rounded, and some are slightly scaled


def read_photos(listing: Listing, sheet: Sheet) -> None:
    locate = listing.locator.locate
    names = {composed(name): name for name in listing.object_places}
    first_rows: dict[object, int] = {}

    @cache
    def remedy_for(label: str) -> str:
        known = names.values() if remedy_for.cache_info().currsize < _MAX_SUGGESTIONS else ()
        return suggest(label, known, f"If it is not in the gallery, write {NOT_IN_GALLERY}")

    for row, (photo, label, reference, mask, rotation, translation, *numbers) in sheet.rows:
        light = _read_light(sheet, row, numbers[:3]) if any(numbers[:3]) else None
        truth = None
        if composed(label) in names:
            label = names[composed(label)]
            truth = _read_truth(sheet, row, label, rotation, translation)
        elif label.casefold() == NOT_IN_GALLERY:
            label = NOT_IN_GALLERY
        elif label and names:
            sheet.report(row, f"there is no object named {label!r}", remedy_for(label))

        if not photo:
            sheet.report(row, "the photo's file is not given", "Fill it in, or delete the row")
            continue
        try:
            box = _read_hint(sheet, BOX_COLUMNS, numbers[3:7], checked_box)
            camera = _read_hint(sheet, CAMERA_COLUMNS, numbers[7:], checked_camera)
        except CellError as error:
            report = listing.report if reference else listing.refuse
            problem = f"{error.problem} ({sheet.name}, row {row})"
            report(photo, problem, error.remedy)
            continue
        file = PhotoFile(
            locate(photo), locate(mask) if mask else None, light, box=box, camera=camera
        )
        if (first := first_rows.setdefault((file.path, file.mask, box), row)) != row:
            remedy = "List each photo once, or give its rows different boxes or masks"
            sheet.report(row, f"{photo} is also in row {first}", remedy)
            continue
        name = _query_name(photo, box, mask)
        listing.photo_places[name] = sheet.name, row
        listing.photos.append(PhotoRow(name, file, label, composed(reference), photo, truth))


def _query_name(photo: str, box: Box | None, mask: str) -> str:
    """Made from one row alone, so that no other row can change it."""
    parts = [",".join(f"{value:.17g}" for value in box or ()), mask]
    return photo + "".join(f" [{part}]" for part in parts if part)


def _read_hint[Hint](
    sheet: Sheet,
    columns: Sequence[str],
    cells: Sequence[str],
    check: Callable[[Sequence[float | None]], Hint],
) -> Hint | None:
    if not any(cells) or all(map(is_blank, cells)):
        return None
    return check(list(map(sheet.number, columns, cells, strict=True)))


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


def _read_truth(
    sheet: Sheet, row: int, label: str, typed_rotation: str, typed_translation: str
) -> tuple[Instance] | None:
    if is_blank(typed_rotation) and is_blank(typed_translation):
        return None
    try:
        rotation = _read_list(sheet, "true_R", typed_rotation, 9)
        translation = _read_list(sheet, "true_t", typed_translation, 3)
    except CellError as error:
        sheet.report(row, error.problem, error.remedy)
        return None
    matrix = np.reshape(rotation, (3, 3))
    if abs(matrix @ matrix.T - np.eye(3)).max() > _ROTATION_ERROR or np.linalg.det(matrix) < 0:
        sheet.report(row, "true_R is not a rotation", "Give its rows in turn, without any scale")
        return None
    return (Instance(label, rotation, translation),)


def _read_list(sheet: Sheet, column: str, cell: str, count: int) -> tuple[float, ...]:
    """Numbers with spaces between them, or as NumPy, MATLAB or JSON print them."""
    words = [word.strip(",") for word in re.split(r"[\s;\[\]()]+", cell) if word.strip(",")]
    if len(words) != count and ("." in cell or len(words) == 1):
        words = [part for word in words for part in word.split(",")]
    values = [value for word in words if (value := sheet.number(column, word)) is not None]
    if len(values) != count:
        problem = f"{column} has {len(values)} numbers"
        raise CellError(problem, f"Give {count}, with spaces between them")
    return tuple(values)
