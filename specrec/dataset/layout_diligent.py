"""DiLiGenT's pmsData (Shi et al., CVPR 2016): a folder of calibrated photos for each object."""

from pathlib import Path

from specrec.dataset.cells import UnreadableError, read_text
from specrec.dataset.listing import Listing
from specrec.dataset.model import ObjectRow, PhotoRow
from specrec.dataset.paths import shown, visible_entries
from specrec.dataset.sheets import parse_number
from specrec.files.records import Options, PhotoFile, ScanFile

DEFAULTS = Options(registration="rig", encoding="linear")

Triple = tuple[float, float, float]


def fits(folder: Path) -> bool:
    return bool(_object_folders(folder))


def read(listing: Listing) -> None:
    for folder in _object_folders(listing.folder):
        try:
            _read_object(listing, folder)
        except UnreadableError as error:
            found = error.problem
            file = shown(folder / found.file, listing.folder)
            listing.report(file, found.problem, found.remedy, found.row)


def _object_folders(folder: Path) -> list[Path]:
    if (folder / "pmsData").is_dir():  # the archive's top level
        folder = folder / "pmsData"
    marks = ("filenames.txt", "light_directions.txt", "Normal_gt.mat")
    return [
        path for path in visible_entries(folder) if any((path / mark).is_file() for mark in marks)
    ]


def _read_object(listing: Listing, folder: Path) -> None:
    """The frontal reference has the lamp nearest to the camera, and the side one the farthest."""
    name = folder.name.removesuffix("PNG") or folder.name
    prefix = shown(folder, listing.folder)
    locate = listing.locator.locate
    files = read_text(folder / "filenames.txt").split()
    lights = _read_triples(folder / "light_directions.txt", len(files))
    intensities = _read_triples(folder / "light_intensities.txt", len(files), positive=True)

    # The mask goes with the scan alone: on a query it would give the answer away.
    scan = ScanFile(locate(f"{prefix}/Normal_gt.mat"), "normals", locate(f"{prefix}/mask.png"))
    listing.objects.append(ObjectRow(name, scan))
    by_elevation = [file for _, file in sorted(zip((z for *_, z in lights), files, strict=True))]
    references = dict.fromkeys(by_elevation[:1], "side") | dict.fromkeys(
        by_elevation[-1:], "frontal"
    )
    for file, light, intensity in zip(files, lights, intensities, strict=True):
        photo = PhotoFile(locate(f"{prefix}/{file}"), light=light, intensity=intensity)
        listing.photos.append(PhotoRow(f"{prefix}/{file}", photo, name, references.get(file, "")))


def _read_triples(path: Path, count: int, *, positive: bool = False) -> list[Triple]:
    remedy = "Restore the file from the DiLiGenT archive"
    triples = []
    for row, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        try:
            x, y, z = map(parse_number, line.split())
        except ValueError as error:
            raise UnreadableError(path, "it does not hold three numbers", remedy, row) from error
        if not (min(x, y, z) > 0 if positive else any((x, y, z))):
            raise UnreadableError(path, f"{line.strip()} cannot describe a lamp", remedy, row)
        triples.append((x, y, z))
    if len(triples) != count:
        problem = f"it has {len(triples)} rows for {count} photos in filenames.txt"
        raise UnreadableError(path, problem, "Restore both from the DiLiGenT archive")
    return triples
