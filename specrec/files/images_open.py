"""What the opener of any image format yields."""

from collections.abc import Callable
from dataclasses import dataclass

from specrec.files.images_colour import Profile
from specrec.scene import Array

DECODING_BYTES = 1_800_000_000


@dataclass(frozen=True)
class OpenImage:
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
