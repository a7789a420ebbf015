"""PLY, as text or binary: meshes of any polygons, point clouds and Cyberware range scans."""

import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from specrec.errors import InputError
from specrec.files.scans import check_limit, cut_short
from specrec.files.scans_text import Polygons, runs
from specrec.scene import Array

_TYPES = {
    **dict.fromkeys(["char", "int8"], "b"),
    **dict.fromkeys(["uchar", "uint8"], "B"),
    **dict.fromkeys(["short", "int16"], "h"),
    **dict.fromkeys(["ushort", "uint16"], "H"),
    **dict.fromkeys(["int", "int32"], "i"),
    **dict.fromkeys(["uint", "uint32"], "I"),
    **dict.fromkeys(["float", "float32"], "f"),
    **dict.fromkeys(["double", "float64"], "d"),
    "int64": "q",
    "uint64": "Q",
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


class _Property(NamedTuple):
    name: str
    value: str  # a type code that both struct and NumPy understand
    length: str | None  # the type of a list's length


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


_Columns = dict[str, tuple[Array, Array]]  # each property's values, and their number in each row


def read_ply(path: Path) -> Polygons:
    """A range scan's grid is only checked for completeness: its points are read as a cloud."""
    with path.open("rb") as file:
        encoding, elements = _read_header(file)
        if encoding == "ascii":
            # Parsed text is a binary body in which every value is a double.
            blocks = iter(lambda: file.read(1 << 23) + file.readline(), b"")
            numbers = [np.fromstring(block, sep=" ") for block in blocks if block.strip()]
            body = np.concatenate([np.zeros(0), *numbers]).view(np.uint8)
            del numbers
        else:
            body = np.fromfile(file, np.uint8)
    tables, offset = {}, 0
    for element in elements:
        try:
            tables[element.name], offset = _read_element(body, offset, element)
        except (struct.error, EOFError):
            raise cut_short(
                f"it holds fewer than its {element.rows:,} {element.name} rows"
            ) from None
    if not {"x", "y", "z"} <= set(tables.get("vertex", ())):
        raise InputError("the file has no vertices with x, y and z. Export it again")
    vertices = np.stack([tables["vertex"][axis][0] for axis in "xyz"], axis=1, dtype=np.float64)
    for name in ("vertex_indices", "vertex_index"):
        if name in tables.get("face", ()):
            corners, sides = tables["face"][name]
            return Polygons(vertices, corners.astype(np.int32), sides)
    return Polygons(vertices)


def _read_header(file: BinaryIO) -> tuple[str, list[_Element]]:
    if file.readline(100).strip().lower() != b"ply":
        raise InputError("the file does not start as a PLY file does. Export it again")
    encoding = "ascii"
    elements: list[_Element] = []

    def code(name: str) -> str:
        return _BYTE_ORDERS[encoding] + ("d" if encoding == "ascii" else _TYPES[name])

    while line := file.readline(10_000):
        match line.decode(errors="replace").split():
            case ["format", name, *_]:
                encoding = name
            case ["element", name, rows]:
                check_limit(int(rows), "triangles" if name == "face" else "points")
                elements.append(_Element(name, int(rows), []))
            case ["property", "list", length, value, name]:
                elements[-1].properties.append(_Property(name, code(value), code(length)))
            case ["property", value, name]:
                elements[-1].properties.append(_Property(name, code(value), None))
            case ["end_header"]:
                return encoding, [each for each in elements if each.rows and each.properties]
    raise cut_short("its header has no end")


def _read_element(body: Array, offset: int, element: _Element) -> tuple[_Columns, int]:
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
        columns = {
            item.name: (column(start, count, item.value), np.broadcast_to(count, element.rows))
            for item, start, count in first_row
        }
        flat = {name: (values.reshape(-1), counts) for name, (values, counts) in columns.items()}
        return flat, offset + stride * element.rows

    if not any(item.length for item in element.properties):
        raise EOFError
    starts, lengths, end = _walk(body, offset, element, element.rows)
    columns = {}
    for item, start, counts in zip(element.properties, starts.T, lengths.T, strict=True):
        size = struct.calcsize(item.value)
        at_every_byte = np.ndarray(len(body) - size + 1, item.value, body, strides=(1,))
        columns[item.name] = at_every_byte[runs(start, counts, size)], counts
    return columns, end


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
        raise EOFError
    return np.reshape(starts, (rows, -1)), np.reshape(lengths, (rows, -1)), offset
