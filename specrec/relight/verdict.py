"""Whether to trust the best object. Nothing here is learnt from the gallery or its queries."""

import math
from collections.abc import Sequence

import numpy as np

from specrec.methods.base import Verdict
from specrec.relight.calibration import chance, logistic, read_models
from specrec.relight.standing import Standing
from specrec.scene import Array

_TIED = 0.7  # of evidence
_NO_FIT = "no gallery object explains the photo"


def decide(standings: Sequence[Standing]) -> Verdict:
    """The best comes first.

    A match needs absolute fit, since a lead says nothing of look-alikes that a gallery lacks. The
    confidence does count the lead, and supposes that most photos are of catalogued objects.
    """
    best, features = standings[0], verdict_features(standings)
    model = read_models()[best.view]
    confidence, is_alike = chance(model["right"], features), chance(model["alike"], features) > 0.5
    tied = sum(best.evidence - each.evidence < _TIED for each in standings)
    if tied > 1:
        confidence = min(confidence, logistic(best.evidence - standings[1].evidence))
    elif best.can_match and features[0] >= model["limits"][0] and confidence >= model["limits"][1]:
        return Verdict("match", confidence)
    if not is_alike:
        return Verdict("unknown", min(confidence, 0.5), _NO_FIT)
    return Verdict("ambiguous", confidence, _look_alikes(tied) if tied > 1 else best.doubt)


def sameness(standing: Standing) -> float:
    """The probability that it is this very object and no look-alike, whatever the gallery holds.

    Each way of differing has its own model, so a fine fit in one cannot excuse another.
    """
    return math.prod(chance(each, standing.own) for each in read_models()[standing.view]["same"])


def verdict_features(standings: Sequence[Standing]) -> Array:
    """How the best fits in itself, and how it stands to the next."""
    best, is_alone = standings[0], len(standings) == 1
    lead = 0.0 if is_alone else math.asinh(best.evidence - standings[1].evidence)
    rival = 0.0 if is_alone else standings[1].own[0]
    return np.array([sameness(best), *best.own[:2], lead, rival, is_alone, *best.own[-3:]])


def _look_alikes(count: int) -> str:
    *others, last = (f"{{{place}}}" for place in range(count))
    return (
        f"{', '.join(others)} and {last} fit equally well: "
        "show a side on which they differ, or measure the object"
    )
