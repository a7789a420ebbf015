"""One opener per family of image formats.

An opener reads the header and yields an `ImageFile`, so that a size can be known, or refused,
before any pixel is decoded. Each family goes to the library that keeps its full bit depth and
notices a truncated file.
"""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import imageio.v3 as iio
import numpy as np
from PIL import Image
from PIL.ImageFile import ImageFile as PillowFile

from specrec.errors import InputError, require
from specrec.files.images_exif import file_exif, focal_length, parse_exif
from specrec.scene import Array

Image.MAX_IMAGE_PIXELS = None  # `open_image` has a limit of its own

_ORIENTATION = 0x0112  # the EXIF and TIFF tag
_SRGB_STAND_IN = (0.45455, 0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)  # PNG gAMA and cHRM


@dataclass(frozen=True)
class ImageFile:
    """An open image file whose pixels have not been decoded yet."""

    size: tuple[int, int]  # height and width, as stored
    decode: Callable[[], Array]  # (h, w) or (h, w, c): grey or RGB, then perhaps alpha
    orientation: int = 1  # as EXIF numbers it
    white: int | None = None  # where an integer file does not use its type's whole range
    profile: bytes | float | str | None = None  # an ICC profile, a decoding gamma, or "srgb"
    always_linear: bool = False  # the format has no other encoding
    lossy: bool = False
    focal: float | None = None  # in pixels of `size`, where EXIF tells it


@contextmanager
def _open_common(path: Path) -> Iterator[ImageFile]:
    """PNG, JPEG, BMP and WebP, told apart by content because they are often misnamed."""
    with _open_with_pillow(path, "PNG", "JPEG", "BMP", "WEBP") as image:

        def decode() -> Array:
            if image.format == "PNG":
                with _open_with_pillow(path, "PNG") as copy:
                    copy.verify()  # decoding ignores the checksums
                if ";16" in str(image.tile[0][3]):  # Pillow would drop 8 bits
                    return _decode_with_opencv(path)
            return _decode_with_pillow(image)

        # PNG's own getexif decodes the whole file to look behind the pixels.
        exif, size = Image.Image.getexif(image), (image.height, image.width)
        yield ImageFile(
            size,
            decode,
            orientation=exif.get(_ORIENTATION, 1),
            focal=focal_length(exif, size),
            profile=_declared_profile(image),
            lossy=image.format not in ("PNG", "BMP"),
        )


@contextmanager
def _open_with_pillow(path: Path, *formats: str) -> Iterator[PillowFile]:
    # Given a path, Pillow maps a plain TIFF into memory and garbles it if it is rotated. Its
    # warnings are about odd metadata and its own pixel limit.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        yield Image.open(file, formats=formats)


def _declared_profile(image: Image.Image) -> bytes | float | str | None:
    info = image.info
    if image.mode == "CMYK":  # decoding converts it
        return "srgb"
    if info.get("icc_profile"):
        return info["icc_profile"]
    if "srgb" in info or (info.get("gamma"), *info.get("chromaticity", ())) == _SRGB_STAND_IN:
        return "srgb"
    return 1 / info["gamma"] if info.get("gamma") else None


def _decode_with_pillow(image: Image.Image) -> Array:
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        from PIL import ImageCms

        inks, screen = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        return np.asarray(ImageCms.profileToProfile(image, inks, screen, outputMode="RGB"))
    if image.mode in ("L", "LA", "RGB", "RGBA"):
        return np.asarray(image)
    if image.mode == "1":
        return np.asarray(image.convert("L"))
    pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    is_grey = pixels.shape[2] == 3 and (pixels[..., :2] == pixels[..., 1:]).all()
    return pixels[..., 0] if is_grey else pixels


def _decode_with_opencv(path: Path) -> Array:
    return iio.imread(path, plugin="opencv", index=0, flags=cv2.IMREAD_UNCHANGED)


def _match_header(path: Path, pattern: bytes) -> tuple[bytes, ...]:
    with path.open("rb") as file:
        header = re.search(pattern, re.sub(rb"#[^\n]*", b"", file.read(1 << 14)))
    if header is None:
        raise ValueError("its header is not recognised")
    return header.groups()


@contextmanager
def _open_netpbm(path: Path) -> Iterator[ImageFile]:
    kind, width, height, top = _match_header(path, rb"^P([1-6Ff])\s+(\d+)\s+(\d+)\s(?:\s*(\d+))?")
    size = int(height), int(width)
    if kind in b"Ff":
        yield ImageFile(size, lambda: _decode_with_opencv(path))
    elif kind in b"14" or int(top) <= 255:
        with _open_with_pillow(path, "PPM") as image:
            yield ImageFile(size, lambda: _decode_with_pillow(image))
    else:
        yield ImageFile(size, lambda: _decode_with_opencv(path), white=int(top))


@contextmanager
def _open_radiance(path: Path) -> Iterator[ImageFile]:
    height, width = _match_header(path, rb"\n-Y (\d+) \+X (\d+)")
    size = int(height), int(width)
    yield ImageFile(size, lambda: _decode_with_opencv(path), always_linear=True)


@contextmanager
def _open_tiff(path: Path) -> Iterator[ImageFile]:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        page: Any = series.keyframe
        orientation = int(page.tags.valueof(_ORIENTATION, 1))
        model, white = page.photometric.name, 2**page.bitspersample - 1
        if model not in ("MINISBLACK", "MINISWHITE", "RGB") or page.bitspersample < 8:
            # Palettes, inks and the like need converting. Pillow does so, and turns them upright.
            with _open_with_pillow(path, "TIFF") as image:
                size = image.height, image.width
                yield ImageFile(
                    size,
                    lambda: _decode_with_pillow(image),
                    profile=_declared_profile(image),
                    focal=focal_length(file_exif(path), size),
                )
            return

        shape = series.shape
        planar = len(shape) == 3 and (series.axes[0] == "S" or shape[0] == 3 < shape[2] - 1)
        if planar:
            shape = (*shape[1:], shape[0])
        if len(shape) not in (2, 3) or shape[2:] > (4,):
            raise InputError(f"it is a stack of shape {series.shape}. Save one image per file")

        def decode() -> Array:
            plain = ("NONE", "DEFLATE", "ADOBE_DEFLATE", "PACKBITS")
            if page.compression.name not in plain or page.predictor > 2 or page.bitspersample % 8:
                require("imagecodecs", extra="formats", purpose="Reading a compressed TIFF")
            if max(np.add(page.dataoffsets, page.databytecounts)) > tiff.filehandle.size:
                raise ValueError("its pixels are incomplete")
            pixels = series.asarray(maxworkers=1)
            if planar:
                pixels = np.moveaxis(pixels, 0, -1)
            if page.extrasamples == (0,):  # not transparency, so viewers ignore it
                pixels = pixels[..., :-1]
            return white - pixels if model == "MINISWHITE" else pixels

        yield ImageFile(
            (shape[0], shape[1]),
            decode,
            orientation=orientation,
            white=white if page.dtype.kind == "u" else None,
            profile=page.iccprofile,
            focal=focal_length(file_exif(path), (shape[0], shape[1])),
        )


@contextmanager
def _open_exr(path: Path) -> Iterator[ImageFile]:
    exr = require("OpenEXR", extra="formats", purpose="Reading OpenEXR")
    low, high = exr.File(str(path), header_only=True).header()["dataWindow"]

    def decode() -> Array:
        parts = exr.File(str(path), separate_channels=True).parts
        if not parts:
            raise ValueError("its pixels are incomplete")
        channels = {name: channel.pixels for name, channel in parts[0].channels.items()}
        if len(channels) == 1:
            return channels.popitem()[1]
        for red in sorted((name for name in channels if name.split(".")[-1] == "R"), key=len):
            names = [red[:-1] + band for band in "RGBA" if red[:-1] + band in channels]
            if len(names) >= 3:
                return np.stack([channels[name] for name in names], axis=-1)
        raise InputError(f"its channels are {', '.join(channels)}. Save it as R, G and B")

    size = int(high[1]) - int(low[1]) + 1, int(high[0]) - int(low[0]) + 1
    yield ImageFile(size, decode, always_linear=True)


@contextmanager
def _open_heif(path: Path) -> Iterator[ImageFile]:
    heif = require("pillow_heif", extra="formats", purpose="Reading HEIC")
    heif.options.DECODE_THREADS = 1
    image = heif.open_heif(path, convert_hdr_to_8bit=False)  # libheif turns it upright
    transfer = image.info.get("nclx_profile", {}).get("transfer_characteristics")
    if transfer in (16, 18):  # ITU-T H.273
        raise InputError("it has an HDR tone curve (PQ or HLG). Export it as sRGB or OpenEXR")
    profile = image.info.get("icc_profile") or (1.0 if transfer == 8 else "srgb")
    size = image.size[::-1]
    focal = focal_length(parse_exif(image.info.get("exif")), size)
    yield ImageFile(size, lambda: np.asarray(image), profile=profile, lossy=True, focal=focal)


@contextmanager
def _open_raw(path: Path) -> Iterator[ImageFile]:
    rawpy = require("rawpy", extra="formats", purpose="Reading camera RAW")
    with rawpy.RawPy() as raw:
        raw.open_file(str(path))

        def decode() -> Array:
            return raw.postprocess(
                gamma=(1, 1),
                no_auto_bright=True,
                adjust_maximum_thr=0.0,  # or white would follow each photo's brightest pixel
                output_bps=16,
                use_camera_wb=True,
                user_flip=0,
                demosaic_algorithm=rawpy.DemosaicAlgorithm.LINEAR,
            )

        sizes = raw.sizes
        orientation = (1, 2, 4, 3, 5, 8, 6, 7)[sizes.flip % 8]  # LibRaw's bits, as EXIF
        size = sizes.height, sizes.width
        focal = focal_length(file_exif(path), size)
        yield ImageFile(size, decode, orientation, always_linear=True, focal=focal)


OPENERS: dict[str, Callable[[Path], AbstractContextManager[ImageFile]]] = {
    f".{suffix}": opener
    for opener, suffixes in (
        (_open_common, "png jpg jpeg jpe jfif bmp webp"),
        (_open_tiff, "tif tiff"),
        (_open_netpbm, "pbm pgm ppm pnm pfm"),
        (_open_radiance, "hdr rgbe"),
        (_open_exr, "exr"),
        (_open_heif, "heic heif hif"),
        (_open_raw, "3fr arw cr2 cr3 crw dng erf iiq mrw nef nrw orf pef raf raw rw2 rwl sr2 srw"),
    )
    for suffix in suffixes.split()
}
