"""PLY and OFF: tables of vertices and faces under a header that counts their rows.

The libraries for these formats either round doubles, refuse mixed polygons or take several times
as long and as much memory (docs/benchmarks/scans.md), so NumPy reads the tables.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from specrec.errors import InputError
from specrec.files.scans import check_limit, cut_short, side_file
from specrec.files.scans_parts import Coating, Layer, Part, line_numbers, strip_triangles
from specrec.scene import Array

_C_TYPES = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I"}
_TYPES = _C_TYPES | {"float": "f", "double": "d", "int64": "q", "uint64": "Q"}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_RGB = ("red", "green", "blue")
_COLOUR_NAMES = (_RGB, tuple(f"diffuse_{band}" for band in _RGB), ("r", "g", "b"))
_UV_NAMES = (("texture_u", "texture_v"), ("s", "t"), ("u", "v"), ("texture_s", "texture_t"))
_BLANKS = "\ufeff \t\r\n".encode()
_BLOCK_ROWS = 100_000
_SPLATS = (
    "it holds Gaussian splats, which are not a scan of the surface, so only the centres of the "
    "opaque ones are used. Export a mesh for a truer shape"
)


class _Property(NamedTuple):
    name: str
    value: str  # a type code that both struct and NumPy understand
    length: str | None = None  # the type of a list's length
    optional: bool = False


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


class _Column(NamedTuple):
    values: Array  # of all rows, end to end
    counts: Array  # in each row


_Table = dict[str, _Column]


def side_files(path: Path) -> list[Path]:
    with path.open("rb") as file:
        return [side_file(path, name) for name in _read_header(file)[2]]


def read_ply(path: Path) -> list[Part]:
    """A range scan's grid is only checked for completeness: its points are read as a cloud."""
    with path.open("rb") as file:
        encoding, elements, _ = _read_header(file)
        if encoding == "ascii":
            lines = filter(bytes.strip, file)
            tables = {element.name: _read_text(lines, element) for element in elements}
        else:
            tables = dict(_read_binary(np.fromfile(file, np.uint8), elements))
    vertex = tables.get("vertex", {})
    if "packed_position" in vertex:
        raise InputError("it holds compressed Gaussian splats. Export a mesh or a point cloud")
    if {"opacity", "scale_0"} <= set(vertex) and "face" not in tables:
        solid = vertex["opacity"].values > 0  # a logit, so at least half opaque
        tables["vertex"] = {name: _Column(a[solid], b[solid]) for name, (a, b) in vertex.items()}
        return [replace(_assemble(tables, []), warnings=[_SPLATS])]
    return [_assemble(tables, side_files(path))]


def read_off(path: Path) -> list[Part]:
    with path.open("rb") as file:
        lines = filter(None, (line.partition(b"#")[0].strip(_BLANKS) for line in file))
        keyword = re.search(rb"(?:ST)?(C?)(N?)OFF\s*(.*)", next(lines, b""))
        if not keyword:
            raise InputError("the file does not start with OFF. Export it again")
        if keyword[3].startswith(b"BINARY"):
            raise InputError("binary OFF is not read. Export it as PLY")
        points, faces = map(int, (keyword[3] or next(lines, b"")).split()[:2])
        check_limit(points, "points")
        check_limit(faces, "triangles")
        colour = [_Property(band, "f", optional=True) for band in _RGB]
        place = [_Property(name, "d") for name in ("xyzijk" if keyword[2] else "xyz")]
        elements = [
            _Element("vertex", points, place + colour if keyword[1] else place),
            _Element("face", faces, [_Property("vertex_indices", "i", "i"), *colour]),
        ]
        tables = {each.name: _read_text(lines, each) for each in elements if each.rows}
    return [_assemble(tables, [])]


def _assemble(tables: dict[str, _Table], textures: list[Path]) -> Part:
    vertex, face = tables.get("vertex", {}), tables.get("face", {})
    vertices = _first_of(vertex, ("xyz",))
    if vertices is None:
        raise InputError("the file has no vertices with x, y and z. Export it again")
    corners: Array = np.zeros(0, np.int32)
    sides: Array | int = 3
    if polygons := face.get("vertex_indices") or face.get("vertex_index"):
        corners, sides = polygons
    elif "tristrips" in tables:
        corners = strip_triangles(tables["tristrips"]["vertex_indices"].values).reshape(-1)
    elif face:
        raise InputError("its faces have no vertex_indices. Export it again")

    colours = uv = None
    if (values := _first_of(vertex, _COLOUR_NAMES)) is not None:
        colours = Layer(values)
    if (values := _first_of(face, _COLOUR_NAMES)) is not None and (values != values[0]).any():
        colours = Layer(values, "face")
    if "texcoord" in face and len(face["texcoord"].values) == 2 * len(corners):
        uv = Layer(face["texcoord"].values.reshape(-1, 2), "corner")
    elif (values := _first_of(vertex, _UV_NAMES)) is not None:
        uv = Layer(values)
    return Part(
        vertices.astype(np.float64, copy=False),
        corners,
        sides,
        colours,
        uv=uv,
        materials=[Coating(texture) for texture in textures] or [Coating()],
        face_materials=face["texnumber"].values if textures and "texnumber" in face else None,
    )


def _first_of(table: _Table, choices: tuple[tuple[str, ...] | str, ...]) -> Array | None:
    """The first set of columns that the table has in every row, side by side."""
    for names in choices:
        if all(name in table and table[name].counts.all() for name in names):
            return np.stack([table[name].values for name in names], axis=1)
    return None


def _read_header(file: BinaryIO) -> tuple[str, list[_Element], list[str]]:
    """The encoding, the elements and the names of textures."""
    if not file.readline(100).strip().lower().endswith(b"ply"):
        raise InputError("the file does not start as a PLY file does. Export it again")
    encoding = "ascii"
    elements: list[_Element] = []
    textures = []

    def code(name: str) -> str:
        kind = _TYPES.get(name) or np.dtype(name).char  # such as float32
        # Text may hold more than its stated type could, as map coordinates do.
        return _BYTE_ORDERS[encoding] + ("di"[kind not in "fd"] if encoding == "ascii" else kind)

    while line := file.readline(10_000).decode(errors="replace"):
        match line.split():
            case ["format", name, *_]:
                encoding = name
            case ["comment", keyword, _, *_] if keyword.lower() == "texturefile":
                textures.append(line.split(maxsplit=2)[2])
            case ["element", name, rows]:
                check_limit(int(rows), "triangles" if name == "face" else "points")
                elements.append(_Element(name, int(rows), []))
            case ["property", "list", length, value, name]:
                elements[-1].properties.append(_Property(name, code(value), code(length)))
            case ["property", value, name]:
                elements[-1].properties.append(_Property(name, code(value)))
            case ["end_header"]:
                return (
                    encoding,
                    [each for each in elements if each.rows and each.properties],
                    textures,
                )
    raise cut_short("its header has no end")


def _read_text(lines: Iterator[bytes], element: _Element) -> _Table:
    """Each row is one line, and whatever follows its properties there is ignored."""
    blocks: dict[str, list[_Column]] = {item.name: [] for item in element.properties}
    for done in range(0, element.rows, _BLOCK_ROWS):
        rows = min(_BLOCK_ROWS, element.rows - done)
        numbers, ends = line_numbers(b"\n".join(islice(lines, rows)))
        if len(ends) < rows:
            raise _too_few(element)
        at = np.concatenate([[0], ends[:-1]])
        for item in element.properties:
            counts = ((at < ends) | (not item.optional)).astype(np.int32)
            if item.length:
                counts, at = numbers.take(at, mode="clip").astype(np.int32), at + 1
            if (at + counts > ends).any():
                raise cut_short(f"a {element.name} row lacks its {item.name}")
            with np.errstate(invalid="ignore"):
                values = numbers[_runs(at, counts)].astype(item.value)
            blocks[item.name].append(_Column(values, counts.astype("i4" if item.length else "i1")))
            at = at + counts
    return {
        name: _Column(*map(np.concatenate, zip(*columns, strict=True)))
        for name, columns in blocks.items()
    }


def _read_binary(body: Array, elements: list[_Element]) -> Iterator[tuple[str, _Table]]:
    offset = 0
    for element in elements:
        try:
            table, offset = _read_element(body, offset, element)
        except struct.error:
            raise _too_few(element) from None
        yield element.name, table


def _read_element(body: Array, offset: int, element: _Element) -> tuple[_Table, int]:
    """The element's columns, and the offset after it."""
    starts, lengths, end = _walk(body, offset, element, 1)
    stride = end - offset

    def column(start: int, count: int, code: str) -> Array:
        strides = (stride, struct.calcsize(code))
        return np.ndarray((element.rows, count), code, body, start, strides)

    # Rows of one size, as in a mesh of triangles alone, can be viewed in place.
    first_row = list(zip(element.properties, starts[0], lengths[0], strict=True))
    if offset + stride * element.rows <= len(body) and all(
        (column(start - struct.calcsize(item.length), 1, item.length) == count).all()
        for item, start, count in first_row
        if item.length
    ):
        table = {
            item.name: _Column(
                column(start, count, item.value).reshape(-1), np.broadcast_to(count, element.rows)
            )
            for item, start, count in first_row
        }
        return table, offset + stride * element.rows

    if not any(item.length for item in element.properties):
        raise _too_few(element)
    starts, lengths, end = _walk(body, offset, element, element.rows)
    table = {}
    for item, start, counts in zip(element.properties, starts.T, lengths.T, strict=True):
        size = struct.calcsize(item.value)
        at_every_byte = np.ndarray(len(body) - size + 1, item.value, body, strides=(1,))
        table[item.name] = _Column(at_every_byte[_runs(start, counts, size)], counts)
    return table, end


def _walk(body: Array, offset: int, element: _Element, rows: int) -> tuple[Array, Array, int]:
    """Where each property's values start in each row, their number, and where the rows end."""
    layout = [
        (struct.Struct(item.length) if item.length else None, struct.calcsize(item.value))
        for item in element.properties
    ]
    data, starts, lengths = body.data, [], []
    for _ in range(rows):
        for length, size in layout:
            count = 1
            if length:
                count = max(0, int(length.unpack_from(data, offset)[0]))
                offset += length.size
            starts.append(offset)
            lengths.append(count)
            offset += count * size
    if offset > len(body):
        raise _too_few(element)
    return np.reshape(starts, (rows, -1)), np.reshape(lengths, (rows, -1)), offset


def _runs(starts: Array, lengths: Array, step: int = 1) -> Array:
    """`arange(start, start + length * step, step)` for each pair, end to end."""
    offsets = starts - (np.cumsum(lengths) - lengths) * step
    return np.repeat(offsets, lengths) + np.arange(lengths.sum()) * step


def _too_few(element: _Element) -> InputError:
    return cut_short(f"it holds fewer than its {element.rows:,} {element.name} rows")
