"""Rank objects in a photo from any side, and say whether to trust the best."""

import math
from collections.abc import Sequence

import numpy as np

from specrec.relight.calibration import log_odds_of, logistic, read_models
from specrec.relight.verdict import LOOK_ALIKE, NO_FIT, Decision, Support
from specrec.scene import Array

_TINT, _USUAL_TINT = 1.5, 0.5  # the search knows no reference's colour, so it is weighed here
_TIED = 0.7  # nats
_ABSENT = -1.0  # log odds
_PRECISIONS = 0.53, 0.68  # of an outline, from a coarse scan and from one as good as the photo
_DIFFERS = "a detail differs from the scan, or cannot be seen: take a sharper photo, or look there"
_UNPROVEN = (
    "its fine relief is not confirmed: take a closer photo, against a backdrop of another colour"
)


def rank_features(support: Support) -> Array:
    measured = _measured(support)
    inspected = -measured["a feature differs"], -measured["relief differs"]
    return np.array([measured["evidence"], support.strength, *inspected])


def total_evidence(support: Support) -> float:
    """A log likelihood, up to a constant of the photo."""
    tint = _TINT * math.log1p((support.tint / _USUAL_TINT) ** 2)
    return float(rank_features(support) @ read_models()["ranks"]) - tint


def shape_features(support: Support) -> Array:
    """Whether an object of this kind is there, with no feature too many or too few.

    A scan with colours of its own came from a scanner. If its outline errs all round, then so may
    its details, and the fit as a whole must decide.
    """
    measured = _measured(support)
    presence, precision = min(measured["presence"], 4), measured["outline's precision"]
    coarseness = np.interp(precision, _PRECISIONS, (1, 0)) * (measured["hue agrees"] != 0)
    return np.array([presence, measured["a feature differs"], coarseness, coarseness * presence])


def relief_features(support: Support) -> Array:
    """Whether slight dents and ripples lie where the scan has them."""
    measured = _measured(support)
    distinct = math.tanh(measured["distinctness"] / 8)
    return np.array([measured["relief differs"], measured["outline's precision"], distinct])


def sameness(support: Support) -> float:
    """The probability that it is this very object and no look-alike, whatever the gallery holds."""
    return math.prod(_shape_and_relief(support))


def standing_features(supports: Sequence[Support]) -> Array:
    """How the best object fits in itself, and how it stands to the next. The best comes first."""
    presence, lead = min(_measured(supports[0])["presence"], 4), math.tanh(_lead(supports) / 3)
    rival = logistic(_measured(supports[1])["presence"]) if len(supports) > 1 else 0.0
    return np.array([*_shape_and_relief(supports[0]), presence, lead, rival])


def judge_posed(supports: Sequence[Support]) -> Decision:
    """A match rests on absolute fit, since a lead says nothing of look-alikes that a gallery lacks.

    The probability does count the lead, and supposes that most photos are of catalogued objects.
    """
    probability = logistic(log_odds_of("right", standing_features(supports)))
    if _measured(supports[0])["presence"] < _ABSENT:
        return "unknown", probability, NO_FIT
    if _lead(supports) < _TIED:
        return "ambiguous", min(probability, logistic(_lead(supports))), LOOK_ALIKE
    shape, relief = _shape_and_relief(supports[0])
    if shape * relief < read_models()["match"][0]:
        return "ambiguous", probability, _DIFFERS if shape < relief else _UNPROVEN
    return "match", probability, ""


def _shape_and_relief(support: Support) -> tuple[float, float]:
    shape = log_odds_of("shape", shape_features(support))
    return logistic(shape), logistic(log_odds_of("relief", relief_features(support)))


def _lead(supports: Sequence[Support]) -> float:
    return total_evidence(supports[0]) - max(map(total_evidence, supports[1:]), default=-math.inf)


def _measured(support: Support) -> dict[str, float]:
    from specrec.pose.judge import AFTERWARDS, FEATURES, presence  # a rig's jobs need no pose code

    assert support.fit is not None
    named = dict(zip(["evidence", *FEATURES, *AFTERWARDS], support.fit.tolist(), strict=True))
    return named | {"presence": float(presence(support.fit[1:]))}
