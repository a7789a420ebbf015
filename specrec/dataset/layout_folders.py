"""The layout with scans/<object>.<ext> or scans/<object>/, and perhaps photos/<object>/."""

import re
from collections.abc import Collection
from pathlib import Path

from specrec.dataset.listing import Listing
from specrec.dataset.model import NOT_IN_GALLERY, ObjectRow, PhotoRow
from specrec.dataset.paths import files_under, has_suffix, shown, visible_entries
from specrec.dataset.requirements import export_advice
from specrec.dataset.spelling import composed, some_of, suggest
from specrec.files.images import IMAGE_SUFFIXES
from specrec.files.records import PhotoFile, ScanFile
from specrec.files.scans import GEOMETRY_SUFFIXES, SCAN_SUFFIXES

_UNLABELLED = "unlabelled"
_LABELS = {NOT_IN_GALLERY: NOT_IN_GALLERY, _UNLABELLED: "", "unlabeled": ""}  # by folder
_UNDECODABLE = re.compile("[\udc80-\udcff]")  # as archives from other systems leave in names
_SIDECARS = (".mtl", ".bin", ".xmp", ".aae", ".txt", ".md", ".json", ".xml")
_DOCUMENTS = (".csv", ".tsv", ".xls", ".xlsx", ".doc", ".docx", ".pdf", ".rtf", ".html", ".log")


def fits(folder: Path) -> bool:
    return _subfolder(folder, "scans") is not None


def read(listing: Listing) -> None:
    scans, photos = (_subfolder(listing.folder, name) for name in ("scans", "photos"))
    assert scans is not None
    _read_scans(listing, scans)
    if photos is None:
        return  # a gallery of scans alone

    names = {composed(row.name): row.name for row in listing.objects}
    entries = visible_entries(photos)
    _add_photos(listing, [path for path in entries if not path.is_dir()], label="")
    for folder in filter(Path.is_dir, entries):
        label = names.get(composed(folder.name), _LABELS.get(folder.name.casefold()))
        files = files_under(folder)
        holds_photos = _add_photos(listing, files, folder.name if label is None else label)
        if holds_photos and label is None:
            remedy = (
                f"Add its scan; or move the folder into photos/{_UNLABELLED} to have its photos "
                f"identified, or into photos/{NOT_IN_GALLERY} if they show no gallery object"
            )
            listing.report(
                shown(folder, listing.folder),
                f"there is no scan named {folder.name!r}",
                suggest(folder.name, names.values(), remedy),
            )


def _subfolder(folder: Path, name: str) -> Path | None:
    found = (path for path in visible_entries(folder) if path.name.casefold() == name)
    return next(filter(Path.is_dir, found), None)


def _read_scans(listing: Listing, folder: Path) -> None:
    entries = {
        path: files_under(path) if path.is_dir() else [path]
        for path in _named(listing, visible_entries(folder))
    }
    by_name: dict[str, list[Path]] = {}
    left_out = []
    side_files = listing.locator.side_files
    borrowed = {side for files in entries.values() for file in files for side in side_files(file)}
    for entry, held in entries.items():
        is_folder = held != [entry]
        files = [file for file in held if file not in borrowed]
        if borrowed.intersection(held) and not any(has_suffix(f, GEOMETRY_SUFFIXES) for f in files):
            continue  # a texture, or a folder of them
        suffixes = GEOMETRY_SUFFIXES if is_folder else SCAN_SUFFIXES
        if scans := _of_format(listing, files, suffixes):
            by_name.setdefault(entry.name if is_folder else entry.stem, []).extend(scans)
        elif is_folder or not has_suffix(entry, _SIDECARS):
            left_out.append(entry)

    for name, paths in by_name.items():
        # An image beside a mesh of the same name is its texture.
        paths = [path for path in paths if has_suffix(path, GEOMETRY_SUFFIXES)] or paths
        if len(paths) > 1:
            problem = f"{name!r} has several scans: {some_of([shown(p, folder) for p in paths])}"
            listing.report(shown(folder, listing.folder), problem, "Keep one")
        listing.objects.append(ObjectRow(name, ScanFile(paths[0])))
    for entry in left_out:
        _report_left_out(listing, entry, by_name.keys())
    if not by_name and not left_out:
        listing.report(folder.name, "it holds no scans", "Add one for each object, named after it")


def _report_left_out(listing: Listing, entry: Path, objects: Collection[str]) -> None:
    name = entry.name if entry.is_dir() else entry.stem
    fault = "it holds no mesh" if entry.is_dir() else "it is not a scan"
    file, remedy = shown(entry, listing.folder), f"{export_advice(entry)}; or move it away"
    if objects and (name in objects or has_suffix(entry, _DOCUMENTS)):
        problem = f"it is ignored, as {fault} of a known format"
        listing.report(file, problem, remedy, severity="warning")
    else:
        problem = f"{fault} of a known format, so {name!r} would be missing from the gallery"
        listing.report(file, problem, remedy)


def _add_photos(listing: Listing, paths: list[Path], label: str) -> bool:
    """Whether any of the files was a photo."""
    paths = _named(listing, paths)
    photos = _of_format(listing, paths, IMAGE_SUFFIXES)
    for path in photos:
        listing.photos.append(PhotoRow(shown(path, listing.folder), PhotoFile(path), label))
    for path in set(paths).difference(photos):
        if not has_suffix(path, _SIDECARS):
            listing.report(
                shown(path, listing.folder),
                "it is ignored, as it is not a photo of a known format",
                "Convert it, or move it away",
                severity="warning",
            )
    return bool(photos)


def _named(listing: Listing, paths: list[Path]) -> list[Path]:
    """Those whose names can be printed. The others are reported."""
    for path in paths:
        if _UNDECODABLE.search(str(path)):
            name = _UNDECODABLE.sub("?", shown(path, listing.folder))
            listing.report(name, "its name is not valid text on this system", "Rename it")
    return [path for path in paths if not _UNDECODABLE.search(str(path))]


def _of_format(listing: Listing, paths: list[Path], suffixes: frozenset[str]) -> list[Path]:
    usable = [path for path in paths if has_suffix(path, suffixes)]
    listing.locator.missing.update(path for path in usable if not path.is_file())  # broken links
    return usable
