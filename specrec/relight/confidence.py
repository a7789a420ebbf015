"""Whether to trust the best object in a photo from any side."""

import math
from collections.abc import Sequence

import numpy as np

from specrec.relight.calibration import logistic, probability_of
from specrec.relight.verdict import LOOK_ALIKE, NO_FIT, UNPROVEN, Decision, Support
from specrec.scene import Array

_RENDERING = 0.1  # nats of the search's evidence, for each unit of the rendering's strength
_TINT, _USUAL_TINT = 4.0, 0.5  # the search knows no reference's colour, so it is weighed here
_SURE, _PRESENT = 0.92, 0.5
_TIED = 2.0  # nats
_TELLING = (
    "outline on edges",
    "photo's edges explained",
    "creases without an edge",
    "shading explained",
    "outline's precision",
    "creases' precision",
    "is glass",
)


def total_evidence(support: Support) -> float:
    assert support.fit is not None
    tint = _TINT * math.log1p((support.tint / _USUAL_TINT) ** 2)
    return float(support.fit[0]) + _RENDERING * support.strength - tint


def verdict_features(supports: Sequence[Support]) -> Array:
    """How well the best object fits in itself, and how it stands to its look-alikes.

    A lead over an unlike object says nothing of look-alikes that the gallery lacks. `supports` come
    best first.
    """
    from specrec.pose.judge import FEATURES  # a rig's jobs do not wait for the pose code

    best, lead = supports[0], _lead(supports)
    assert best.fit is not None
    measured = dict(zip(FEATURES, best.fit[1:-1], strict=True))
    distinct, rendering = math.tanh(best.fit[-1] / 5), best.strength / math.sqrt(best.pixels)
    alike, third = [*map(_presence, supports[1:3]), 0.0, 0.0][:2]
    standing = [alike, alike * math.tanh(lead / 8), alike * math.tanh(lead / 2), third]
    return np.array(
        [*(measured[name] for name in _TELLING), distinct, rendering, best.shading, *standing]
    )


def judge_posed(supports: Sequence[Support]) -> Decision:
    """An answer is right if an object of its kind is there, and then is this one of that kind.

    The probability supposes that most photos are of catalogued objects. A match must also hold
    where most are of their uncatalogued look-alikes.
    """
    features, present = verdict_features(supports), _presence(supports[0])
    probability = present * probability_of("right", features)
    if present < _PRESENT:
        return "unknown", probability, NO_FIT
    if _lead(supports) < _TIED:
        return "ambiguous", min(probability, logistic(_lead(supports))), LOOK_ALIKE
    if present * probability_of("proven", features) < _SURE:
        return "ambiguous", probability, UNPROVEN
    return "match", probability, ""


def _lead(supports: Sequence[Support]) -> float:
    return total_evidence(supports[0]) - max(map(total_evidence, supports[1:]), default=-math.inf)


def _presence(support: Support) -> float:
    from specrec.pose.judge import presence

    assert support.fit is not None
    return logistic(float(presence(support.fit[1:])))
