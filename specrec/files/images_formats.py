"""One opener per family of image formats.

An opener reads the header and yields an `ImageFile`, so that a size can be known, or refused,
before any pixel is decoded. Each family goes to the library that keeps its full bit depth and
notices a truncated file.
"""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base
from PIL.ImageFile import ImageFile as PillowFile

from specrec.errors import InputError, require
from specrec.files.images_exif import file_exif, focal_length, parse_exif
from specrec.files.pictures_colour import CodePoints, Profile
from specrec.scene import Array

Image.MAX_IMAGE_PIXELS = None  # `open_image` has a limit of its own

DECODING_BYTES = 1_800_000_000
_STRIP_PIXELS = 1 << 20
_SRGB_STAND_IN = (0.45455, 0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)  # PNG gAMA and cHRM


@dataclass(frozen=True)
class ImageFile:
    """An open image file whose pixels have not been decoded yet."""

    size: tuple[int, int]  # height and width, as stored
    decode: Callable[..., Array]  # (h, w) or (h, w, c): grey or RGB, then perhaps alpha
    pixel_bytes: float  # the memory that decoding takes at its peak, for each pixel
    orientation: int = 1  # as EXIF numbers it
    white: int | None = None  # where an integer file does not use its type's whole range
    profile: Profile | None = None
    always_linear: bool = False  # the format has no other encoding
    lossy: bool = False
    focal: float | None = None  # in pixels of `size`, where EXIF tells it
    reductions: tuple[int, ...] = ()  # factors that `decode` takes, to give a smaller image
    unreduced_bytes: float = 0  # where `pixel_bytes` counts on one of them


@contextmanager
def _open_common(path: Path) -> Iterator[ImageFile]:
    """PNG, JPEG, BMP, WebP and AVIF."""
    with _open_with_pillow(path, "PNG", "JPEG", "BMP", "WEBP", "AVIF") as image:
        deep = image.format == "PNG" and ";16" in str(image.tile[0][3])
        jpeg = image.format in ("JPEG", "MPO")

        def decode(factor: int = 1) -> Array:
            if image.format == "PNG":
                with _open_with_pillow(path, "PNG") as copy:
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
            return _decode_with_pillow(image)

        # PNG's own getexif decodes the whole file to look behind the pixels.
        exif = Image.Image.getexif(image) if image.format == "PNG" else image.getexif()
        size, bands = (image.height, image.width), len(image.getbands())
        costs = {"WEBP": 4 + bands + path.stat().st_size / math.prod(size), "AVIF": 12}
        if deep:
            costs["PNG"] = 11 if image.has_transparency_data else 2 * bands
        # A progressive JPEG holds all its coefficients, at whatever size it is decoded.
        jpeg_bytes = 2 * bands + 1 if image.info.get("progressive") else 2
        yield ImageFile(
            size,
            decode,
            jpeg_bytes if jpeg else costs.get(str(image.format), _pillow_bytes(image)),
            orientation=exif.get(Base.Orientation, 1),
            profile=_coded_profile(path, image) or _declared_profile(image),
            lossy=image.format not in ("PNG", "BMP"),
            focal=focal_length(exif, size),
            reductions=(2, 4, 8) if jpeg else (),
            unreduced_bytes=jpeg * max(_pillow_bytes(image), jpeg_bytes + 3),
        )


@contextmanager
def _open_with_pillow(path: Path, *formats: str) -> Iterator[PillowFile]:
    # Given a path, Pillow maps a plain TIFF into memory and garbles it if it is rotated. Its
    # warnings are about odd metadata.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(file, formats=formats)
        except UnidentifiedImageError as error:
            raise ValueError("its header is not recognised") from error
        yield image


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


def _declared_profile(image: Image.Image) -> Profile | None:
    info = image.info
    if image.mode == "CMYK":  # decoding converts it
        return "srgb"
    if info.get("icc_profile"):
        return info["icc_profile"]
    if "srgb" in info or (info.get("gamma"), *info.get("chromaticity", ())) == _SRGB_STAND_IN:
        return "srgb"
    return 1 / info["gamma"] if info.get("gamma") else None


def _shown_mode(image: Image.Image) -> str:
    grey = image.mode in ("1", "L", "LA")
    return ("L" if grey else "RGB") + ("A" if image.has_transparency_data else "")


def _pillow_bytes(image: Image.Image) -> int:
    return (1 if len(image.getbands()) == 1 else 4) + len(_shown_mode(image))


def _decode_with_pillow(image: Image.Image) -> Array:
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        from PIL import ImageCms

        inks, screen = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, inks, screen, outputMode="RGB") or image
    mode, (width, height) = _shown_mode(image), image.size
    pixels = np.empty((height, width, len(mode)), np.uint8)
    rows = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):  # all at once would be copied twice more
        strip = image.crop((0, top, width, min(top + rows, height)))
        pixels[top : top + rows] = np.atleast_3d(np.asarray(strip.convert(mode)))
    grey_palette = image.mode == "P" and mode == "RGB" and (pixels == pixels[..., :1]).all()
    image.close()
    return pixels[..., 0] if mode == "L" or grey_palette else pixels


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
def _open_netpbm(path: Path) -> Iterator[ImageFile]:
    kind, width, height, top = _match_header(path, rb"^P([1-6Ff])\s+(\d+)\s+(\d+)\s(?:\s*(\d+))?")
    size = int(height), int(width)
    if kind in b"Ff":
        yield ImageFile(size, lambda: _decode_with_opencv(path), 24 if kind == b"F" else 8)
    elif kind in b"14" or int(top) <= 255:
        with _open_with_pillow(path, "PPM") as image:
            yield ImageFile(size, lambda: _decode_with_pillow(image), _pillow_bytes(image))
    else:
        yield ImageFile(size, lambda: _decode_with_opencv(path), 12, white=int(top))


@contextmanager
def _open_radiance(path: Path) -> Iterator[ImageFile]:
    height, width = _match_header(path, rb"\n-Y (\d+) \+X (\d+)")
    size = int(height), int(width)
    yield ImageFile(size, lambda: _decode_with_opencv(path), 24, always_linear=True)


@contextmanager
def _open_tiff(path: Path) -> Iterator[ImageFile]:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        page: Any = series.keyframe
        orientation = int(page.tags.valueof("Orientation", 1))
        model, white = page.photometric.name, 2**page.bitspersample - 1
        if model not in ("MINISBLACK", "MINISWHITE", "RGB") or page.bitspersample < 8:
            # Palettes, inks and the like need converting. Pillow does so, and turns them upright.
            with _open_with_pillow(path, "TIFF") as image:
                size = image.height, image.width
                yield ImageFile(
                    size,
                    lambda: _decode_with_pillow(image),
                    _pillow_bytes(image),
                    profile=_declared_profile(image),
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
        yield ImageFile(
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


@contextmanager
def _open_exr(path: Path) -> Iterator[ImageFile]:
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
        into, out_of = (tuple(map(slice, low - at, high - at)) for at in (shown[0], stored[0]))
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
    yield ImageFile((int(size[0]), int(size[1])), decode, pixel_bytes, always_linear=True)


@contextmanager
def _open_heif(path: Path) -> Iterator[ImageFile]:
    heif = require("pillow_heif", extra="formats", purpose="Reading HEIC")
    heif.options.DECODE_THREADS = 1
    image = heif.open_heif(path, convert_hdr_to_8bit=False)  # libheif turns it upright
    codes = image.info.get("nclx_profile", {})
    coded = CodePoints(codes.get("color_primaries", 1), codes.get("transfer_characteristics", 13))
    size = image.size[::-1]
    yield ImageFile(
        size,
        lambda: np.asarray(image),
        (16 if ";16" in image.mode else 8) * (1.5 if image.has_alpha else 1),
        profile=coded if coded.is_hdr else image.info.get("icc_profile") or coded,
        lossy=True,
        focal=focal_length(parse_exif(image.info.get("exif")), size),
    )


@contextmanager
def _open_raw(path: Path) -> Iterator[ImageFile]:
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

        yield ImageFile(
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


Opener = Callable[[Path], AbstractContextManager[ImageFile]]

OPENERS: dict[str, Opener] = {
    f".{suffix}": opener
    for opener, suffixes in (
        (_open_common, "png jpg jpeg jpe jfif bmp webp avif"),
        (_open_tiff, "tif tiff"),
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
    rb"II[*+]\0|MM\0[*+]": _open_tiff,
    rb"P[1-6Ff]\s": _open_netpbm,
    rb"#\?(RADIANCE|RGBE)": _open_radiance,
    rb"v/1\x01": _open_exr,
}


def choose_opener(path: Path, *, by_suffix: bool = True) -> Opener | None:
    """By the file's content, or failing that by its suffix."""
    head, named = _head(path), OPENERS.get(path.suffix.lower())
    found = (opener for start, opener in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    opener = next(found, named if by_suffix else None)
    if opener is _open_tiff:  # as are most cameras' RAW files
        tags = file_exif(path)
        from_camera = Base.Make in tags and (named is _open_raw or Base.SubIFDs in tags)
        if Base.DNGVersion in tags or (from_camera and named is not _open_tiff):
            return _open_raw
    return opener
