"""Fit a verdict's models to photos, each of which was compared with some objects."""

from dataclasses import dataclass

import numpy as np
from models import FREE, RISES, fit_networks

from specrec.relight import calibration
from specrec.relight.standing import Standing
from specrec.relight.verdict import sameness, verdict_features

CATALOGUED = 0.8  # the share of photos whose object is taken to be in the gallery


@dataclass(frozen=True)
class Compared:
    true: Standing | None  # None if the search lost it
    rivals: list[Standing]  # look-alikes, which a match must refuse
    unlike: list[Standing]
    is_family: bool = True  # the rivals are of its own kind, and not merely the nearest


def fit_sameness(photos, bounds, *, rival, unlike, ridge):
    """Tell the true objects from the others, which count this much where a true one counts 1."""
    examples = [
        (each.own, is_same, weight)
        for photo in photos
        for group, is_same, weight in (
            ([photo.true], True, 1),
            (photo.rivals, False, rival),
            (photo.unlike, False, unlike),
        )
        for each in filter(None, group)
    ]
    features, is_same, weights = map(np.array, zip(*examples, strict=True))
    return fit_networks(features, is_same, bounds, ridge, weights)


def fit_verdicts(view, photos, same, *, wrongly_matched, sure):
    """A match needs a sameness that only that share of rivals reach, and a confidence of `sure`."""
    model = calibration.read_models()[view] = {"same": same}
    rivals = [sameness(each) for photo in photos for each in photo.rivals if each.can_match]
    model["limits"] = [round(np.quantile(rivals, 1 - wrongly_matched), 3), sure]

    examples = [each for photo in photos for each in _galleries(photo)]
    features, is_right, is_alike, is_there = map(np.array, zip(*examples, strict=True))
    weights = np.where(
        is_there, CATALOGUED / is_there.mean(), (1 - CATALOGUED) / (~is_there).mean()
    )
    weights *= len(photos) / len(examples)
    bounds = [[RISES] * 3 + [FREE] * 6]
    (model["right"],) = fit_networks(features, is_right, bounds, 0.05, weights, hidden=12)
    (model["alike"],) = fit_networks(features, is_alike, bounds, 0.1, weights, hidden=4)


def _galleries(photo):
    """With or without the object; with all, one or none of its rivals; and with others or not."""
    for true in ([photo.true] if photo.true else [], []):
        for rivals in (photo.rivals, photo.rivals[:1], photo.rivals[-1:], []):
            for unlike in (photo.unlike, photo.unlike[: not (true or rivals)]):
                if kept := sorted([*true, *rivals, *unlike], key=lambda each: -each.evidence):
                    is_right = kept[0] is photo.true
                    is_kin = photo.is_family and any(kept[0] is each for each in rivals)
                    yield verdict_features(kept), is_right, is_right or is_kin, bool(true)
