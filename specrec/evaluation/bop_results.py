"""The results file of the BOP benchmark, which any system can write and its toolkit can score."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from specrec.dataset.cells import UnreadableError, column_name, read_text
from specrec.dataset.sheets import parse_number
from specrec.errors import InputError
from specrec.evaluation.pose_recall import Estimate
from specrec.files.atomic import write_text

_HEADER = "scene_id,im_id,obj_id,score,R,t,time"
_COUNTS = (1, 1, 1, 1, 9, 3, 1)  # of the numbers in each cell


@dataclass(frozen=True)
class PhotoResults:
    estimates: Sequence[Estimate]
    seconds: float = -1.0  # for the whole photo; -1 if not measured


Results = Mapping[tuple[int, int], PhotoResults]
"""By scene and image."""


def write_results(path: Path, results: Results) -> None:
    lines = [_HEADER]
    for (scene, image), photo in sorted(results.items()):
        for each in photo.estimates:
            numbers = ([each.score], each.rotation, each.translation, [photo.seconds])
            lines.append(f"{scene},{image},{int(each.object)},{','.join(map(_cell, numbers))}")
    write_text(path, "\n".join(lines) + "\n")


def read_results(path: Path) -> Results:
    """The header is optional, as it is for the toolkit."""
    try:
        lines = read_text(path).splitlines()
    except UnreadableError as error:
        raise InputError(str(error)) from error
    estimates: dict[tuple[int, int], list[Estimate]] = {}
    seconds = {}
    for number, line in enumerate(lines, 1):
        cells = [cell.strip('" \t') for cell in line.split(",")]
        if not any(cells) or ",".join(map(column_name, cells)) == _HEADER.lower():
            continue
        try:
            photo, estimate, seconds[photo] = _read_row(cells)
        except ValueError as error:
            raise InputError(
                f"{path}, line {number}: {error}. Write {_HEADER}, with spaces inside R and t"
            ) from error
        estimates.setdefault(photo, []).append(estimate)
    return {photo: PhotoResults(tuple(each), seconds[photo]) for photo, each in estimates.items()}


def _read_row(cells: Sequence[str]) -> tuple[tuple[int, int], Estimate, float]:
    if len(cells) != len(_COUNTS):
        raise ValueError(f"it has {len(cells)} cells between commas")
    values = [tuple(map(parse_number, cell.split())) for cell in cells]
    for name, count, found in zip(_HEADER.split(","), _COUNTS, values, strict=True):
        if len(found) != count:
            raise ValueError(f"{name} has {len(found)} numbers, not {count}")
        if name.endswith("_id") and not found[0].is_integer():
            raise ValueError(f"{name} is {found[0]}, not a whole number")
    (scene,), (image,), (number,), (score,), rotation, translation, (seconds,) = values
    estimate = Estimate(str(int(number)), score, rotation, translation)
    return (int(scene), int(image)), estimate, seconds


def _cell(values: Iterable[float]) -> str:
    return " ".join(str(float(value)) for value in values)
