"""Linear light as a display expects it."""

import numpy as np

from specrec.scene import Array


def to_srgb(linear: Array) -> Array:
    """Values from 0 to 1 under sRGB's tone curve. Those outside that range are clipped."""
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
