"""Wavefront OBJ and its materials.

The libraries for it round doubles, take far more memory or fail with NumPy 2
(docs/benchmarks/scans.md), so its lines are sorted by keyword and handed to NumPy.
"""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from specrec.files.scans import check_count, check_limit, cut_short, side_file
from specrec.files.scans_parts import Coating, Layer, Part, line_numbers, text_blocks
from specrec.scene import Array

_HEAD_BYTES = 1 << 18
_TEXTURE = re.compile(r"(?mi)^\s*map_Kd(?:\s+-\w+(?:\s+(?:[-+.\d]+|on|off)(?=\s))+)*[ \t]+(.+)")
_COLOUR = re.compile(r"(?mi)^\s*Kd((?:[ \t]+[.\d]+){3})")


def side_files(path: Path) -> list[Path]:
    libraries = _libraries(path)
    textures = (material.texture for material in _read_materials(libraries).values())
    return [*libraries, *(texture for texture in textures if isinstance(texture, Path))]


def read_obj(path: Path) -> list[Part]:
    libraries = _libraries(path)
    materials = _read_materials(libraries)
    textured = any(material.texture for material in materials.values())
    numbers = {name: number for number, name in enumerate(materials)}
    blocks: dict[str, list[Array]] = defaultdict(list)
    points = pairs = triangles = material = 0
    for block in text_blocks(path):
        vertex_lines: list[str] = []
        uv_lines: list[str] = []
        face_lines: list[str] = []
        states: list[int] = []
        for line in re.sub("#.*", "", block).replace("\\\n", " ").replace("\t", " ").split("\n"):
            keyword, _, rest = line.lstrip().partition(" ")
            if keyword == "f":
                face_lines.append(rest)
                states += (points + len(vertex_lines), pairs + len(uv_lines), material)
            elif keyword == "v":
                vertex_lines.append(rest)
            elif keyword == "vt" and textured:
                uv_lines.append(f"{rest} 0")  # v is optional
            elif keyword == "usemtl":
                material = numbers.get(rest.strip(), -1)
        points, pairs = points + len(vertex_lines), pairs + len(uv_lines)
        if vertex_lines:
            coloured = all(len(line.split()) >= 6 for line in vertex_lines)
            rows = np.loadtxt(vertex_lines, usecols=range(6 if coloured else 3), ndmin=2)
            blocks["vertices"].append(rows[:, :3].copy())
            blocks["colours"].append(rows[: len(rows) * coloured, -3:].astype(np.float32))
        if uv_lines:
            blocks["uv"].append(np.loadtxt(uv_lines, np.float32, usecols=(0, 1), ndmin=2))
        if face_lines:
            for name, values in _faces(face_lines, np.reshape(states, (-1, 3)), textured).items():
                blocks[name].append(values.astype(np.int32))
            triangles += int((blocks["sides"][-1] - 2).sum())
        check_limit(points, "points")
        check_limit(triangles, "triangles")
    # OBJ has no header, but MeshLab and others count in a comment.
    for things, count in re.findall(r"(?m)^# *(Vertices|Faces): *(\d+)", _head(path)[:2000]):
        check_count(points if things == "Vertices" else triangles, int(count), things.lower())
    if not points:
        raise ValueError("it has no vertices")

    def joined(name: str) -> Array:
        return np.concatenate(blocks.pop(name, [np.zeros(0, np.int32)]))

    colours = joined("colours")
    coloured = len(colours) == points
    listed = [each._replace(tint=None) if coloured else each for each in materials.values()]
    part = Part(
        joined("vertices"),
        joined("corners"),
        joined("sides"),
        Layer(colours) if coloured else None,
        uv=Layer(joined("uv"), "corner", joined("uv_corners")) if pairs and triangles else None,
        materials=[*listed, Coating()],
        face_materials=joined("materials") if len(listed) > 1 else None,
        warnings=[
            f"its materials, {library.name}, are missing, so it is used without them"
            for library in libraries
            if not library.is_file()
        ],
    )
    return [part]


def _faces(lines: list[str], states: Array, textured: bool) -> dict[str, Array]:
    """`states` (f, 3): the vertices and texture coordinates before each face, and its material."""
    text = "\n".join(lines)
    indices, ends = line_numbers(re.sub(r"/\S*", "", text).encode(), np.int64)
    sides = np.diff(ends, prepend=0)
    last_forms = {(word.count("/"), word.endswith("/")) for word in lines[-1].split()}
    if len(sides) < len(lines) or sides[-1] < 3 or len(last_forms) > 1:
        raise cut_short("a face is unfinished")

    def from_zero(indices: Array, before: Array) -> Array:
        """Negative indices count back from the latest vertex."""
        return indices + np.where(indices < 0, np.repeat(before, sides), -1)

    arrays = {"corners": from_zero(indices, states[:, 0]), "sides": sides}
    if textured:
        pairs = [int(pair or 0) for pair in re.findall(r"[-+]?\d+/?(-?\d*)\S*", text)]
        arrays["uv_corners"] = from_zero(np.array(pairs), states[:, 1])
    return arrays | {"materials": states[:, 2]}


def _head(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_HEAD_BYTES)


def _libraries(path: Path) -> list[Path]:
    """A line names several files, or one with blanks in its name."""
    lines = re.findall(r"(?m)^[ \t]*mtllib[ \t]+(\S.*)", _head(path))
    names = (name for line in lines for name in re.split(r"(?i)(?<=\.mtl)\s+", line.strip()))
    return list(dict.fromkeys(side_file(path, name) for name in names))


def _read_materials(libraries: list[Path]) -> dict[str, Coating]:
    materials = {}
    for library in filter(Path.is_file, libraries):
        text = library.read_text(encoding="utf-8-sig", errors="replace")
        _, *pieces = re.split(r"(?m)^\s*newmtl[ \t]*(.*)", text)
        for name, body in zip(pieces[::2], pieces[1::2], strict=True):
            # Beside a texture, exporters leave any colour, even black.
            if texture := _TEXTURE.search(body):
                materials[name.strip()] = Coating(side_file(library, texture[1]))
            else:
                colour = _COLOUR.search(body)
                tint = [float(band) for band in colour[1].split()] if colour else None
                materials[name.strip()] = Coating(tint=tint)
    return materials
