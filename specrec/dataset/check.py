"""The full check of a dataset, which reads every file, and an account of how it was understood."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from specrec.dataset.copies import find_copies
from specrec.dataset.listing import Severity
from specrec.dataset.load import find_layout, load_dataset
from specrec.dataset.model import NOT_IN_GALLERY, Dataset, ObjectRow, PhotoRow, Problem
from specrec.dataset.paths import shown
from specrec.dataset.requirements import lacks_scale
from specrec.dataset.spelling import some_of
from specrec.errors import InputError, MissingLibraryError
from specrec.files.faults import blaming_the_machine
from specrec.files.fingerprints import digest_files
from specrec.files.images import size_text
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.recognition.references import refuse_blank
from specrec.scene import Array, Shape

_RESOLUTION = 128

Show = Callable[[str, Shape], None]
Reading = tuple[str, Severity, tuple[Path | None, ...], Callable[..., object]]
"""A name for messages, what a failure costs, the files needed and the call that reads them."""


def check_dataset(folder: Path, show: Show | None = None) -> tuple[Dataset, list[Problem]]:
    """The dataset and all its problems, those of `load_dataset` included, the gravest first.

    `show` is given each object's name and shape, as it is read.
    """
    dataset = load_dataset(folder)
    problems = list(dataset.problems)
    present: set[Path] = set()
    absent_libraries: dict[str, Problem] = {}
    for name, severity, files, read in _readings(dataset, problems.append, show):
        paths = [path for path in files if path is not None]
        if not all(map(_exists, paths)):
            continue  # reported already
        present.update(paths)
        try:
            read(resolution=_RESOLUTION)
        except InputError as error:
            problems.append(_as_problem(name, error, severity))
        except MissingLibraryError as error:
            absent_libraries.setdefault(str(error), _as_problem(name, error, "error"))
    problems += absent_libraries.values()
    problems += find_copies(dataset, digest_files(sorted(present), None))
    gravity = ("error", "skip", "warning")
    return dataset, sorted(problems, key=lambda problem: gravity.index(problem.severity))


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _readings(
    dataset: Dataset, report: Callable[[Problem], None], show: Show | None
) -> Iterator[Reading]:
    options = dataset.options
    outlines: dict[str, Array] = {}

    def read_scan(row: ObjectRow, *, resolution: int) -> None:
        def warn(warning: str) -> None:
            report(_as_problem(shown(row.scan.path, dataset.folder), warning, "warning"))

        own = replace(options, material=row.material)
        shape = read_shape(row.scan, own, resolution=resolution, warn=warn)
        if show:
            show(row.name, shape)
        if options.registration == "rig":
            outlines[row.name] = shape.surface.mask

    def read_photo(row: PhotoRow, *, resolution: int) -> None:
        with blaming_the_machine(row.file.path):
            picture = read_picture(row.file, options, resolution=resolution)
        if row.reference:
            refuse_blank(picture, outlines.get(row.label))

    for row in dataset.objects:
        scan, albedo = row.scan, row.albedo
        if not lacks_scale(scan, options):
            read = partial(read_scan, row)
            yield shown(scan.path, dataset.folder), "error", (scan.path, scan.mask), read
        if albedo is not None:
            read_albedo = partial(read_picture, albedo, replace(options, encoding="linear"))
            yield shown(albedo.path, dataset.folder), "error", (albedo.path,), read_albedo
    for photo in dataset.photos:
        files = photo.file.path, photo.file.mask
        severity: Severity = "error" if photo.reference else "skip"
        yield photo.name, severity, files, partial(read_photo, photo)


def _as_problem(name: str, error: Exception | str, severity: Severity) -> Problem:
    cause, *remedy = re.split(r"\. (?=[A-Z])", str(error), maxsplit=1)
    return Problem(name, cause, "".join(remedy), severity=severity)


def describe(dataset: Dataset) -> str:
    """A few aligned lines: layout, objects, photos, protocols, encoding and registration."""
    options = dataset.options
    axes = "any" if options.registration == "auto" else f"up {options.up}, front {options.front}"
    facts = {
        "layout": find_layout(dataset.folder).name,
        "objects": _describe_objects(dataset),
        "photos": _describe_photos(dataset),
        "protocols": "; ".join(_describe_protocol(dataset, name) for name in dataset.protocols),
        "material": options.material,
        "encoding": options.encoding
        or "each file's colour profile; without one, 8 bits are sRGB and more are linear",
        "registration": _describe_registration(dataset),
        "scan axes": f"{axes}, normal_y {options.normal_y}",
        "find": "every object in a photo" if options.find == "all" else "one object in a photo",
    }
    return "\n".join([dataset.name, *(f"  {key:<14}{value}" for key, value in facts.items())])


def _count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def _describe_objects(dataset: Dataset) -> str:
    names = [row.name for row in dataset.objects]
    text = f"{len(names):,} ({some_of(names, shown=3)})" if names else "0"
    measured = sum(row.albedo is not None for row in dataset.objects)
    return text + (f", {measured:,} with a measured albedo" if measured else "")


def _describe_photos(dataset: Dataset) -> str:
    counts = {
        "unlabelled": sum(not photo.label and photo.truth is None for photo in dataset.photos),
        "of objects outside the gallery": sum(p.label == NOT_IN_GALLERY for p in dataset.photos),
        "with true poses": sum(bool(photo.truth) for photo in dataset.photos),
        "with a mask": sum(photo.file.mask is not None for photo in dataset.photos),
        "with a light direction": sum(photo.file.light is not None for photo in dataset.photos),
    }
    details = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return f"{len(dataset.photos):,}" + (f" ({details})" if details else "")


def _describe_protocol(dataset: Dataset, name: str) -> str:
    references = sum(photo.reference == name for photo in dataset.photos)
    queries = _count(len(dataset.photos) - references, "query", "queries")
    return f"{name} ({_count(references, 'reference')}, {queries})"


def _describe_registration(dataset: Dataset) -> str:
    options = dataset.options
    details: list[str] = [options.registration]
    if options.frame is not None:
        details.append(f"frame of {size_text(options.frame)}")
    if marked := max((len(row.scan.landmarks) for row in dataset.objects), default=0):
        details.append(f"{marked} on each file")
    if options.pixel_size is not None:
        details.append(f"{options.pixel_size:g} scan units per pixel")
    return ", ".join(details)
