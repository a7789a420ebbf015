"""What a dataset must satisfy, whatever its layout."""

from pathlib import Path

from specrec.dataset.listing import Listing, Severity
from specrec.dataset.model import NOT_IN_GALLERY
from specrec.dataset.paths import has_suffix, shown
from specrec.dataset.spelling import some_of
from specrec.files.records import Options, ScanFile
from specrec.files.scans import GEOMETRY_SUFFIXES, SCAN_SUFFIXES, UNREAD_SUFFIXES
from specrec.scene import ANY_SIDE

_SETTINGS = "dataset.yaml"


def check_listing(listing: Listing, options: Options) -> None:
    _check_objects(listing)
    _check_photos(listing)
    _check_scale(listing, options)
    _check_glass(listing, options)
    if options.registration == "landmarks":
        _check_one_row_each(listing)
    if options.find == "all" and options.registration not in ANY_SIDE:
        problem = f"`find: all` cannot go with the registration {options.registration}"
        listing.report(_SETTINGS, problem, "Set `registration: auto`, or `find: one`")


def _check_objects(listing: Listing) -> None:
    for row in listing.objects:
        scan = row.scan
        file, number = listing.object_places.get(row.name, (shown(scan.path, listing.folder), None))
        if row.name == NOT_IN_GALLERY:
            problem = f"{NOT_IN_GALLERY!r} is the label for photos of objects outside the gallery"
            listing.report(file, problem, "Give this object another name", number)
        paths = {"scan": scan.path, "mask": scan.mask, "albedo": row.albedo and row.albedo.path}
        for role, path in paths.items():
            if path is not None and path in listing.locator.missing:
                problem = f"the {role} {shown(path, listing.folder)} does not exist"
                listing.report(file, problem, _remedy_for_missing(path), number)
        if scan.path not in listing.locator.missing and not has_suffix(scan.path, SCAN_SUFFIXES):
            problem = f"{scan.path.name} is not a scan of a known format"
            listing.report(file, problem, export_advice(scan.path), number)


def export_advice(scan: Path) -> str:
    return UNREAD_SUFFIXES.get(scan.suffix.lower(), "Export it as PLY")


def _check_photos(listing: Listing) -> None:
    """A fault is filed under the photo's own name, which is how results refer to it."""
    missing = listing.locator.missing
    for photo in listing.photos if missing else ():
        severity: Severity = "error" if photo.reference else "skip"
        place = listing.photo_places.get(photo.name)
        listed = f" ({place[0]}, row {place[1]})" if place else ""
        role = "the reference photo" if photo.reference else "the photo"
        for path in (photo.file.path, photo.file.mask):
            if path is not None and path in missing:
                subject = role if path == photo.file.path else f"its mask {path.name}"
                problem = f"{subject} does not exist{listed}"
                listing.report(photo.photo, problem, _remedy_for_missing(path), severity=severity)
                break


def _remedy_for_missing(path: Path) -> str:
    if any(part.endswith(":") for part in path.parts):
        return "Give it relative to the dataset's folder, without a drive letter"
    if not path.suffix:
        return "Give the path of a file, with its suffix"
    return "Restore the file, or correct its path"


def lacks_scale(scan: ScanFile, options: Options) -> bool:
    """Whether the scan cannot be read until `pixel_size` is set."""
    solid_on_rig = options.registration == "rig" and has_suffix(scan.path, GEOMETRY_SUFFIXES)
    return options.pixel_size is None and (scan.kind == "depth" or solid_on_rig)


def _check_scale(listing: Listing, options: Options) -> None:
    unscaled = [row.name for row in listing.objects if lacks_scale(row.scan, options)]
    if unscaled:
        listing.report(
            _SETTINGS,
            "pixel_size is needed for depth maps, and for meshes and clouds on a rig: "
            f"{some_of(unscaled)}",
            "Set it to the scan units that one pixel spans",
        )


def _check_glass(listing: Listing, options: Options) -> None:
    if not any(row.material == "glass" for row in listing.objects):
        return
    if options.registration not in ("auto", "rig", "landmarks"):
        listing.report(
            _SETTINGS,
            f"glass has no backdrop to cut away, so registration cannot be {options.registration}",
            "Use auto or rig, or add landmarks.csv",
        )
    for photo in listing.photos if options.material == "glass" else ():
        if photo.file.light is not None and photo.file.light[2] <= 0:
            file, row = listing.photo_places.get(photo.name, (photo.photo, None))
            problem = f"the lamp of {photo.photo} is not on the camera's side of the glass"
            remedy = "Give the direction towards the lamp, with light_z above zero, or none"
            listing.report(file, problem, remedy, row)


def _check_one_row_each(listing: Listing) -> None:
    seen = set()
    for photo in listing.photos:
        if photo.file.path in seen:
            file, row = listing.photo_places.get(photo.name, (photo.photo, None))
            problem = f"{photo.photo} has several rows, and its landmarks can mark only one object"
            listing.report(file, problem, "Keep one row, or set `registration: auto`", row)
        seen.add(photo.file.path)
