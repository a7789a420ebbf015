"""What a photo's EXIF says of its lens."""

import math
import re
import struct
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

_FILM_DIAGONAL = math.hypot(36, 24)
_MILLIMETRES = {2: 25.4, 3: 10.0, 4: 1.0, 5: 1e-3}  # in each FocalPlaneResolutionUnit
_PLAUSIBLE = (0.1, 100.0)  # diagonals: from a fisheye to a telescope
_HEAD_BYTES = 1 << 20
# Damaged metadata costs only the focal length.
_ODD_METADATA = (SyntaxError, ValueError, TypeError, KeyError, ZeroDivisionError, struct.error)


type Tags = dict[int, Any]


def tags_of(exif: Image.Exif) -> Tags:
    """Pillow reads values only when they are asked for, so their file must still be open."""
    tags: Tags = {}
    with suppress(*_ODD_METADATA), warnings.catch_warnings(action="ignore"):
        tags |= exif
        tags |= exif.get_ifd(IFD.Exif)
    return tags


def parse_exif(data: bytes | None) -> Tags:
    exif = Image.Exif()
    with suppress(*_ODD_METADATA), warnings.catch_warnings(action="ignore"):
        exif.load(data or b"")
    return tags_of(exif)


def file_exif(path: Path) -> Tags:
    """The EXIF of a TIFF or camera RAW file."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        head = file.read(_HEAD_BYTES)
        if head[:4] in (b"II*\0", b"MM\0*", b"II+\0"):
            exif = Image.Exif()
            with suppress(*_ODD_METADATA):
                file.seek(0)
                exif.load_from_fp(file)
                return tags_of(exif)
    if head[:2] in (b"II", b"MM"):  # ORF and RW2 are TIFF with a number of their own
        return parse_exif((b"II*\0" if head[:2] == b"II" else b"MM\0*") + head[4:])
    inner = re.search(rb"(?:CMT2|Exif\0\0)(?=II|MM)", head)  # CR3's box, or RAF's preview
    return parse_exif(head[inner.end() :] if inner else None)


def focal_length(tags: Tags, size: tuple[int, int]) -> float | None:
    """In pixels of an image of this size, which may have been reduced since it was taken."""
    diagonal = math.hypot(*size)
    with suppress(*_ODD_METADATA):
        if equivalent := tags.get(Base.FocalLengthIn35mmFilm):
            focal = float(equivalent) * diagonal / _FILM_DIAGONAL
        else:
            unit = _MILLIMETRES[tags.get(Base.FocalPlaneResolutionUnit, 2)]
            focal = float(tags[Base.FocalLength]) * float(tags[Base.FocalPlaneXResolution]) / unit
            taken = max(tags.get(Base.ExifImageWidth, 0), tags.get(Base.ExifImageHeight, 0))
            focal *= max(size) / (taken or max(size))
        if _PLAUSIBLE[0] < focal / diagonal < _PLAUSIBLE[1]:
            return focal
    return None
