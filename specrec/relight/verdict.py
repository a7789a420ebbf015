"""Whether to trust the best object. Nothing here is learnt from the gallery or its queries."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from specrec.relight.calibration import log_odds_of, logistic
from specrec.relight.curve import TILE, pooled
from specrec.scene import Array

# What a match needs. docs/benchmarks/accuracy.md names the galleries on which these were set.
_STRENGTH = 20.0
_FIT = 0.6
_LEAD = 8.0
_BACKED_LEAD = 18.0
_DECOY_LEAD, _DECOY_SHARE = 7.0, 0.075  # or that share of the strength, which soft light lowers
_TIED = 2.0  # the lead that is enough beside a decoy
_OBJECTS = 3  # with fewer, a lead says nothing of how alike objects can be

Decision = tuple[Literal["match", "ambiguous", "unknown"], float, str]
"""A verdict, the probability that the answer is right, and why it is no match."""

NO_FIT = "no gallery object explains the photo"
LOOK_ALIKE = "a look-alike fits as well: {runner_up}"
UNPROVEN = "it fits, but so might a look-alike that is not in the gallery"

_CROWD = 50  # objects among which a lead counts in full
_UNKNOWN_BELOW = 0.75  # of the strength or the fit that a match needs


@dataclass(frozen=True)
class Support:
    """What speaks for one object in one photo."""

    strength: float = 0.0  # mean evidence times the root of the number of pixels
    pixels: int = 1
    shading: float = 0.0  # the share of the photo's coarse steps that the rendering explains
    markings: float = 0.0  # the finest detail's correlation with the albedo, in grey plus in hue
    tint: float = 0.0  # the squared shift of hue that the light would need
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


def decide(best: Support, runner_up: Support, decoy: Support | None, *, objects: int) -> Decision:
    """The verdict for objects that are seen from the front.

    The best object must account for the photo. Shadows spoil the shading of a real photo, so
    markings that agree can make up for it, and so can a wide lead over many objects. If it has a
    `decoy`, it must beat that, whatever else the gallery holds. Otherwise it must stand clear of
    the next, and by more if its shading and markings hardly back it or the gallery is small.
    """
    lead, root = best.strength - runner_up.strength, math.sqrt(best.pixels)
    fit = best.shading + 1.25 * best.markings + 0.6 * min(objects / _CROWD, 1) * lead / root
    presence = min(best.strength / _STRENGTH, fit / _FIT)
    if decoy is None:
        backed_lead = lead + root * (0.3 * max(best.shading, 0) + 0.5 * best.markings)
        backing = backed_lead / (_BACKED_LEAD + _CROWD / max(objects, 1))
        clearance, proof = lead / _LEAD, min(backing, objects / _OBJECTS)
    else:
        needed = min(_DECOY_LEAD, _DECOY_SHARE * max(best.strength, _STRENGTH))
        clearance, proof = lead / _TIED, (best.strength - decoy.strength) / needed
    confidence = min(presence, clearance, proof)
    probability = logistic(log_odds_of("front", [math.log(min(max(confidence, 0.02), 4))]))
    if confidence >= 1:
        return "match", probability, ""
    if presence < _UNKNOWN_BELOW:
        return "unknown", probability, NO_FIT
    return "ambiguous", probability, LOOK_ALIKE if clearance < 1 else UNPROVEN
