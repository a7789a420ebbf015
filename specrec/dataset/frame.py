"""The size of a rig's frame, from a few headers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from specrec.dataset.model import ObjectRow, PhotoRow
from specrec.dataset.paths import has_suffix
from specrec.files.images import IMAGE_SUFFIXES, image_size
from specrec.files.scans import GEOMETRY_SUFFIXES

_SAMPLE = 9  # enough that a few odd files are outvoted


def find_frame(objects: Sequence[ObjectRow], photos: Sequence[PhotoRow]) -> tuple[int, int] | None:
    """The commonest size of the scans that are images, or else of the photos.

    The rows come sorted, and references are asked first, so that neither the sheets' order nor a
    new query changes the answer. None if no file gives its size.
    """
    scans = (row.scan for row in objects if not has_suffix(row.scan.path, GEOMETRY_SUFFIXES))
    references = (row.file.path for row in photos if row.reference)
    return (
        _commonest_size(scan.mask or scan.path for scan in scans)
        or _commonest_size(references)
        or _commonest_size(row.file.path for row in photos)
    )


def _commonest_size(paths: Iterable[Path]) -> tuple[int, int] | None:
    sizes = Counter(islice(filter(None, map(_size, paths)), _SAMPLE))
    return max(sizes, key=lambda size: (sizes[size], size), default=None)


def _size(path: Path) -> tuple[int, int] | None:
    with suppress(ValueError, OSError, EOFError):  # reading the file itself reports the fault
        if has_suffix(path, IMAGE_SUFFIXES):
            return image_size(path)
        if has_suffix(path, [".npy"]):
            height, width = (n for n in np.load(path, mmap_mode="r").shape if n > 4)
            return height, width
    return None
