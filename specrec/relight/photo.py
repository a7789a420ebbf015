"""A photo's pixels, made independent of exposure."""

from dataclasses import dataclass

import numpy as np

from specrec.relight.curve import read
from specrec.scene import Array, Photos

GREY = np.full(3, 1 / 3, np.float32)
OPPONENTS = (np.array([[1, -1, 0], [1, 1, -2]]) / np.sqrt([[2], [6]])).astype(np.float32)
"""Takes log RGB to two axes of hue, on which shading has no effect."""

_FEWEST_PIXELS = 16


@dataclass(frozen=True)
class Observation:
    radiance: Array  # (3, n), with a mean of 1
    clipped: Array  # (n,) bool
    exposure: float  # what the photo was divided by
    noise: float  # typical error of one value
    floor: float  # added before taking logarithms: radiance below it is mostly noise

    def log(self, radiance: Array) -> Array:
        """The log of (3, n) radiance in grey."""
        return np.log(GREY @ radiance + self.floor)

    def hue(self) -> Array:
        """The two hues of each pixel, (2, n). Dark pixels tend to the photo's mean hue."""
        tint = self.radiance.mean(axis=1, keepdims=True) + 0.01
        return OPPONENTS @ np.log(self.radiance + self.floor * tint)


def median(values: Array) -> float:
    """The upper median of a vector, for a fifth of the cost of `numpy.median`."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def observe(photo: Photos, pixels: Array) -> Observation | None:
    """Read one photo at flat indices that follow the curve. None if they are too few or black."""
    if len(pixels) < _FEWEST_PIXELS:
        return None
    radiance = np.maximum(read(photo.radiance[0], pixels), 0, dtype=np.float32)
    exposure = float(radiance.mean())
    if not 1e-30 < exposure < np.inf:
        return None
    radiance /= exposure
    # Shading changes the channels together, so what differs between them is mostly noise.
    red, green = radiance[:2].mean(axis=1) + 1e-3
    noise = median(np.abs(np.diff(green * radiance[0] - red * radiance[1]))) / float(
        np.hypot(red, green)
    )
    floor = 0.03 + 3 * noise
    return Observation(radiance, photo.clipped.ravel().take(pixels), exposure, noise, floor)
