"""Recognition rates and their intervals."""

import math
from statistics import NormalDist

import pandas as pd

from specrec.dataset.model import NOT_IN_GALLERY

_Z_95 = NormalDist().inv_cdf(0.975)


def wilson_interval(correct: int, queries: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a proportion.

    Importing `scipy.stats` for it would double the time of the job that evaluates a dataset.
    """
    if queries == 0:
        return math.nan, math.nan
    centre = correct + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(correct * (queries - correct) / queries + _Z_95**2 / 4)
    total = queries + _Z_95**2
    return max((centre - spread) / total, 0.0), min((centre + spread) / total, 1.0)


def catalogued(predictions: pd.DataFrame) -> pd.DataFrame:
    """The photos that are known to show a gallery object."""
    return predictions[~predictions["object"].isin(["", NOT_IN_GALLERY])]


def recognition_rate(predictions: pd.DataFrame) -> dict[str, float]:
    """Count one method's predictions in one protocol."""
    ranks = catalogued(predictions)["rank"]
    queries, correct = len(ranks), int((ranks == 1).sum())
    low, high = wilson_interval(correct, queries)
    rate = _share(correct, queries)
    return {"queries": queries, "correct": correct, "rate": rate, "ci_low": low, "ci_high": high}


def verdict_rates(predictions: pd.DataFrame) -> dict[str, float]:
    """The share of `match` verdicts that are right, and of catalogued photos matched rightly.

    Empty unless some photos are of strangers and the method gives verdicts.
    """
    labelled = predictions[predictions["object"] != ""]
    judged = labelled[labelled["predicted"] != ""]
    if not (labelled["object"] == NOT_IN_GALLERY).any() or (judged["verdict"] == "").all():
        return {}
    matches = labelled[labelled["verdict"] == "match"]
    right = int((matches["rank"] == 1).sum())
    return {
        "match_precision": _share(right, len(matches)),
        "match_coverage": _share(right, len(catalogued(labelled))),
    }


def _share(part: int, whole: int) -> float:
    return part / whole if whole else math.nan
