"""A dataset once it has been understood, whatever its layout on disk."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from specrec.scene import Material, Registration

NOT_IN_GALLERY = "none"

Points = tuple[tuple[float, ...], ...]
"""Landmarks in the order of their names: (x, y) on an image, (x, y, z) on a mesh or cloud."""


def absolute(folder: Path) -> Path:
    """A dataset's full path, whose last part names it. A link keeps its own name."""
    return Path(os.path.abspath(folder))  # noqa: PTH100


@dataclass(frozen=True)
class Options:
    """dataset.yaml, with its defaults filled in."""

    registration: Registration = "auto"
    material: Material = "opaque"
    pixel_size: float | None = None
    encoding: Literal["srgb", "linear"] | None = None
    up: str = "y"  # x, y or z, with an optional minus sign
    front: str = "z"
    normal_y: Literal["up", "down"] = "up"
    frame: tuple[int, int] | None = None  # a rig's photo height and width; found, never typed


@dataclass(frozen=True)
class PhotoFile:
    """All that recognition may know of a photo. Paths are absolute."""

    path: Path
    mask: Path | None = None
    light: tuple[float, float, float] | None = None
    landmarks: Points = ()
    intensity: tuple[float, float, float] | None = None  # the lamp's calibrated R, G, B


@dataclass(frozen=True)
class ScanFile:
    path: Path
    kind: Literal["normals", "depth", "silhouette"] | None = None  # None: the file decides
    mask: Path | None = None
    landmarks: Points = ()


@dataclass(frozen=True)
class ObjectRow:
    name: str
    scan: ScanFile
    albedo: PhotoFile | None = None
    mirror: float | None = None


@dataclass(frozen=True)
class PhotoRow:
    name: str  # as spelled in the sheet
    file: PhotoFile
    label: str = ""  # the true object, NOT_IN_GALLERY, or empty if not known
    reference: str = ""  # the protocol in which it is its object's reference, `default` included


@dataclass(frozen=True)
class Problem:
    file: str  # relative to the dataset where possible
    problem: str
    remedy: str
    row: int | None = None  # as a spreadsheet numbers it
    severity: Literal["error", "skip", "warning"] = "error"  # stops the run; costs a query; neither

    def __str__(self) -> str:
        place = self.file if self.row is None else f"{self.file}, row {self.row}"
        return f"{place}: {self.problem}. {self.remedy}".strip()


@dataclass(frozen=True)
class Dataset:
    name: str
    folder: Path
    options: Options
    objects: tuple[ObjectRow, ...]  # sorted by name
    photos: tuple[PhotoRow, ...]  # sorted by name
    protocols: tuple[str, ...]  # sorted; at least one
    problems: tuple[Problem, ...] = ()
    landmarks: tuple[str, ...] = ()  # their names, in the order of every file's points


Record = TypeVar("Record", Options, PhotoFile, ScanFile)


def restore(kind: type[Record], fields: dict[str, Any]) -> Record:
    """Undo what JSON did to a record's paths and tuples."""

    def typed(value: Any) -> Any:
        return tuple(map(typed, value)) if isinstance(value, list) else value

    values = {key: typed(value) for key, value in fields.items()}
    values |= {key: Path(fields[key]) for key in ("path", "mask") if fields.get(key)}
    return kind(**values)
