"""Which photo is each object's reference, in each protocol."""

from collections import defaultdict
from dataclasses import replace

from specrec.dataset.listing import Listing
from specrec.dataset.model import NOT_IN_GALLERY
from specrec.dataset.paths import shown
from specrec.dataset.spelling import composed, some_of, suggest
from specrec.scene import Material

DEFAULT = "default"
_NEGATIVES = {"no", "n", "false", "0", "na", "n/a", "nan", "none", "-", "query"}


def resolve_protocols(listing: Listing, material: Material) -> tuple[str, ...]:
    """Name the protocols, mark the default references if need be, and report those missing."""
    needy = {row.name for row in listing.objects if material != "glass" and row.albedo is None}
    covered = _typed_references(listing)
    if not covered:
        covered[DEFAULT] = _mark_default_references(listing, needy)
        names = {row.name for row in listing.objects}
        if not any(photo.label in names for photo in listing.photos):
            return (DEFAULT,)  # recognition by shape alone
    for protocol in sorted(covered):
        _report_uncovered(listing, protocol, sorted(needy - covered[protocol]), covered)
    return tuple(sorted(covered))


def _typed_references(listing: Listing) -> dict[str, set[str]]:
    covered: dict[str, set[str]] = defaultdict(set)
    negatives: dict[str, tuple[str, int | None]] = {}
    for photo in listing.photos:
        if not photo.reference:
            continue
        sheet, row = listing.photo_places.get(photo.name, (photo.name, None))
        if photo.reference.casefold() in _NEGATIVES:
            negatives.setdefault(photo.reference, (sheet, row))
        elif photo.label in ("", NOT_IN_GALLERY):
            problem = f"{photo.name} is a reference of no object in the gallery"
            listing.report(sheet, problem, "Name its object, or empty its reference cell", row)
        else:
            covered[photo.reference].add(photo.label)
    for value, (sheet, row) in negatives.items():
        problem = f"reference is {value!r}, which would make its photos a protocol's references"
        listing.report(sheet, problem, "Leave the cell empty for every query", row)
    return covered


def _mark_default_references(listing: Listing, needy: set[str]) -> set[str]:
    photos = listing.photos
    paths = [composed(photo.name).replace("\\", "/").removeprefix("./") for photo in photos]
    covered = set()
    for index in sorted(range(len(photos)), key=paths.__getitem__):
        label = photos[index].label
        if label in needy and label not in covered:
            covered.add(label)
            photos[index] = replace(photos[index], reference=DEFAULT)
    return covered


def _report_uncovered(
    listing: Listing, protocol: str, names: list[str], covered: dict[str, set[str]]
) -> None:
    if not names:
        return
    fuller = [other for other in covered if len(covered[other]) > len(covered[protocol])]
    if fuller and len(names) > len(covered[protocol]):  # likelier one slip than many
        photo = next(photo for photo in listing.photos if photo.reference == protocol)
        sheet, row = listing.photo_places.get(photo.name, (photo.name, None))
        problem = f"the protocol {protocol!r} has no reference for {some_of(names)}"
        remedy = suggest(protocol, fuller, "Every object needs a reference in every protocol")
        listing.report(sheet, problem, remedy, row)
        return
    scans = {row.name: row.scan.path for row in listing.objects}
    remedy = (
        "Add a photo of it"
        if list(covered) == [DEFAULT]
        else f"Write {protocol} in the reference column of one of its photos"
    )
    for name in names:
        file, row = listing.object_places.get(name, (shown(scans[name], listing.folder), None))
        problem = f"{name!r} has no reference photo in the protocol {protocol!r}"
        listing.report(file, problem, f"{remedy}, or remove the object", row)
