"""Look everywhere on an object for a difference from its scan that light would not explain.

Metal mirrors its surroundings and its own faces, so much of a right photo is left unexplained. A
small convolutional model, which `training/fit_inspector.py` fits, tells that from a hole too many
or relief in the wrong place.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from specrec.scene import Array

WEIGHTS_FILE = Path(__file__).with_suffix(".npz")
STRIDES = (2, 1, 2, 1, 1, 1)
"""Of the hidden layers. Each kernel is two wider than its stride."""

_SHARPNESS, _UNDERCOUNT = 2, 2.0  # so sharp a sum is about that much less, for a true feature


def inspect(planes: Array) -> tuple[float, float]:
    """The log odds that the object differs by one feature, and by slight relief all over.

    `planes` are from `stack_planes`.
    """
    weights, values = _weights(), planes
    for index, stride in enumerate(STRIDES):
        taps = _neighbours(values, stride)
        values = taps.reshape(-1, math.prod(taps.shape[2:])) @ weights[f"weight{index}"]
        values = np.maximum(values + weights[f"bias{index}"], 0).reshape(*taps.shape[:2], -1)
    features, reliefs, attention = (values @ weights["weight"] + weights["bias"]).reshape(-1, 3).T
    attention = np.exp(attention - attention.max())
    # In a plain sum, a noisy scan's many slight doubts would add up to a feature.
    feature = np.logaddexp.reduce(_SHARPNESS * features) / _SHARPNESS + _UNDERCOUNT
    return float(feature), float(attention @ reliefs / attention.sum())


def _neighbours(image: Array, stride: int) -> Array:
    """Each output pixel's inputs side by side, which makes a convolution one matrix product."""
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (stride + 2,) * 2, axis=(0, 1))
    return np.moveaxis(windows[::stride, ::stride], 2, -1)


@cache
def _weights() -> dict[str, Array]:
    with np.load(WEIGHTS_FILE) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}
