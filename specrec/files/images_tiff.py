"""TIFF of any depth and layout, through tifffile."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from specrec.errors import InputError, require
from specrec.files.images_exif import file_exif, focal_length
from specrec.files.images_open import DECODING_BYTES, OpenImage
from specrec.files.images_pillow import (
    declared_profile,
    decode_with_pillow,
    open_with_pillow,
    pillow_bytes,
)
from specrec.scene import Array


@contextmanager
def open_tiff(path: Path) -> Iterator[OpenImage]:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        page: Any = series.keyframe
        orientation = int(page.tags.valueof("Orientation", 1))
        model, white = page.photometric.name, 2**page.bitspersample - 1
        if model not in ("MINISBLACK", "MINISWHITE", "RGB") or page.bitspersample < 8:
            # Palettes, inks and the like need converting. Pillow does so, and turns them upright.
            with open_with_pillow(path, "TIFF") as image:
                size = image.height, image.width
                yield OpenImage(
                    size,
                    lambda: decode_with_pillow(image),
                    pillow_bytes(image),
                    profile=declared_profile(image),
                    focal=focal_length(file_exif(path), size),
                )
            return

        shape = series.shape
        planar = len(shape) == 3 and (series.axes[0] == "S" or shape[0] == 3 < shape[2] - 1)
        if planar:
            shape = (*shape[1:], shape[0])
        extra = page.extrasamples
        if len(shape) not in (2, 3) or (shape[2:] > (4,) and "S" not in series.axes):
            raise InputError(f"it is a stack of shape {series.shape}. Save one image per file")

        def decode(factor: int = 1) -> Array:
            plain = ("NONE", "DEFLATE", "ADOBE_DEFLATE", "PACKBITS")
            if page.compression.name not in plain or page.predictor > 2 or page.bitspersample % 8:
                require("imagecodecs", extra="formats", purpose="Reading a compressed TIFF")
            if max(np.add(page.dataoffsets, page.databytecounts)) > tiff.filehandle.size:
                raise ValueError("its pixels are incomplete")
            if factor > 1:
                return _halve_tiff(page)
            pixels = series.asarray(maxworkers=1, buffersize=1 << 24)
            if planar:
                pixels = np.moveaxis(pixels, 0, -1)
            if extra:  # viewers ignore those of no stated meaning
                bands = shape[2] - len(extra)
                alphas = [bands + index for index, meaning in enumerate(extra) if meaning]
                if alphas:
                    pixels[..., bands] = pixels[..., alphas[0]]
                pixels = pixels[..., : bands + bool(alphas)]
            return white - pixels if model == "MINISWHITE" else pixels

        strip_bytes = math.prod(page.chunks) * page.dtype.itemsize * (page.compression != 1)
        area = max(1, shape[0] * shape[1])
        copies = 2 if model == "MINISWHITE" else 1
        has_alpha = shape[2:] in ((2,), (4,)) or bool(extra)
        whole = copies * series.nbytes + 3 * strip_bytes + area * (4 if has_alpha else 1)  # masks
        # Floats are linear, so averaging them as they are read loses nothing that reducing keeps.
        halves = page.dtype.kind == "f" and len(series) == copies == 1 and not has_alpha
        halves &= whole > DECODING_BYTES
        yield OpenImage(
            (shape[0], shape[1]),
            decode,
            (series.size + 4 * strip_bytes if halves else whole) / area,
            orientation=orientation,
            white=white if page.dtype.kind == "u" else None,
            profile=page.iccprofile,
            focal=focal_length(file_exif(path), (shape[0], shape[1])),
            reductions=(2,) if halves else (),
            unreduced_bytes=whole / area,
        )


def _halve_tiff(page: Any) -> Array:
    """The means of 2 x 2 pixels, (h, w, c), without ever holding all the pixels."""
    planes, _, height, width, samples = page.shaped
    half = np.zeros((planes, height // 2, width // 2, samples), np.float32)
    for piece, plane, top, left in _tiff_pieces(page):
        for down, across in np.ndindex(2, 2):
            part = piece[down::2, across::2]
            into = half[plane, (top + down) // 2 :, (left + across) // 2 :]
            rows, columns = np.minimum(part.shape[:2], into.shape[:2])
            into[:rows, :columns] += part[:rows, :columns] / np.float32(4)
    return np.moveaxis(half[..., 0], 0, -1) if planes > 1 else half[0]


def _tiff_pieces(page: Any) -> Iterator[tuple[Array, int, int, int]]:
    """Strips or tiles, (h, w, c), each with its plane, top and left."""
    if not page.is_final:
        for piece, (plane, _, top, left, _), _ in page.segments(maxworkers=1, buffersize=1 << 24):
            if piece is not None:
                yield piece[0], plane, top, left
        return
    # Uncompressed pixels are often one strip, which tifffile would read whole.
    planes, _, height, width, samples = page.shaped
    file, dtype = page.parent.filehandle, page.dtype.newbyteorder(page.parent.byteorder)
    file.seek(page.dataoffsets[0])
    for plane, top in np.ndindex(planes, height):
        yield file.read_array(dtype, width * samples).reshape(1, width, samples), plane, top, 0
