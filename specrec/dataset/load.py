"""From a folder to a `Dataset`, with every check that needs no pixels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

from specrec.dataset import layout_bop, layout_diligent, layout_folders, layout_sheets
from specrec.dataset.cells import SUFFIXES
from specrec.dataset.corrections import apply_corrections
from specrec.dataset.frame import find_frame
from specrec.dataset.landmarks import attach_landmarks
from specrec.dataset.listing import Listing
from specrec.dataset.model import Dataset, absolute
from specrec.dataset.options import read_options
from specrec.dataset.paths import Locator, find_named, has_suffix, visible_entries
from specrec.dataset.protocols import resolve_protocols
from specrec.dataset.requirements import check_listing
from specrec.errors import InputError
from specrec.files.records import Options
from specrec.files.scans import GEOMETRY_SUFFIXES


@dataclass(frozen=True)
class Layout:
    name: str
    fits: Callable[[Path], bool]
    read: Callable[[Listing], None]
    defaults: Options


_LAYOUTS = (
    Layout("sheets", layout_sheets.fits, layout_sheets.read, Options()),
    Layout("scans/ beside photos/<object>/", layout_folders.fits, layout_folders.read, Options()),
    Layout("DiLiGenT", layout_diligent.fits, layout_diligent.read, layout_diligent.DEFAULTS),
    Layout("BOP", layout_bop.fits, layout_bop.read, layout_bop.DEFAULTS),
)


def find_layout(folder: Path) -> Layout:
    if not folder.is_dir():
        state = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {state}. Give the folder that holds the dataset")
    for layout in _LAYOUTS:
        if layout.fits(folder):
            return layout
    if any(has_suffix(path, GEOMETRY_SUFFIXES) for path in visible_entries(folder)):
        raise InputError(
            f"{folder} holds scans, but a dataset is a folder with scans/ in it. Move or link it "
            "to shelf/scans, for example, and give shelf"
        )
    raise InputError(
        f"{folder} is not a dataset. It needs scans/, or objects.csv and photos.csv, "
        "or BOP's models/, or DiLiGenT's pmsData"
    )


def load_dataset(folder: Path) -> Dataset:
    """Understand a dataset in any layout, without decoding an image.

    Every fault is collected in `Dataset.problems`; the dataset can be run if none of them is an
    error. Raises `InputError` only if the folder cannot be listed or is no dataset at all.
    """
    try:
        layout = find_layout(folder)
        listing = Listing(Locator(folder.resolve()))
        defaults = layout.defaults
        if find_named(folder, "landmarks", (*SUFFIXES, ".xls", ".ods", ".numbers"), []):
            defaults = replace(defaults, registration="landmarks")
        options = read_options(folder, defaults, listing.problems)
        layout.read(listing)
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be read ({error.strerror}). Check its permissions and links"
        ) from error

    listing.objects = [
        replace(row, scan=replace(row.scan, side_files=listing.locator.side_files(row.scan.path)))
        for row in listing.objects
    ]
    listing.objects.sort(key=attrgetter("name"))
    listing.photos.sort(key=attrgetter("name"))
    options = _settle_materials(listing, options)
    protocols = resolve_protocols(listing, options)
    apply_corrections(listing)
    if options.registration == "landmarks":
        attach_landmarks(listing)
    if options.registration == "rig":
        options = replace(options, frame=find_frame(listing.objects, listing.photos))
    check_listing(listing, options)

    return Dataset(
        name=absolute(folder).name,
        folder=listing.folder,
        options=options,
        objects=tuple(listing.objects),
        photos=tuple(listing.photos),
        protocols=protocols,
        landmarks=listing.landmarks,
        problems=tuple(sorted(listing.problems, key=lambda each: (each.file, each.row or 0))),
        models=listing.models,
        refused=tuple(sorted(listing.refused, key=str)),
    )


def _settle_materials(listing: Listing, options: Options) -> Options:
    """Give each object its material. One that all of them share is also the dataset's."""
    listing.objects = [
        replace(row, material=listing.materials.get(row.name, options.material))
        for row in listing.objects
    ]
    materials = {row.material for row in listing.objects}
    return replace(options, material=materials.pop()) if len(materials) == 1 else options
