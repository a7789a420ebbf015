"""Which photos are worth a look."""

import numpy as np
import pandas as pd

from specrec.evaluation.breakdown import outcomes

_FAILURES = 6
_OTHERS = 3


def choose_examples(predictions: pd.DataFrame) -> pd.DataFrame:
    """Rows of one method, each with its `kind`: failure, success or unlabelled."""
    outcome = outcomes(predictions)
    # Without verdicts, a closer fit stands in for confidence. An unaligned photo has neither.
    sureness = predictions["confidence"].fillna(-predictions["score"]).fillna(-np.inf)
    table = predictions.assign(sureness=sureness, accepted=predictions["verdict"] == "match")
    failed = (outcome == "wrong") | ((outcome == "stranger") & table["accepted"])
    unlabelled = (outcome == "unlabelled") & (table["predicted"] != "")
    chosen = {
        "failure": _worst(table[failed]),
        "success": _typical(table[outcome == "right"]),
        "unlabelled": _typical(table[unlabelled]),
    }
    return pd.concat([rows.assign(kind=kind) for kind, rows in chosen.items()], ignore_index=True)


def _worst(failures: pd.DataFrame) -> pd.DataFrame:
    """The surest wrong answers. A pair comes twice only once every other pair has come."""
    ordered = failures.sort_values(["accepted", "sureness"], ascending=False, kind="stable")
    ordered = ordered.drop_duplicates("query")  # it may fail in several protocols
    repeats = ordered.groupby(["object", "predicted"], observed=True).cumcount().to_numpy()
    return ordered.iloc[np.sort(np.argsort(repeats, kind="stable")[:_FAILURES])]


def _typical(rows: pd.DataFrame) -> pd.DataFrame:
    """Those at the quartiles of confidence, so not the flattering ones."""
    ordered = rows.sort_values("sureness", ascending=False, kind="stable")
    places = np.arange(1, _OTHERS + 1) * len(ordered) // (_OTHERS + 1)
    return ordered.iloc[places[places < len(ordered)]].drop_duplicates("query")
