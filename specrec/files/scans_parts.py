"""What the readers of meshes and clouds share, above all the parts that they return."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from specrec.scene import Array


class Layer(NamedTuple):
    """Colours or texture coordinates."""

    values: Array  # (n, k)
    per: Literal["vertex", "face", "corner"] = "vertex"
    indices: Array | None = None  # into `values`, where they are shared; negative for none


class Coating(NamedTuple):
    texture: Path | bytes | None = None
    tint: Sequence[float] | None = None  # linear RGB, which multiplies any other colour


@dataclass(frozen=True)
class Part:
    """Polygons, or points alone, in the file's own axes and units."""

    vertices: Array  # (v, 3)
    corners: Array = field(default_factory=lambda: np.zeros(0, np.int32))  # faces, end to end
    sides: Array | int = 3  # the number of corners of each face
    colours: Layer | None = None  # RGB, up to 1, 255 or 65,535
    linear: bool = False  # whether `colours` are, rather than sRGB
    uv: Layer | None = None  # from the texture's bottom left corner
    materials: Sequence[Coating] = (Coating(),)
    face_materials: Array | None = None  # needed if there are several
    warnings: Sequence[str] = ()


def transformed(points: Array, matrix: Array) -> Array:
    """`matrix` is (4, 4), and acts on columns."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def strip_triangles(indices: Array) -> Array:
    """The triangles (f, 3) of strips that -1 parts from each other. Winding is mended later."""
    triangles = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
    return triangles[(triangles >= 0).all(axis=1)]


def text_blocks(path: Path) -> Iterator[str]:
    """Whole lines, several megabytes at a time. A backslash continues a line."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while block := file.read(1 << 23) + file.readline():
            while block.endswith("\\\n") and (rest := file.readline()):
                block += rest
            yield block


def line_numbers(text: bytes, dtype: type = np.float64) -> tuple[Array, Array]:
    """All numbers in a text, and how many there are up to the end of each line that has any."""
    characters = np.frombuffer(b" " + text + b"\n", np.uint8)
    blank = characters <= ord(" ")
    word_starts = np.flatnonzero(blank[:-1] & ~blank[1:])
    ends = np.searchsorted(word_starts, np.flatnonzero(characters == ord("\n")))
    return np.fromstring(text, dtype, sep=" "), ends[np.diff(ends, prepend=0) > 0]
