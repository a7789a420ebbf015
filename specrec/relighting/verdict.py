"""Whether to trust the best object. Nothing here is learnt from the gallery or its queries."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from specrec.relighting.curve import TILE, pooled
from specrec.scene import Array

# What a match needs.
_STRENGTH = 20.0
_LEAD = 9.0
_FIT = 0.6
_OBJECTS = 3  # with fewer, a lead says nothing of how alike objects can be

_MARKINGS_WEIGHT = 1.25
_LEAD_WEIGHT = 0.6
_CROWD = 50  # objects among which a lead counts in full towards the fit
_UNKNOWN_BELOW = 0.75  # of the strength or the fit that a match needs


@dataclass(frozen=True)
class Support:
    """What speaks for one object in one photo."""

    strength: float = 0.0  # mean evidence times the root of the number of pixels
    pixels: int = 1
    shading: float = 0.0  # the share of the photo's coarse steps that the rendering explains
    markings: float = 0.0  # the finest detail's correlation with the albedo, in grey plus in hue


def explained_share(logs: Array, usable: Array) -> float:
    """How much of the photo's steps from tile to tile the rendering explains.

    `logs` is as in `rendering_evidence`. Unlike the evidence this forgives nothing, so a wrong
    outline or pattern shows plainly.
    """
    photo, plain, markings = logs
    tiles = pooled(np.stack([photo, photo - plain - markings]).compress(usable, axis=1), TILE)
    steps, left = np.abs(np.diff(tiles)).sum(axis=1)
    return float((steps - left) / (steps + 1e-6))


def decide(
    best: Support, runner_up: Support, *, objects: int
) -> tuple[Literal["match", "ambiguous", "unknown"], float]:
    """The verdict and its confidence, which is at least 1 for a match.

    The best object must account for the photo, and must also stand clear of the next. Shadows spoil
    the shading of a real photo, so markings that agree can make up for it, and so can a wide lead
    over many objects.
    """
    lead = best.strength - runner_up.strength
    fit = best.shading + _MARKINGS_WEIGHT * best.markings
    fit += _LEAD_WEIGHT * min(objects / _CROWD, 1) * lead / best.pixels**0.5
    presence = min(best.strength / _STRENGTH, fit / _FIT)
    confidence = min(presence, lead / _LEAD, objects / _OBJECTS)
    if confidence >= 1:
        return "match", confidence
    return "ambiguous" if presence >= _UNKNOWN_BELOW else "unknown", confidence
