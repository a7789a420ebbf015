"""STL: separate triangles, as text or as an array of records."""

from pathlib import Path

import numpy as np

from specrec.files.scans import LIMITS, check_count, check_limit, cut_short
from specrec.files.scans_parts import Part
from specrec.geometry.topology import group_rows
from specrec.scene import Array

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_stl(path: Path) -> list[Part]:
    with path.open("rb") as file:
        start = file.read(512)
    # A binary file may start with "solid" too, but only it has zero bytes.
    if b"solid" in start[:20].lower() and b"\0" not in start:
        vertices = _read_text(path)
    else:
        held, rest = divmod(path.stat().st_size - _HEADER_BYTES, _FACET.itemsize)
        # A program that streams its triangles may never go back to count them.
        stated = int.from_bytes(start[80:_HEADER_BYTES], "little")
        count = (stated or held + 1) if rest else max(stated, held)
        check_limit(count, "triangles")
        check_count(held, count, "triangles")
        vertices = np.fromfile(path, _FACET, count, offset=_HEADER_BYTES)["corners"].reshape(-1, 3)
    first, corners = group_rows(vertices)  # each vertex comes six times; free that memory early
    return [Part(vertices[first], corners)]


def _read_text(path: Path) -> Array:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1000))
        if b"endsolid" not in file.read().lower().rpartition(b"endfacet")[2]:
            raise cut_short("it does not end with endsolid")
    with path.open(encoding="latin-1") as text:
        rows = (line for line in text if line.lstrip()[:6].lower() == "vertex")
        return np.loadtxt(rows, usecols=(1, 2, 3), ndmin=2, max_rows=3 * LIMITS["triangles"] + 3)
