"""How well an object fits a photo, in the few numbers that a ranking and a verdict weigh."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from specrec.relight.calibration import read_models
from specrec.relight.support import Support
from specrec.scene import Array

_TINT, _USUAL_TINT = 1.5, 0.5  # the search knows no reference's colour, so it is weighed here
_ROUGH_TO_EXACT = 0.6, 0.72  # the precision of an outline
_DIFFERS = "a detail differs from the scan, or cannot be seen: take a sharper photo, or look there"
_UNCONFIRMED = (
    "its fine shape is not confirmed: take a closer photo, against a backdrop of another colour"
)
_CLUTTERED = "in clutter, other things can fit as well: give its box, or photograph it alone"
_UNLIT = "its fine shape is not confirmed: take a photo in which one small lamp gives highlights"
_NO_OUTLINE = 0.4
_UNSEEN = "its outline does not show: take it against a backdrop of another colour"
_GLASS = "square-on, a look-alike glass fits as well: compare the evidence picture by eye"


@dataclass(frozen=True)
class Standing:
    view: Literal["front", "any side"]  # which has its own weights
    evidence: float  # a log likelihood, up to a constant of the photo
    own: Array  # how it fits, first as a whole; the last three tell its kind
    doubt: str  # what to say if that is too little for a match
    can_match: bool = True


def standing_of(support: Support) -> Standing:
    return _from_the_front(support) if support.fit is None else _from_any_side(support)


def rank_features(support: Support) -> Array:
    measured = _measured(support)
    inspected = np.clip([measured["a feature differs"], measured["relief differs"]], -4, (4, 2))
    return np.array([measured["evidence"], support.strength, *-inspected])


def _from_the_front(support: Support) -> Standing:
    gain, agreement, *shares = support.relief
    own = max(support.shading, -0.5), support.markings, math.asinh(2 * gain), agreement, *shares
    kind = math.asinh(support.strength / 10), support.outline is None, support.is_glass
    # How much glints explain depends more on the polish and the backdrop than on the glass's shape.
    doubt, can_match = (_GLASS, False) if support.is_glass else (_UNLIT, True)
    if (
        support.outline is not None and support.outline < _NO_OUTLINE
    ):  # a mere slope of light looks like a ball
        doubt, can_match = _UNSEEN, False
    return Standing("front", support.strength, np.array([*own, *kind]), doubt, can_match)


def _from_any_side(support: Support) -> Standing:
    """A coloured scan is a scanner's. If its outline errs all round, then so may its details."""
    measured = _measured(support)
    tint = _TINT * math.log1p((support.tint / _USUAL_TINT) ** 2)
    evidence = float(rank_features(support) @ read_models()["ranks"]) - tint
    feature, relief = measured["a feature differs"], measured["relief differs"]
    precision = measured["outline's precision"]
    own = [
        np.clip(measured["presence"], -6, 6),
        -min(feature, 5),
        -max(relief, -6),
        math.tanh(measured["distinctness"] / 10),
        math.asinh(measured["evidence"] / 20),
        precision,
        (measured["hue agrees"] != 0) * np.interp(precision, _ROUGH_TO_EXACT, (1, 0)),
        measured["is glass"],
    ]
    doubt = _DIFFERS if feature > max(relief, 0) else _UNCONFIRMED
    if measured["is doubted"]:
        return Standing("any side", evidence, np.array(own), _CLUTTERED, can_match=False)
    return Standing("any side", evidence, np.array(own), doubt)


def _measured(support: Support) -> dict[str, float]:
    from specrec.pose.judge import AFTERWARDS, FEATURES, presence  # a rig's jobs need no pose code

    assert support.fit is not None
    named = dict(zip(["evidence", *FEATURES, *AFTERWARDS], support.fit.tolist(), strict=True))
    return named | {"presence": float(presence(support.fit[1:]))}
