"""All that the report's figures and page say about one dataset."""

from dataclasses import dataclass

import pandas as pd

from specrec.evaluation.breakdown import confusions, doubt, object_rates, verdict_counts
from specrec.evaluation.curves import precision_coverage, rank_curve
from specrec.evaluation.examples import choose_examples
from specrec.evaluation.paired import against_best
from specrec.methods.registry import base_name
from specrec.scene import Array

_RECOMMENDED = ("relight", "glass")  # in the order of preference
POSE_RATES = ("ar_mssd", "ar_mspd", "detection_precision", "detection_recall")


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
    poses: dict[str, pd.DataFrame]  # those of `POSE_RATES` that are known; best recall first
    doubtful: dict[str, int]  # the featured method's answers that need a look, in every protocol


def gather_findings(predictions: pd.DataFrame, rates: pd.DataFrame, *, depth: int) -> Findings:
    """`depth` is the number of objects that were ranked for each photo."""
    rates = rates.astype({"protocol": str, "method": str})
    featured = featured_method(rates)
    tested, curves, acceptance, verdicts = {}, {}, {}, {}
    doubtful = dict.fromkeys(rates["protocol"], 0)
    for protocol, rows in predictions.groupby("protocol", observed=True):
        by_method = dict(iter(rows.groupby("method", observed=True)))
        tests = against_best(rows, preferred=featured)
        if len(tests):
            tested[protocol] = tests.merge(rates[rates["protocol"] == protocol], on="method")
            curves[protocol] = {
                name: rank_curve(by_method[name], depth) for name in tests["method"]
            }
        own = by_method.get(featured)
        doubtful[protocol] = 0 if own is None else int((doubt(own) > 0).sum())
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
        _pose_rates(rates),
        doubtful,
    )


def featured_method(rates: pd.DataFrame) -> str:
    """The method that people should use, or else the best that was run."""
    means = rates.groupby("method", sort=False)["rate"].mean().fillna(0)
    for preferred in _RECOMMENDED:
        if len(own := means[[base_name(name) == preferred for name in means.index]]):
            return own.idxmax()
    return means.idxmax()


def _pose_rates(rates: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Other systems' results files have rows here, though they have no predictions."""
    known = rates.set_index(["protocol", "method"]).filter(POSE_RATES)
    known = known.dropna(how="all").dropna(how="all", axis="columns")
    if known.empty:
        return {}
    recall = known.filter(like="ar_").mean(axis="columns")
    ranked = known.assign(recall=recall).sort_values("recall", ascending=False, kind="stable")
    return dict(iter(ranked.reset_index().groupby("protocol")))


def _acceptance(predictions: pd.DataFrame) -> Acceptance:
    # With every match equally sure and the rest less so, the curve starts at the matches.
    matched = predictions["verdict"] == "match"
    precision, coverage = precision_coverage(predictions.assign(confidence=matched.astype(float)))
    any_known = (matched & (predictions["object"] != "")).any()
    of_matches = (precision[0], coverage[0]) if any_known else None
    return Acceptance(*precision_coverage(predictions), of_matches)
