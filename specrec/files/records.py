"""What the readers are told of a photo or a scan: its file, its hints and the dataset's options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from specrec.scene import Material, Registration

Points = tuple[tuple[float, ...], ...]
"""Landmarks in the order of their names: (x, y) on an image, (x, y, z) on a mesh or cloud."""

Box = tuple[float, float, float, float]
"""x, y, width and height, in pixels from the photo's top left."""

Intrinsics = tuple[float, float, float, float]
"""fx, fy, cx and cy in pixels, as OpenCV has them."""

Targets = tuple[tuple[str, int], ...]
"""The objects to look for in a photo, each with its number of instances."""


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
    references: Literal["first", "none"] = "first"  # which photo is the default reference
    find: Literal["one", "all"] = "one"


@dataclass(frozen=True)
class PhotoFile:
    """All that recognition may know of a photo. Paths are absolute."""

    path: Path
    mask: Path | None = None
    light: tuple[float, float, float] | None = None
    landmarks: Points = ()
    intensity: tuple[float, float, float] | None = None  # the lamp's calibrated R, G, B
    box: Box | None = None
    camera: Intrinsics | None = None
    targets: Targets | None = None  # None: any object may be there


@dataclass(frozen=True)
class ScanFile:
    path: Path
    kind: Literal["normals", "depth", "silhouette"] | None = None  # None: the file decides
    mask: Path | None = None
    landmarks: Points = ()
    side_files: tuple[Path, ...] = ()  # the materials and textures that it names


def restore[Record: (Options, PhotoFile, ScanFile)](
    kind: type[Record], fields: dict[str, Any]
) -> Record:
    """Undo what JSON did to a record's paths and tuples."""

    def typed(value: Any) -> Any:
        return tuple(map(typed, value)) if isinstance(value, list) else value

    values = {key: typed(value) for key, value in fields.items()}
    values |= {key: Path(fields[key]) for key in ("path", "mask") if fields.get(key)}
    if "side_files" in fields:
        values["side_files"] = tuple(map(Path, fields["side_files"]))
    return kind(**values)
