"""Files with the same content."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from specrec.dataset.model import Dataset, ObjectRow, PhotoRow, Problem
from specrec.dataset.paths import shown


def find_copies(dataset: Dataset, digests: Mapping[Path, str]) -> list[Problem]:
    """Warnings for photos, and for scans, that repeat another. Masks may be shared freely.

    `digests` identifies each file's content, and may lack those that could not be read.
    """
    photos: dict[object, list[PhotoRow]] = defaultdict(list)
    for photo in dataset.photos:
        if photo.file.path in digests:
            photos[digests[photo.file.path]].append(photo)
    objects: dict[object, list[ObjectRow]] = defaultdict(list)
    for row in dataset.objects:
        if row.scan.path in digests:
            # One normal map with two masks is two objects, as is one mesh with two textures.
            mask = row.scan.mask and digests.get(row.scan.mask)
            sides = tuple(map(digests.get, row.scan.side_files))
            objects[digests[row.scan.path], mask, sides].append(row)

    problems = []
    for same in photos.values():
        original = next((photo for photo in same if photo.reference), same[0])
        by_file = {photo.file.path: photo for photo in same}  # one file may have several rows
        del by_file[original.file.path]
        problems += [_photo_copy(photo, original) for photo in by_file.values()]
    for first, *others in objects.values():
        problems += [
            Problem(
                shown(row.scan.path, dataset.folder),
                f"the scan of {row.name!r} has the same content as that of {first.name!r}",
                "Check that it is the right file: shape cannot tell these two apart",
                severity="warning",
            )
            for row in others
        ]
    return problems


def _photo_copy(photo: PhotoRow, original: PhotoRow) -> Problem:
    # A reference is a query in every protocol but its own.
    if original.reference and photo.reference != original.reference:
        problem = (
            f"this query is a copy of the reference {original.photo}, which flatters the rates"
        )
    else:
        problem = f"it has the same content as {original.photo}"
    return Problem(photo.photo, problem, "Remove one of them", severity="warning")
