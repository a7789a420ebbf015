"""Which photo is each object's reference, in each protocol."""

from collections import defaultdict
from dataclasses import replace

from specrec.dataset.listing import Listing
from specrec.dataset.model import DEFAULT_PROTOCOL, NOT_IN_GALLERY
from specrec.dataset.spelling import closest, composed, some_of
from specrec.files.records import Options

_NEGATIVES = {"no", "n", "false", "0", "na", "n/a", "nan", "none", "-", "query"}
_FEWEST_CATALOGUE_NUMBERS = 3


def resolve_protocols(listing: Listing, options: Options) -> tuple[str, ...]:
    """Name the protocols, and mark the default references if none is typed."""
    if _report_catalogue_numbers(listing):
        listing.photos = [replace(photo, reference="") for photo in listing.photos]
        return (DEFAULT_PROTOCOL,)
    covered = _typed_references(listing)
    _report_misspelt(listing, covered)
    if not covered and options.references != "none":
        _mark_default_references(listing)
    return tuple(sorted(covered)) or (DEFAULT_PROTOCOL,)


def _report_catalogue_numbers(listing: Listing) -> bool:
    """Whether most values of `reference` go with few objects each, as no protocol does."""
    labels: dict[str, set[str]] = defaultdict(set)
    for photo in listing.photos:
        if photo.reference:
            labels[photo.reference].add(photo.label)
    few = max(1, len(listing.objects) // 10) if len(listing.objects) > 1 else 0
    narrow = sorted(value for value, named in labels.items() if len(named) <= few)
    if len(narrow) < _FEWEST_CATALOGUE_NUMBERS or 2 * len(narrow) <= len(labels):
        return False
    listing.report(
        next(iter(listing.photo_places.values()), ("photos.csv",))[0],
        f"the column reference seems to hold catalogue numbers ({some_of(narrow, shown=3)}), "
        "and each would become a protocol",
        "Rename that column: it is for marking reference photos, with a word such as frontal",
    )
    return True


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
            problem = f"{photo.photo} is a reference of no object in the gallery"
            listing.report(sheet, problem, "Name its object, or empty its reference cell", row)
        else:
            covered[photo.reference].add(photo.label)
    for value, (sheet, row) in negatives.items():
        problem = f"reference is {value!r}, which would make its photos a protocol's references"
        listing.report(sheet, problem, "Leave the cell empty for every query", row)
    return covered


def _mark_default_references(listing: Listing) -> None:
    photos = listing.photos
    paths = [composed(photo.photo).replace("\\", "/").removeprefix("./") for photo in photos]
    waiting = {row.name for row in listing.objects if row.material != "glass" and not row.albedo}
    for index in sorted(range(len(photos)), key=paths.__getitem__):
        if photos[index].label in waiting:
            waiting.remove(photos[index].label)
            photos[index] = replace(photos[index], reference=DEFAULT_PROTOCOL)


def _report_misspelt(listing: Listing, covered: dict[str, set[str]]) -> None:
    """A protocol of few objects, whose name is nearly that of a fuller one."""
    for protocol, names in covered.items():
        fuller = [other for other in covered if len(covered[other]) > len(names)]
        meant = closest(protocol, fuller, cutoff=0.75)
        if meant is not None and 2 * len(names) < len(listing.objects):
            photo = next(photo for photo in listing.photos if photo.reference == protocol)
            sheet, row = listing.photo_places.get(photo.name, (photo.name, None))
            problem = f"the protocol {protocol!r} has references for {some_of(sorted(names))} alone"
            remedy = f"Did you mean {meant!r}? If not, give it a name less like that"
            listing.report(sheet, problem, remedy, row)
