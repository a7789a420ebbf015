"""A reference that shows nothing would fit every photo, so it is refused."""

import numpy as np

from specrec.errors import InputError
from specrec.scene import Array, Picture

_EVEN = 0.02  # the range of a blank picture, as a share of its level
_DARK = 0.002  # of white: 6 of 255 in sRGB
_CLIPPED = 0.9  # of the object


def refuse_blank(picture: Picture, outline: Array | None = None) -> None:
    """`outline` is the object's mask in the picture, where a rig gives it."""
    grey = picture.radiance.mean(axis=2)
    masks = [mask for mask in (outline, picture.mask) if mask is not None and mask.any()]
    region = masks[0] if masks else np.ones(grey.shape, bool)
    if picture.clipped[region].mean() >= (_CLIPPED if masks else 1):
        raise InputError("this reference is saturated. Replace it with a darker exposure")
    if np.ptp(grey) <= _EVEN * grey.max() or _is_dark_noise(grey, region):
        raise InputError("this reference is blank. Replace it with a photo that shows its object")


def _is_dark_noise(grey: Array, region: Array) -> bool:
    """A linear file may be faint and yet sound, but then pixels resemble their neighbours."""
    values = grey[region]
    if np.quantile(values, 0.999) > _DARK:
        return False
    steps = np.diff(grey, axis=1)[region[:, 1:] & region[:, :-1]]
    return bool(np.square(steps).sum() >= len(steps) * values.var())
