"""Decoding with Pillow, for the formats and the kinds of TIFF that it reads in full."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile as PillowFile

from specrec.files.images_colour import Profile
from specrec.scene import Array

Image.MAX_IMAGE_PIXELS = None  # `open_image` has a limit of its own

_STRIP_PIXELS = 1 << 20
_SRGB_STAND_IN = (0.45455, 0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)  # PNG gAMA and cHRM


@contextmanager
def open_with_pillow(path: Path, *formats: str) -> Iterator[PillowFile]:
    # Given a path, Pillow maps a plain TIFF into memory and garbles it if it is rotated. Its
    # warnings are about odd metadata.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(file, formats=formats)
        except UnidentifiedImageError as error:
            raise ValueError("its header is not recognised") from error
        yield image


def declared_profile(image: Image.Image) -> Profile | None:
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


def pillow_bytes(image: Image.Image) -> int:
    return (1 if len(image.getbands()) == 1 else 4) + len(_shown_mode(image))


def decode_with_pillow(image: Image.Image) -> Array:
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
