"""One opener per family of image formats.

An opener reads the header and yields an `OpenImage`, so that a size can be known, or refused,
before any pixel is decoded. Each family goes to the library that keeps its full bit depth and
notices a truncated file.
"""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from specrec.errors import InputError, require
from specrec.files.images_colour import CodePoints
from specrec.files.images_exif import file_exif, focal_length, parse_exif, tags_of
from specrec.files.images_open import OpenImage
from specrec.files.images_pillow import (
    declared_profile,
    decode_with_pillow,
    open_with_pillow,
    pillow_bytes,
)
from specrec.files.images_tiff import open_tiff
from specrec.scene import Array


@contextmanager
def _open_common(path: Path) -> Iterator[OpenImage]:
    """PNG, JPEG, BMP, WebP and AVIF."""
    with open_with_pillow(path, "PNG", "JPEG", "BMP", "WEBP", "AVIF") as image:
        deep = image.format == "PNG" and ";16" in str(image.tile[0][3])
        jpeg = image.format in ("JPEG", "MPO")

        def decode(factor: int = 1) -> Array:
            if image.format == "PNG":
                with open_with_pillow(path, "PNG") as copy:
                    copy.verify()  # decoding ignores the checksums
            if image.format == "WEBP":  # Pillow would hold four copies
                return _decode_with_opencv(path)
            if deep:  # Pillow would drop 8 bits
                pixels, key = _decode_with_opencv(path), image.info.get("transparency")
                if pixels.ndim == 2 and key is not None:
                    return np.dstack([pixels, (pixels != key) * np.uint16(65535)])
                return pixels
            if factor > 1:
                image.draft(None, (image.width // factor, image.height // factor))
            return decode_with_pillow(image)

        # PNG's own getexif decodes the whole file to look behind the pixels.
        exif = Image.Image.getexif(image) if image.format == "PNG" else image.getexif()
        size, bands = (image.height, image.width), len(image.getbands())
        costs = {"WEBP": 4 + bands + path.stat().st_size / math.prod(size), "AVIF": 12}
        if deep:
            costs["PNG"] = 11 if image.has_transparency_data else 2 * bands
        # A progressive JPEG holds all its coefficients, at whatever size it is decoded.
        jpeg_bytes = 2 * bands + 1 if image.info.get("progressive") else 2
        yield OpenImage(
            size,
            decode,
            jpeg_bytes if jpeg else costs.get(str(image.format), pillow_bytes(image)),
            orientation=exif.get(Base.Orientation, 1),
            profile=_coded_profile(path, image) or declared_profile(image),
            lossy=image.format not in ("PNG", "BMP"),
            focal=focal_length(tags_of(exif), size),
            reductions=(2, 4, 8) if jpeg else (),
            unreduced_bytes=jpeg * max(pillow_bytes(image), jpeg_bytes + 3),
        )


def _coded_profile(path: Path, image: Image.Image) -> CodePoints | None:
    """A PNG's cICP chunk, which outranks its others, or the same in AVIF. Pillow skips both."""
    if image.format == "PNG":
        with path.open("rb") as file:
            chunks = file.read(image.tile[0][2])  # type: ignore[attr-defined]
        codes = re.search(rb"(?s)\0\0\0\x04cICP(.)(.)", chunks)
    elif image.format == "AVIF" and not image.info.get("icc_profile"):
        codes = re.search(rb"(?s)colrnclx\0(.)\0(.)", _head(path))
    else:
        return None
    return CodePoints(ord(codes[1]), ord(codes[2])) if codes else None


def _decode_with_opencv(path: Path) -> Array:
    pixels = cv2.imread(str(path), dst=None, flags=cv2.IMREAD_UNCHANGED)  # `dst` saves a copy
    if pixels is None:
        raise ValueError("its pixels are incomplete")
    if pixels.ndim == 3:
        order = cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA
        for top in range(0, len(pixels), 256):  # all at once would be copied
            pixels[top : top + 256] = cv2.cvtColor(pixels[top : top + 256], order)
    return pixels


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 14)


def _match_header(path: Path, pattern: bytes) -> tuple[bytes, ...]:
    header = re.search(pattern, re.sub(rb"#[^\n]*", b"", _head(path)))
    if header is None:
        raise ValueError("its header is not recognised")
    return header.groups()


@contextmanager
def _open_netpbm(path: Path) -> Iterator[OpenImage]:
    kind, width, height, top = _match_header(path, rb"^P([1-6Ff])\s+(\d+)\s+(\d+)\s(?:\s*(\d+))?")
    size = int(height), int(width)
    if kind in b"Ff":
        yield OpenImage(size, lambda: _decode_with_opencv(path), 24 if kind == b"F" else 8)
    elif kind in b"14" or int(top) <= 255:
        with open_with_pillow(path, "PPM") as image:
            yield OpenImage(size, lambda: decode_with_pillow(image), pillow_bytes(image))
    else:
        yield OpenImage(size, lambda: _decode_with_opencv(path), 12, white=int(top))


@contextmanager
def _open_radiance(path: Path) -> Iterator[OpenImage]:
    height, width = _match_header(path, rb"\n-Y (\d+) \+X (\d+)")
    size = int(height), int(width)
    yield OpenImage(size, lambda: _decode_with_opencv(path), 24, always_linear=True)


@contextmanager
def _open_exr(path: Path) -> Iterator[OpenImage]:
    exr = require("OpenEXR", extra="formats", purpose="Reading OpenEXR")
    headers = [part.header for part in exr.File(str(path), header_only=True).parts]
    header = headers[0]
    shown, stored = (
        np.array(header[f"{name}Window"], int)[:, ::-1] for name in ("display", "data")
    )
    size, stored_size = (window[1] + 1 - window[0] for window in (shown, stored))

    def decode() -> Array:
        """The data window may be any part of the display window, or reach beyond it."""
        pixels = read_channels()
        if (shown == stored).all():
            return pixels
        whole = np.zeros((*size, *pixels.shape[2:]), pixels.dtype)
        low = np.maximum(shown[0], stored[0])
        high = np.maximum(np.minimum(shown[1], stored[1]) + 1, low)
        into, out_of = (
            tuple(map(slice, low - at, high - at, strict=True)) for at in (shown[0], stored[0])
        )
        whole[into] = pixels[out_of]
        return whole

    def read_channels() -> Array:
        parts = exr.File(str(path), separate_channels=True).parts
        if not parts:
            raise ValueError("its pixels are incomplete")
        channels = {name: channel.pixels for name, channel in parts[0].channels.items()}
        del parts
        if len(channels) == 1:
            return channels.popitem()[1]
        for red in sorted((name for name in channels if name.split(".")[-1] == "R"), key=len):
            names = [red[:-1] + band for band in "RGBA" if red[:-1] + band in channels]
            if len(names) >= 3:
                dtype = np.result_type(*(channels[name] for name in names))
                planes = np.empty((len(names), *channels[red].shape), dtype)
                for plane, name in zip(planes, names, strict=True):
                    plane[:] = channels.pop(name)  # freed as it is copied
                return np.moveaxis(planes, 0, -1)
        raise InputError(f"its channels are {', '.join(channels)}. Save it as R, G and B")

    # The library reads every channel of every part at once.
    copies = sum(len(each["channels"]) for each in headers) + (1 if (shown == stored).all() else 4)
    pixel_bytes = 4 * copies * max(1, stored_size.prod() / size.prod())
    yield OpenImage((int(size[0]), int(size[1])), decode, pixel_bytes, always_linear=True)


@contextmanager
def _open_heif(path: Path) -> Iterator[OpenImage]:
    heif = require("pillow_heif", extra="formats", purpose="Reading HEIC")
    heif.options.DECODE_THREADS = 1
    image = heif.open_heif(path, convert_hdr_to_8bit=False)  # libheif turns it upright
    codes = image.info.get("nclx_profile", {})
    coded = CodePoints(codes.get("color_primaries", 1), codes.get("transfer_characteristics", 13))
    size = image.size[::-1]
    yield OpenImage(
        size,
        lambda: np.asarray(image),
        (16 if ";16" in image.mode else 8) * (1.5 if image.has_alpha else 1),
        profile=coded if coded.is_hdr else image.info.get("icc_profile") or coded,
        lossy=True,
        focal=focal_length(parse_exif(image.info.get("exif")), size),
    )


@contextmanager
def _open_raw(path: Path) -> Iterator[OpenImage]:
    rawpy = require("rawpy", extra="formats", purpose="Reading camera RAW")
    with rawpy.RawPy() as raw:
        raw.open_file(str(path))
        sizes = raw.sizes
        # Viewers trim the sensor's border as the file asks, and LibRaw does not.
        start = sizes.crop_top_margin - sizes.top_margin, sizes.crop_left_margin - sizes.left_margin
        size, whole = (sizes.crop_height, sizes.crop_width), (sizes.height, sizes.width)
        if min(start) < 0 or min(size) < 1 or (np.add(start, size) > whole).any():
            start, size = (0, 0), whole

        def decode(factor: int = 1) -> Array:
            pixels = raw.postprocess(
                gamma=(1, 1),
                no_auto_bright=True,
                adjust_maximum_thr=0.0,  # or white would follow each photo's brightest pixel
                output_bps=16,
                use_camera_wb=True,
                user_flip=0,
                demosaic_algorithm=rawpy.DemosaicAlgorithm.LINEAR,
                half_size=factor > 1,
            )
            factor = max(1, round(whole[0] / len(pixels)))  # only a mosaic is halved
            (top, left), (height, width) = np.floor_divide([start, size], factor)
            return pixels if size == whole else pixels[top : top + height, left : left + width]

        yield OpenImage(
            size,
            decode,
            22 if _is_linear_dng(path) else 7,
            orientation=(1, 2, 4, 3, 5, 8, 6, 7)[sizes.flip % 8],  # LibRaw's bits, as EXIF
            always_linear=True,
            focal=focal_length(file_exif(path), size),
            reductions=(2,),
            unreduced_bytes=22,
        )


def _is_linear_dng(path: Path) -> bool:
    """Whether it holds whole colours, which LibRaw cannot halve."""
    if Base.DNGVersion not in file_exif(path):
        return False
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        return any(
            each.keyframe.photometric == tifffile.PHOTOMETRIC.LINEAR_RAW for each in tiff.series
        )


Opener = Callable[[Path], AbstractContextManager[OpenImage]]

OPENERS: dict[str, Opener] = {
    f".{suffix}": opener
    for opener, suffixes in (
        (_open_common, "png jpg jpeg jpe jfif bmp webp avif"),
        (open_tiff, "tif tiff"),
        (_open_netpbm, "pbm pgm ppm pnm pfm"),
        (_open_radiance, "hdr rgbe"),
        (_open_exr, "exr"),
        (_open_heif, "heic heif hif"),
        (_open_raw, "3fr arw cr2 cr3 crw dng erf iiq mrw nef nrw orf pef raf raw rw2 rwl sr2 srw"),
    )
    for suffix in suffixes.split()
}
_SIGNATURES: dict[bytes, Opener] = {
    rb"\x89PNG|\xff\xd8\xff|BM....\0{4}|RIFF....WEBP|....ftyp(.{4}){0,6}avi[fs]": _open_common,
    rb"....ftypcrx |II\*\0....CR|FUJIFILMCCD|IIR[OS]|MMOR|IIU\0|\0MRM|II.{4}HEAPCCDR": _open_raw,
    rb"....ftyp(he[iv]|mif1|msf1)": _open_heif,
    rb"II[*+]\0|MM\0[*+]": open_tiff,
    rb"P[1-6Ff]\s": _open_netpbm,
    rb"#\?(RADIANCE|RGBE)": _open_radiance,
    rb"v/1\x01": _open_exr,
}


def choose_opener(path: Path, *, by_suffix: bool = True) -> Opener | None:
    """By the file's content, or failing that by its suffix."""
    head, named = _head(path), OPENERS.get(path.suffix.lower())
    found = (opener for start, opener in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    opener = next(found, named if by_suffix else None)
    if opener is open_tiff:  # as are most cameras' RAW files
        tags = file_exif(path)
        from_camera = Base.Make in tags and (named is _open_raw or Base.SubIFDs in tags)
        if Base.DNGVersion in tags or (from_camera and named is not open_tiff):
            return _open_raw
    return opener
