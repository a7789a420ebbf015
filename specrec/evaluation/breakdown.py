"""Where the errors are: by pair, by object and by verdict."""

import numpy as np
import pandas as pd

from specrec.dataset.model import NOT_IN_GALLERY
from specrec.evaluation.rates import catalogued

VERDICTS = ("match", "ambiguous", "unknown")
OUTCOMES = ("right", "wrong", "stranger", "unlabelled")


def confusions(predictions: pd.DataFrame) -> pd.DataFrame:
    """How often each `object` was taken for another, out of its `queries`; most often first."""
    known = catalogued(predictions)[["object", "predicted", "rank"]].astype({"object": str})
    wrong = known[(known["rank"] != 1) & (known["predicted"] != "")].astype({"predicted": str})
    pairs = wrong.groupby(["object", "predicted"]).size().reset_index(name="count")
    pairs["queries"] = pairs["object"].map(known["object"].value_counts())
    return pairs.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def object_rates(predictions: pd.DataFrame) -> pd.DataFrame:
    """`correct`, `queries` and `rate`, indexed by method and object."""
    known = catalogued(predictions)
    right = (known["rank"] == 1).groupby([known["method"], known["object"]], observed=True)
    return right.agg(correct="sum", queries="size", rate="mean")


def outcomes(predictions: pd.DataFrame) -> np.ndarray:
    """One of `OUTCOMES` for each row."""
    truth = predictions["object"]
    cases = [truth == "", truth == NOT_IN_GALLERY, predictions["rank"] == 1]
    return np.select(cases, ["unlabelled", "stranger", "right"], "wrong")


def doubt(predictions: pd.DataFrame) -> np.ndarray:
    """How much each answer needs a look by eye: 0 for not at all, and higher for more.

    An ambiguous answer comes before an unknown one, and then any other that its label disputes.
    """
    verdict, outcome = predictions["verdict"], outcomes(predictions)
    is_refused = (verdict == "unknown") | (predictions["predicted"] == "")
    cases = [
        (verdict == "ambiguous") | (predictions["tied"] & ~is_refused),
        is_refused & (outcome != "stranger"),
        ~is_refused & np.isin(outcome, ["wrong", "stranger"]),
    ]
    return np.select(cases, [3, 2, 1], 0)


def verdict_counts(predictions: pd.DataFrame) -> dict[str, dict[str, int]]:
    """Photos by outcome, for the outcomes that occur, and then by verdict."""
    outcome = outcomes(predictions)
    given = {verdict: (predictions["verdict"] == verdict).to_numpy() for verdict in VERDICTS}
    return {
        name: {verdict: int(given[verdict][rows].sum()) for verdict in VERDICTS}
        for name in OUTCOMES
        if (rows := outcome == name).any()
    }
