"""Whether to trust the best object in a photo from any side."""

import math
from collections.abc import Sequence

import numpy as np

from specrec.relight.calibration import probability_of
from specrec.relight.verdict import LOOK_ALIKE, NO_FIT, UNPROVEN, Decision, Support
from specrec.scene import Array

_RENDERING = 0.1  # nats of the search's evidence, for each unit of the rendering's strength
_SURE, _PRESENT = 0.9, 0.5
_CLEAR_LEAD = 3.0  # nats; more says nothing of look-alikes that the gallery lacks


def total_evidence(support: Support) -> float:
    assert support.fit is not None
    return float(support.fit[0]) + _RENDERING * support.strength


def verdict_features(supports: Sequence[Support]) -> Array:
    """How well the best object fits in itself, then its lead. `supports` come best first."""
    best = supports[0]
    assert best.fit is not None
    lead = total_evidence(best) - max(map(total_evidence, supports[1:]), default=-math.inf)
    rendering = best.strength / math.sqrt(best.pixels)
    distinct = math.tanh(best.fit[-1] / 5)
    own = [distinct, rendering, best.shading, best.is_glass]
    return np.array([*best.fit[1:-1], *own, min(lead, _CLEAR_LEAD) / _CLEAR_LEAD])


def judge_posed(supports: Sequence[Support]) -> Decision:
    """An answer is right if an object of its kind is there, and then is this one of that kind."""
    features = verdict_features(supports)
    present = probability_of("present", features)
    probability = present * probability_of("right", features)
    if present < _PRESENT:
        return "unknown", probability, NO_FIT
    if features[-1] < 0.5:
        return "ambiguous", probability, LOOK_ALIKE
    return (
        ("match", probability, "") if probability >= _SURE else ("ambiguous", probability, UNPROVEN)
    )
