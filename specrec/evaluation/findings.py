"""All that the report's figures and page say about one dataset."""

from dataclasses import dataclass

import pandas as pd

from specrec.evaluation.breakdown import confusions, object_rates, verdict_counts
from specrec.evaluation.curves import precision_coverage, rank_curve
from specrec.evaluation.examples import choose_examples
from specrec.evaluation.paired import against_best
from specrec.methods.registry import base_name
from specrec.scene import Array

_RECOMMENDED = ("relight", "glass")


@dataclass(frozen=True)
class Acceptance:
    """What it costs to be sure, in one protocol."""

    precision: Array
    coverage: Array
    of_matches: tuple[float, float] | None  # precision and coverage of the verdict `match`


@dataclass(frozen=True)
class Findings:
    """Dictionaries by protocol leave out those that have nothing to show."""

    featured: str  # the method whose answers are examined
    rates: dict[str, pd.DataFrame]  # best first, each with its test against the best
    rank_curves: dict[str, dict[str, Array]]  # by protocol, then method
    acceptance: dict[str, Acceptance]
    verdicts: dict[str, dict[str, dict[str, int]]]  # by protocol, outcome, then verdict
    confusions: pd.DataFrame  # over all protocols
    objects: pd.DataFrame  # over all protocols
    examples: pd.DataFrame


def gather_findings(predictions: pd.DataFrame, rates: pd.DataFrame, *, depth: int) -> Findings:
    """`depth` is the number of objects that were ranked for each photo."""
    rates = rates.astype({"protocol": str, "method": str})
    featured = featured_method(rates)
    tested, curves, acceptance, verdicts = {}, {}, {}, {}
    for protocol, rows in predictions.groupby("protocol", observed=True):
        by_method = dict(iter(rows.groupby("method", observed=True)))
        tests = against_best(rows, preferred=featured)
        if len(tests):
            tested[protocol] = tests.merge(rates[rates["protocol"] == protocol], on="method")
            curves[protocol] = {
                name: rank_curve(by_method[name], depth) for name in tests["method"]
            }
        own = by_method.get(featured)
        if own is not None and (own["verdict"] != "").all() and (own["predicted"] != "").any():
            verdicts[protocol] = verdict_counts(own)
            if len(tests):
                acceptance[protocol] = _acceptance(own)
    own = predictions[predictions["method"] == featured]
    return Findings(
        featured,
        tested,
        curves,
        acceptance,
        verdicts,
        confusions(own),
        object_rates(predictions),
        choose_examples(own),
    )


def featured_method(rates: pd.DataFrame) -> str:
    """The method that people should use, or else the best that was run."""
    means = rates.groupby("method", sort=False)["rate"].mean().fillna(0)
    recommended = means[[base_name(name) in _RECOMMENDED for name in means.index]]
    return (recommended if len(recommended) else means).idxmax()


def _acceptance(predictions: pd.DataFrame) -> Acceptance:
    # With every match equally sure and the rest less so, the curve starts at the matches.
    matched = predictions["verdict"] == "match"
    precision, coverage = precision_coverage(predictions.assign(confidence=matched.astype(float)))
    any_known = (matched & (predictions["object"] != "")).any()
    of_matches = (precision[0], coverage[0]) if any_known else None
    return Acceptance(*precision_coverage(predictions), of_matches)
