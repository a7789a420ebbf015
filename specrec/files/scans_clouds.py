"""Formats that hold points alone: XYZ, PTS, PCD, LAS and E57."""

import re
from io import StringIO
from pathlib import Path

import numpy as np

from specrec.errors import InputError, require
from specrec.files.scans import check_count, check_limit
from specrec.files.scans_parts import Layer, Part, text_blocks
from specrec.scene import Array

_COUNT_LINE = re.compile(r"\n[ \t]*(\d+)[ \t]*(?=\n)")
_WHOLE = re.compile(r"\d+(\.0*)?")
_ROW = re.compile(r"(?mi)^[ \t]*(?:(?:[-+]?[\d.]\S*|nan)(?:[ \t]+|$)){3,}")


def read_xyz(path: Path) -> list[Part]:
    return [_read_rows(path, {6: [3], 9: [3, 6]})[0]]


def read_pts(path: Path) -> list[Part]:
    """Each scan in the file starts with its count, and intensity comes before colour."""
    part, stated = _read_rows(path, {6: [3], 7: [4], 10: [4]})
    check_count(len(part.vertices), stated, "points")
    return [part]


def _read_rows(path: Path, colour_starts: dict[int, list[int]]) -> tuple[Part, int]:
    """Rows of x, y, z and anything further, after any titles, and the sum of any count lines.

    `colour_starts` says, for each number of columns, where red may stand.
    """
    places, colours = [np.zeros((0, 3))], []
    stated = 0
    for block in text_blocks(path):
        block = f"\n{block}"
        # Between semicolons or blanks, a comma inside a number is a decimal comma.
        decimal_commas = re.search(r"\d,\d+(;|[ \t]+[-+\d])", block[:4000])
        block = block.replace(",", "." if decimal_commas else " ").replace(";", " ")
        stated += sum(map(int, _COUNT_LINE.findall(block)))
        block = _COUNT_LINE.sub("", block)
        if first := _ROW.search(block):
            words = first[0].split()
            triples = (range(start, start + 3) for start in colour_starts.get(len(words), ()))
            rgb = next(
                (each for each in triples if all(_WHOLE.fullmatch(words[at]) for at in each)), ()
            )
            rows = np.loadtxt(StringIO(block[first.start() :]), usecols=(0, 1, 2, *rgb), ndmin=2)
            places.append(rows[:, :3].copy())
            if rgb and _are_bytes(rows[:, 3:]):
                colours.append(rows[:, 3:].astype(np.uint8))
        check_limit(sum(map(len, places)), "points")
    points = np.concatenate(places)
    coloured = colours and sum(map(len, colours)) == len(points)
    return Part(points, colours=Layer(np.concatenate(colours)) if coloured else None), stated


def _are_bytes(values: Array) -> bool:
    return bool(values.min() >= 0 and values.max() <= 255 and (values % 1 == 0).all())


def read_pcd(path: Path) -> list[Part]:
    pcd = require("pypcd4", extra="clouds", purpose="Reading PCD")
    with path.open("rb") as file:
        stated = re.search(rb"(?m)^POINTS\s+(\d+)", file.read(1 << 14))
    if not stated:
        raise ValueError("its header does not count its points")
    check_limit(int(stated[1]), "points")
    cloud = pcd.PointCloud.from_path(path)
    rows = np.atleast_1d(cloud.pc_data)
    check_count(len(rows), int(stated[1]), "points")
    colours = None
    for name in {"rgb", "rgba"} & set(cloud.fields):  # blue, green and red are its low bytes
        packed = np.ascontiguousarray(rows[name]).view(np.uint8).reshape(len(rows), -1)
        colours = Layer(packed[:, 2::-1]) if packed.shape[1] == 4 else None
    return [Part(np.stack([rows[axis] for axis in "xyz"], 1, dtype=np.float64), colours=colours)]


def read_las(path: Path) -> list[Part]:
    laspy = require("laspy", extra="clouds", purpose="Reading LAS or LAZ")
    with laspy.open(path.open("rb")) as file:
        stated = file.header.point_count
        check_limit(stated, "points")
        cloud = file.read()
    check_count(len(cloud.points), stated, "points")
    kept = np.asarray(cloud.withheld) == 0  # the format's mark for a deleted point
    colours = None
    if "red" in cloud.point_format.dimension_names:
        colours = Layer(np.stack([cloud.red, cloud.green, cloud.blue], axis=1)[kept])
    return [Part(cloud.xyz[kept], colours=colours)]


def read_e57(path: Path) -> list[Part]:
    """Every scan in the file, placed by its pose."""
    pye57 = require("pye57", extra="clouds", purpose="Reading E57")
    parts = []
    with pye57.E57(str(path)) as file:
        scans = range(file.scan_count)
        check_limit(sum(file.get_header(index).point_count for index in scans), "points")
        for index in scans:
            data = file.read_scan(index, colors=True, ignore_missing_fields=True)
            if "cartesianX" not in data:
                raise InputError("its points have no x, y and z. Export it with Cartesian ones")
            points = np.stack([data[f"cartesian{axis}"] for axis in "XYZ"], axis=1)
            bands = [data.get(f"color{band}") for band in ("Red", "Green", "Blue")]
            colours = None if bands[0] is None else Layer(np.stack(bands, axis=1))
            parts.append(Part(points, colours=colours))
    return parts
