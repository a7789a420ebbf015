"""A dataset once it has been understood, whatever its layout on disk."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from specrec.files.records import Box, Options, PhotoFile, Points, ScanFile
from specrec.scene import Material

NOT_IN_GALLERY = "none"
DEFAULT_PROTOCOL = "default"


def absolute(folder: Path) -> Path:
    """A dataset's full path, whose last part names it. A link keeps its own name."""
    return Path(os.path.abspath(folder))  # noqa: PTH100


@dataclass(frozen=True)
class ObjectRow:
    name: str
    scan: ScanFile
    albedo: PhotoFile | None = None
    mirror: float | None = None
    material: Material = "opaque"  # its own, or else the dataset's


@dataclass(frozen=True)
class Instance:
    """Where an object truly lies in a photo. For evaluation alone."""

    object: str
    rotation: tuple[float, ...]  # nine numbers, row by row; R x + t is in the camera's axes
    translation: tuple[float, ...]  # in the scan's units
    visibility: float = 1.0  # the share of it that can be seen
    box: Box | None = None  # round that share
    counts: bool = True  # whether it has to be found


@dataclass(frozen=True)
class ModelInfo:
    """How to measure the errors of an object's poses, in its scan's frame. For evaluation alone."""

    diameter: float | None = None
    discrete_symmetries: tuple[tuple[float, ...], ...] = ()  # 4 x 4 matrices, row by row
    continuous_symmetries: tuple[Points, ...] = ()  # each an axis and a point on it
    mesh: Path | None = None  # whose vertices stand in for the scan's


@dataclass(frozen=True)
class BopImage:
    split: str  # its folder's name, such as test_primesense
    scene: int
    image: int


@dataclass(frozen=True)
class PhotoRow:
    name: str  # unique: the photo, followed by any box and mask
    file: PhotoFile
    label: str = ""  # the true object, NOT_IN_GALLERY, or empty if not known
    reference: str = ""  # the protocol in which it is its object's reference, `default` included
    photo: str = ""  # as spelled in the sheet, and as results show it; by default the name
    truth: tuple[Instance, ...] | None = None  # None if not known
    bop: BopImage | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "photo", self.photo or self.name)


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
    models: dict[str, ModelInfo] = field(default_factory=dict)  # by object; most have none
    refused: tuple[Problem, ...] = ()  # those problems that kept a query out of `photos`
