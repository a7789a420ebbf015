"""Image files of any format, as a viewer shows them and at their full bit depth."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from specrec.errors import InputError
from specrec.files.images_formats import OPENERS, choose_opener
from specrec.files.images_open import DECODING_BYTES, OpenImage
from specrec.files.refusals import refusing_bad_file
from specrec.scene import Array

IMAGE_SUFFIXES = frozenset(OPENERS)
"""In lower case, with the dot."""

MAX_PIXELS = 250_000_000


@contextmanager
def open_image(path: Path) -> Iterator[OpenImage]:
    """Read an image's header. A fault of the file, here or in decoding it, raises `InputError`."""
    with refusing_bad_file(path):
        opener = choose_opener(path)
        if opener is None:
            raise InputError("it is not an image of a known format. Save it as PNG or TIFF")
        with opener(path) as image:
            _refuse_too_large(image.size, image.pixel_bytes)
            if min(image.size) < 1:
                raise ValueError("it has no pixels")
            yield image


def decode_upright(image: OpenImage, factor: int = 1) -> Array:
    """Decode an image while it is open. `factor` is 1, or one of its `reductions`."""
    if factor == 1:
        _refuse_too_large(image.size, max(image.pixel_bytes, image.unreduced_bytes))
    try:
        pixels = image.decode(factor) if factor > 1 else image.decode()
    except InputError:
        raise
    except Exception:
        # Some decoders report a lack of memory as damage. This raises MemoryError if it was that.
        np.empty(int(image.pixel_bytes * math.prod(image.size)), np.uint8)
        raise
    shaped = pixels.ndim in (2, 3) and pixels.shape[2:] <= (4,) and pixels.size > 0
    if not shaped or pixels.dtype.kind not in "uif":
        raise ValueError("its pixels are neither grey nor colour")
    return turn_upright(pixels, image.orientation)


def _refuse_too_large(size: tuple[int, int], pixel_bytes: float) -> None:
    pixels, limit = math.prod(size), min(DECODING_BYTES / pixel_bytes, MAX_PIXELS)
    if pixels > limit:
        export = ", or export it as an RGB JPEG or 16-bit PNG" if pixels <= MAX_PIXELS else ""
        raise InputError(
            f"it is {size_text(size)}, over the limit of {limit // 10**6:.0f} megapixels "
            f"for a file of its kind. Reduce or crop it{export}"
        )


def image_size(path: Path) -> tuple[int, int]:
    """The height and width that a viewer shows, from the header alone."""
    with open_image(path) as image:
        return turned_size(image.size, image.orientation)


def read_pixels(path: Path) -> Array:
    """The stored values, upright: (h, w), or (h, w, c) with alpha last if c is 2 or 4.

    They keep the file's type and encoding. Palettes and CMYK become RGB.
    """
    with open_image(path) as image:
        return decode_upright(image)


def read_mask(path: Path) -> Array:
    """The non-zero pixels that are not transparent, (h, w) bool."""
    with open_image(path) as image:
        colour, opaque = split_alpha(decode_upright(image))
    # Lossy compression leaves faint ripples round an outline.
    floor = colour.max() / 2 if image.lossy else 0
    mask = colour[..., 0] > floor
    for band in range(1, colour.shape[2]):
        mask |= colour[..., band] > floor
    if opaque is not None:
        mask = mask & opaque if (mask & opaque).any() else opaque
    if not mask.any():
        raise InputError("the mask is all black. Paint the object white")
    return mask


def read_matching_mask(path: Path, size: tuple[int, ...]) -> Array:
    """The mask of an image of the given height and width. Messages speak of it as "its mask"."""
    try:
        mask = read_mask(path)
    except InputError as error:
        raise InputError(f"its mask {path.name} cannot be used: {error}") from error
    if mask.shape != size:
        raise InputError(
            f"it is {size_text(size)} but its mask {path.name} is {size_text(mask.shape)}. "
            "Draw the mask on the image as a viewer shows it"
        )
    return mask


def split_alpha(pixels: Array) -> tuple[Array, Array | None]:
    """The colour, (h, w, 1 or 3), and the opaque pixels if only some of them are."""
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] not in (2, 4):
        return pixels, None
    alpha = np.ascontiguousarray(pixels[..., -1])
    low, high = alpha.min(), alpha.max()
    return pixels[..., :-1], alpha > high / 2 if low < high / 2 else None


def turn_upright(pixels: Array, orientation: int) -> Array:
    """A view of stored pixels as their EXIF orientation asks them to be shown."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


def turn_back(pixels: Array, orientation: int) -> Array:
    """The inverse of `turn_upright`."""
    return turn_upright(pixels, {6: 8, 8: 6}.get(orientation, orientation))


def turned_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation in (5, 6, 7, 8) else size


def size_text(size: tuple[int, ...]) -> str:
    """Width first, as viewers give it."""
    return f"{size[1]} x {size[0]} pixels"
