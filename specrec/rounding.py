"""Dropping the digits that are noise, which take most of the disk and do not compress."""

import numpy as np

from specrec.scene import Array


def to_bits(values: Array, significant: int) -> Array:
    """Float32 with only so many of its 24 significant bits."""
    dropped = 24 - significant
    return ((values.view(np.uint32) + (1 << dropped - 1)) >> dropped << dropped).view(np.float32)


def to_steps(values: Array, largest_step: Array | float) -> Array:
    """Multiples of the largest power of two within `largest_step`, which broadcasts."""
    step = np.ldexp(values.dtype.type(0.5), np.frexp(largest_step)[1])
    return np.rint(values / step) * step + 0  # without negative zeros
