"""The layout with scans/<object>.<ext> beside photos/<object>/."""

import re
from pathlib import Path

from specrec.dataset.listing import Listing
from specrec.dataset.model import NOT_IN_GALLERY, ObjectRow, PhotoFile, PhotoRow, ScanFile
from specrec.dataset.paths import has_suffix, shown, visible_entries
from specrec.dataset.spelling import composed, some_of, suggest
from specrec.files.images import IMAGE_SUFFIXES
from specrec.files.scans import GEOMETRY_SUFFIXES, SCAN_SUFFIXES

_UNDECODABLE = re.compile("[\udc80-\udcff]")  # as archives from other systems leave in names
_SIDECARS = (".mtl", ".bin", ".xmp", ".aae", ".txt", ".md", ".json", ".xml")


def fits(folder: Path) -> bool:
    return _subfolder(folder, "scans") is not None


def read(listing: Listing) -> None:
    scans, photos = (_subfolder(listing.folder, name) for name in ("scans", "photos"))
    assert scans is not None
    _read_scans(listing, scans)
    if photos is None:
        listing.report("photos", "the folder is missing", "Put photos in photos/<object>/")
        return

    names = {composed(row.name): row.name for row in listing.objects}
    entries = visible_entries(photos)
    _add_photos(listing, [path for path in entries if not path.is_dir()], label="")
    for folder in filter(Path.is_dir, entries):
        label = names.get(composed(folder.name))
        if label is None and folder.name.casefold() == NOT_IN_GALLERY:
            label = NOT_IN_GALLERY
        holds_photos = _add_photos(listing, _files_under(folder), label or folder.name)
        if holds_photos and label is None:
            remedy = f"Add its scan, or move its photos to photos/{NOT_IN_GALLERY}"
            listing.report(
                shown(folder, listing.folder),
                f"there is no scan named {folder.name!r}",
                suggest(folder.name, names.values(), remedy),
            )


def _subfolder(folder: Path, name: str) -> Path | None:
    found = (path for path in visible_entries(folder) if path.name.casefold() == name)
    return next(filter(Path.is_dir, found), None)


def _files_under(folder: Path) -> list[Path]:
    entries = visible_entries(folder)
    return [file for path in entries for file in (_files_under(path) if path.is_dir() else [path])]


def _read_scans(listing: Listing, folder: Path) -> None:
    by_name: dict[str, list[Path]] = {}
    for path in _usable(listing, visible_entries(folder), SCAN_SUFFIXES, "a scan"):
        by_name.setdefault(path.stem, []).append(path)
    for name, paths in by_name.items():
        # An image beside a mesh of the same name is its texture.
        paths = [path for path in paths if has_suffix(path, GEOMETRY_SUFFIXES)] or paths
        if len(paths) > 1:
            problem = f"{name!r} has several scans: {some_of([path.name for path in paths])}"
            listing.report(shown(folder, listing.folder), problem, "Keep one")
        listing.objects.append(ObjectRow(name, ScanFile(paths[0])))
    if not by_name:
        listing.report(folder.name, "it holds no scans", "Add one for each object, named after it")


def _add_photos(listing: Listing, paths: list[Path], label: str) -> bool:
    """Whether any of the files was a photo."""
    photos = _usable(listing, paths, IMAGE_SUFFIXES, "a photo")
    for path in photos:
        listing.photos.append(PhotoRow(shown(path, listing.folder), PhotoFile(path), label))
    return bool(photos)


def _usable(listing: Listing, paths: list[Path], suffixes: frozenset[str], role: str) -> list[Path]:
    usable = []
    for path in paths:
        if _UNDECODABLE.search(str(path)):
            name = _UNDECODABLE.sub("?", shown(path, listing.folder))
            listing.report(name, "its name is not valid text on this system", "Rename it")
        elif has_suffix(path, suffixes):
            usable.append(path)
            if not path.is_file():  # a link that leads nowhere
                listing.locator.missing.add(path)
        elif not has_suffix(path, _SIDECARS):
            listing.report(
                shown(path, listing.folder),
                f"it is ignored, as it is not {role} of a known format",
                "Convert it, or move it away",
                severity="warning",
            )
    return usable
