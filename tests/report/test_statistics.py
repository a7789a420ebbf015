"""The report's statistics against SciPy and brute force."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from specrec.evaluation.breakdown import confusions, object_rates, verdict_counts
from specrec.evaluation.curves import precision_coverage, rank_curve
from specrec.evaluation.examples import choose_examples
from specrec.evaluation.findings import featured_method, gather_findings
from specrec.evaluation.paired import against_best, mcnemar_p
from specrec.evaluation.rates import recognition_rate, verdict_rates

OBJECTS = list("abcdef")


def predict(method, skill, seed):
    """Random predictions for one set of photos, with strangers, ties and unaligned photos."""
    truths = np.random.default_rng(0).choice([*OBJECTS, "none", ""], 200)
    rng, rows = np.random.default_rng(seed), []
    for photo, truth in enumerate(map(str, truths)):
        order = sorted(OBJECTS, key=lambda name: rng.normal() - skill * (name == truth))[:4]
        confidence = round(rng.normal() + (order[0] == truth), 1)
        verdict = "match" if confidence > 0.5 and photo % 7 else "ambiguous"
        if photo % 25 == 0:
            order, confidence, verdict = ["", ""], -np.inf, "unknown"
        rank = order.index(truth) + 1 if truth and truth in order else 0
        rows.append(("p", method, f"{photo:03}", truth, order[0], 1.0, verdict, confidence, rank))
    columns = [
        "protocol",
        "method",
        "query",
        "object",
        "predicted",
        "score",
        "verdict",
        "confidence",
        "rank",
    ]
    return pd.DataFrame(rows, columns=columns).assign(tied=False)


def stored(*tables):
    """As they come back from HDF5: text as categories."""
    table = pd.concat(tables, ignore_index=True)
    text = ["protocol", "method", "query", "object", "predicted", "verdict"]
    return table.astype(dict.fromkeys(text, "category"))


@pytest.fixture(scope="module")
def table():
    return stored(predict("relight", 2, seed=1))


def known(table):
    return [row for row in table.itertuples() if row.object in OBJECTS]


def test_mcnemar_equals_the_binomial_test():
    large = [(480, 530), (49_700, 50_300), (0, 900), (3, 5000)]
    for wins, losses in [*itertools.product(range(7), range(1, 12)), *large]:
        expected = binomtest(wins, wins + losses).pvalue
        assert mcnemar_p(wins, losses) == pytest.approx(expected, rel=1e-6, abs=1e-300)
    assert mcnemar_p(0, 0) == 1


def test_methods_are_paired_by_photo():
    weak, strong = predict("gradient", 1, seed=2), predict("subspace9", 3, seed=3)
    tests = against_best(stored(weak.sample(frac=1, random_state=0), strong), preferred="gradient")
    pairs = zip(known(weak), known(strong), strict=True)
    counts = Counter((a.predicted == a.object, b.predicted == b.object) for a, b in pairs)
    assert tests.values[:, :3].tolist() == [
        ["subspace9", 0, 0],
        ["gradient", counts[True, False], counts[False, True]],
    ]


def test_a_tie_goes_to_the_preferred_method():
    twins = stored(predict("gradient", 2, seed=1), predict("relight", 2, seed=1))
    assert against_best(twins, preferred="relight")["method"].tolist() == ["relight", "gradient"]


def test_rank_curve(table):
    expected = [np.mean([1 <= row.rank <= k for row in known(table)]) for k in range(1, 5)]
    assert rank_curve(table, 4) == pytest.approx(expected)


def test_precision_and_coverage_at_every_threshold(table):
    rows = [row for row in table.itertuples() if row.object and row.predicted]
    expected = []
    for threshold in sorted({row.confidence for row in rows}, reverse=True):
        right = [row.predicted == row.object for row in rows if row.confidence >= threshold]
        expected.append((np.mean(right), sum(right) / len(known(table))))
    np.testing.assert_allclose(np.transpose(precision_coverage(table)), expected)


def test_the_marked_point_is_the_one_in_the_tables(table):
    rates = pd.DataFrame([{"protocol": "p", "method": "relight"} | recognition_rate(table)])
    point = gather_findings(table, rates, depth=4).acceptance["p"].of_matches
    assert point == pytest.approx(tuple(verdict_rates(table).values()))


def test_breakdowns_count_what_happened(table):
    rows = known(table)
    queries = Counter(row.object for row in rows)
    wrong = Counter((r.object, r.predicted) for r in rows if r.predicted not in ("", r.object))
    pairs = confusions(table)
    assert {(a, b): (n, of) for a, b, n, of in pairs.values} == {
        pair: (count, queries[pair[0]]) for pair, count in wrong.items()
    }
    assert pairs["count"].is_monotonic_decreasing
    right = Counter(row.object for row in rows if row.predicted == row.object)
    rates = object_rates(table).loc["relight", "rate"]
    assert rates.to_dict() == pytest.approx({name: right[name] / queries[name] for name in OBJECTS})
    counts = verdict_counts(table)
    assert Counter(counts["stranger"]) == Counter(table[table["object"] == "none"]["verdict"])
    assert sum(counts["right"].values()) == right.total()
    assert sum(sum(each.values()) for each in counts.values()) == len(table)


def test_examples_start_with_the_surest_mistake(table):
    examples = choose_examples(table)
    failures, successes = (examples[examples["kind"] == kind] for kind in ("failure", "success"))
    accepted = [row for row in table.itertuples() if row.object and row.verdict == "match"]
    worst = max((row for row in accepted if row.rank != 1), key=lambda row: row.confidence)
    assert failures["query"].iloc[0] == worst.query
    assert len(set(zip(failures["object"], failures["predicted"], strict=True))) == 6
    assert (failures["rank"] != 1).all() and (successes["rank"] == 1).all()
    median = table.loc[table["rank"] == 1, "confidence"].median()
    assert successes["confidence"].iloc[1] == pytest.approx(median, abs=0.1)


def test_the_recommended_method_is_featured_even_when_it_loses():
    rates = pd.DataFrame({"method": ["gradient", "subspace9", "relight"], "rate": [0.5, 0.9, 0.1]})
    assert featured_method(rates) == "relight"
    assert featured_method(rates[:2]) == "subspace9"
