"""What speaks for one object in one photo."""

from dataclasses import dataclass

import numpy as np

from specrec.relight.curve import TILE, pooled
from specrec.scene import Array


@dataclass(frozen=True)
class Support:
    strength: float = 0.0  # mean evidence times the root of the number of pixels
    shading: float = 0.0  # the share of the photo's coarse steps that the rendering explains
    markings: float = 0.0  # the finest detail's correlation with the albedo, in grey plus in hue
    tint: float = 0.0  # the squared shift of hue that the light would need
    # For the best from the front: the strength that its slight relief adds; then `compare_relief`.
    relief: tuple[float, float, float, float] = (0.0, 0.0, -7.0, -7.0)
    outline: float | None = None  # as `outline_agreement` gives it; a shard has none
    is_glass: bool = False
    fit: Array | None = None  # from any side, the search's evidence and then its features


def explained_share(logs: Array, usable: Array) -> float:
    """How much of the photo's steps from tile to tile the rendering explains.

    `logs` is as in `rendering_evidence`. Unlike the evidence this forgives nothing, so a wrong
    outline or pattern shows plainly.
    """
    photo, plain, markings = logs
    tiles = pooled(np.stack([photo, photo - plain - markings]).compress(usable, axis=1), TILE)
    steps, left = np.abs(np.diff(tiles)).sum(axis=1)
    return float((steps - left) / (steps + 1e-6))
