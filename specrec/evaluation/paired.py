"""Whether two methods differ, judged on the photos that both have seen."""

import pandas as pd
from scipy.special import bdtr

from specrec.evaluation.rates import catalogued

SIGNIFICANCE = 0.05


def mcnemar_p(wins: int, losses: int) -> float:
    """The exact two-sided McNemar test, from the photos that only one of two methods got right.

    If neither is better, `wins` is binomial with `wins + losses` trials and probability 1/2.
    """
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def against_best(predictions: pd.DataFrame, *, preferred: str) -> pd.DataFrame:
    """Each method of one protocol against the one with most photos right; best first.

    `wins` are photos that only the method got right, and `losses` those that only the best did.
    Of methods that tie, the `preferred` one comes first. Empty without labelled queries.
    """
    ranks = catalogued(predictions).pivot(index="query", columns="method", values="rank")
    right = {method: (column == 1).to_numpy() for method, column in ranks.items()}
    order = sorted(right, key=lambda method: (-right[method].sum(), method != preferred, method))
    rows = []
    for method in order:
        own, best = right[method], right[order[0]]
        wins, losses = int((own & ~best).sum()), int((best & ~own).sum())
        rows.append((method, wins, losses, mcnemar_p(wins, losses)))
    return pd.DataFrame(rows, columns=["method", "wins", "losses", "p"])
