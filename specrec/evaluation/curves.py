"""Curves of one method's predictions in one protocol."""

import numpy as np
import pandas as pd

from specrec.evaluation.rates import catalogued
from specrec.scene import Array


def rank_curve(predictions: pd.DataFrame, depth: int) -> Array:
    """The share of catalogued photos whose object is among the first 1, 2, ... `depth`."""
    ranks = catalogued(predictions)["rank"].to_numpy()
    return np.bincount(ranks, minlength=depth + 1)[1 : depth + 1].cumsum() / len(ranks)


def precision_coverage(predictions: pd.DataFrame) -> tuple[Array, Array]:
    """Precision and coverage as the confidence needed to accept an answer falls.

    Precision is the share of accepted answers that are right, where one for a stranger is wrong.
    Coverage is the share of catalogued photos accepted rightly. Ties are accepted together.
    """
    judged = predictions[(predictions["object"] != "") & (predictions["predicted"] != "")]
    _, level, counts = np.unique(-judged["confidence"], return_inverse=True, return_counts=True)
    right = np.bincount(level, judged["rank"] == 1, len(counts)).cumsum()
    return right / counts.cumsum(), right / len(catalogued(predictions))
