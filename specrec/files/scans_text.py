"""Meshes and clouds written as text: OBJ, OFF, XYZ and ASCII STL.

Files are parsed in blocks by NumPy, so that millions of lines cost seconds and little memory.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np

from specrec.errors import InputError
from specrec.files.scans import check_limit, cut_short
from specrec.scene import Array

_BLOCK_BYTES = 1 << 23
_NONE = np.zeros(0, np.int64)


class Polygons(NamedTuple):
    """What a file holds. A point cloud has no corners."""

    vertices: Array  # (v, 3)
    corners: Array = _NONE  # the vertex indices of all faces, end to end
    sides: Array = _NONE  # (f,) the number of corners of each face


def text_blocks(path: Path) -> Iterator[str]:
    """Whole lines, several megabytes at a time."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while block := file.read(_BLOCK_BYTES):
            yield block + file.readline()


def read_obj(path: Path) -> Polygons:
    vertices, corners, sides = [np.zeros((0, 3))], [_NONE], [_NONE]
    points = triangles = promised = 0
    block = ""
    for block in text_blocks(path):
        for count in re.findall(r"# *Faces: *(\d+)", block[:2000]):
            promised = max(promised, int(count))
        vertex_lines: list[str] = []
        face_lines, points_before = [], []
        for line in block.replace("\\\n", " ").replace("\t", " ").split("\n"):
            keyword, _, rest = line.lstrip().partition(" ")
            if keyword == "v":
                vertex_lines.append(rest)
            elif keyword == "f":
                face_lines.append(rest.partition("#")[0])
                points_before.append(points + len(vertex_lines))
        points += len(vertex_lines)
        if vertex_lines:
            vertices.append(np.loadtxt(vertex_lines, usecols=(0, 1, 2), ndmin=2))
        if face_lines:
            indices, counts = _rows(re.sub(r"/\S*", "", "\n".join(face_lines)), np.int64)
            if len(counts) < len(face_lines) or counts[-1] < 3:
                raise cut_short("a face has fewer than three corners")
            # Negative indices count back from the latest vertex.
            corners.append(indices + np.where(indices < 0, np.repeat(points_before, counts), -1))
            sides.append(counts)
            triangles += len(indices) - 2 * len(counts)
        check_limit(points, "points")
        check_limit(triangles, "triangles")
    polygons = Polygons(np.concatenate(vertices), np.concatenate(corners), np.concatenate(sides))
    if triangles < promised:
        raise cut_short(f"it promises {promised:,} faces and holds {triangles:,}")
    _check_obj_ending(polygons, block)
    return polygons


def _check_obj_ending(polygons: Polygons, block: str) -> None:
    """OBJ states no counts, but faces come last, so a cut leaves vertices that none of them use."""
    points = len(polygons.vertices)
    if block.endswith("\n"):
        if len(polygons.corners) and polygons.corners.max() + 1 < 0.75 * points:
            raise cut_short("its faces stop long before its vertices are used up")
    elif np.count_nonzero(np.isin(np.arange(points), polygons.corners)) < 0.97 * points:
        raise cut_short("its last line has no end, and no face uses many of its vertices")
    elif _ends_in_a_number(block):
        raise cut_short("it ends in the middle of a line")


def read_off(path: Path) -> Polygons:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = filter(None, (line.partition("#")[0].strip() for line in file))
        keyword = re.fullmatch(r"(?:ST)?C?N?OFF\s*(.*)", next(lines, ""))
        if not keyword:
            raise InputError("the file does not start with OFF. Export it again")
        points, faces = map(int, (keyword[1] or next(lines, "")).split()[:2])
        check_limit(points, "points")
        check_limit(faces, "triangles")
        if not points:
            return Polygons(np.zeros((0, 3)))
        rows = (next(lines, "missing") for _ in range(points))
        vertices = np.loadtxt(rows, usecols=(0, 1, 2), ndmin=2)
        corners, sides = [_NONE], [_NONE]
        for start in range(0, faces, 200_000):
            block = [next(lines, "") for _ in range(min(200_000, faces - start))]
            numbers, lengths = _rows("\n".join(block), np.float64)
            starts = np.cumsum(lengths) - lengths
            counts = numbers[starts].astype(np.int64)
            if len(counts) < len(block) or (counts >= lengths).any():
                raise cut_short(f"it holds fewer than its {faces:,} faces")
            corners.append(numbers[runs(starts + 1, counts)].astype(np.int64))  # colours may follow
            sides.append(counts)
    return Polygons(vertices, np.concatenate(corners), np.concatenate(sides))


def read_xyz(path: Path) -> Polygons:
    """Rows of x, y, z and anything further, after any lines of titles or counts."""
    vertices = [np.zeros((0, 3))]
    block = ""
    for block in text_blocks(path):
        # Between semicolons or blanks, a comma inside a number is a decimal comma.
        decimal_commas = re.search(r"\d,\d+(;|[ \t]+[-+\d])", block[:4000])
        block = block.replace(",", "." if decimal_commas else " ").replace(";", " ")
        first_row = re.search(r"(?mi)^[ \t]*(?:(?:[-+]?[\d.]\S*|nan)(?:[ \t]+|$)){3}", block)
        if first_row:
            text = BytesIO(block[first_row.start() :].encode())
            vertices.append(np.loadtxt(text, usecols=(0, 1, 2), ndmin=2))
        check_limit(sum(map(len, vertices)), "points")
    if _ends_in_a_number(block):
        raise cut_short("it ends in the middle of a line")
    return Polygons(np.concatenate(vertices))


def read_ascii_stl(path: Path) -> Array:
    """The corners of all triangles, (3 f, 3)."""
    vertices = [np.zeros((0, 3), np.float32)]
    ending = ""
    for block in text_blocks(path):
        block = block.lower()
        if rows := re.findall(r"vertex[ \t]+([-+\d.n].*)", block):
            vertices.append(np.loadtxt(rows, np.float32, usecols=(0, 1, 2), ndmin=2))
        check_limit(sum(map(len, vertices)) // 3, "triangles")
        ending = (ending + block)[-1000:]
    if "endsolid" not in ending:
        raise cut_short("it does not end with endsolid")
    return np.concatenate(vertices)


def runs(starts: Array, lengths: Array, step: int = 1) -> Array:
    """`arange(start, start + length * step, step)` for each pair, end to end."""
    offsets = starts - (np.cumsum(lengths) - lengths) * step
    return np.repeat(offsets, lengths) + np.arange(lengths.sum()) * step


def _rows(text: str, dtype: type) -> tuple[Array, Array]:
    """All numbers in a text, and how many of them stand on each line that has any."""
    characters = np.frombuffer(f" {text}\n".encode(), np.uint8)
    blank = characters <= ord(" ")
    word_starts = np.flatnonzero(blank[:-1] & ~blank[1:])
    words_so_far = np.searchsorted(word_starts, np.flatnonzero(characters == ord("\n")))
    lengths = np.diff(words_so_far, prepend=0)
    return np.fromstring(text, dtype, sep=" "), lengths[lengths > 0]


def _ends_in_a_number(block: str) -> bool:
    """Whether an unfinished last line is visibly shorter than a long run of like lines above it."""
    *above, last = (line.split() for line in block[-4000:].split("\n")[-21:])
    if not last or len(above) < 20 or len({len(words) for words in above}) > 1:
        return False

    def tail(words: list[str]) -> tuple[int, int, int]:
        return len(words), words[-1].count("/"), len(words[-1].partition(".")[2])

    tails = {tail(words) for words in above if words}
    return len(last) < len(above[0]) or (len(tails) == 1 and tail(last) < min(tails))
