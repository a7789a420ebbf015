import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from specrec.evaluation.rates import recognition_rate, verdict_rates, wilson_interval
from specrec.evaluation.remarks import remark_on_unlabelled
from specrec.report.tables import to_csv, to_latex, to_markdown


@given(st.integers(0, 500), st.integers(0, 500))
def test_the_wilson_interval_is_scipys(right, wrong):
    total = right + wrong or 1
    expected = binomtest(right, total).proportion_ci(method="wilson")
    assert wilson_interval(right, total) == pytest.approx(tuple(expected), abs=1e-12)


def test_strangers_and_unlabelled_photos_count_only_where_they_should():
    predictions = pd.DataFrame(
        [
            ("a", "a", 1, "match"),
            ("a", "a", 1, "ambiguous"),
            ("a", "b", 2, "match"),
            ("b", "", 0, "unknown"),
            ("none", "a", 0, "match"),
            ("", "a", 0, "match"),
        ],
        columns=["object", "predicted", "rank", "verdict"],
    )
    counted = recognition_rate(predictions)
    assert (counted["queries"], counted["correct"], counted["rate"]) == (4, 2, 0.5)
    assert verdict_rates(predictions) == {"match_precision": 1 / 3, "match_coverage": 1 / 4}
    assert verdict_rates(predictions[:4]) == {}


def test_users_text_stays_text():
    table = pd.DataFrame({"name": ["=SUM(A1)", "a|b *c* <i>", r"\input{x} 5%_"]})
    assert to_csv(table.assign(score=-1.5)).splitlines()[1] == "'=SUM(A1),-1.5"
    assert r"a\|b \*c\* \<i\>" in to_markdown(table)
    assert r"\textbackslash{}input\{x\} 5\%\_" in to_latex(table)


def test_unlabelled_photos_are_counted_by_each_method_that_gives_verdicts():
    rows = [
        ("relight", "", "jug", "match"),
        ("relight", "", "", "unknown"),
        ("relight", "jug", "jug", "ambiguous"),
        ("gradient", "", "jug", ""),
        ("gradient", "", "", "unknown"),
    ]
    predictions = pd.DataFrame(rows, columns=["method", "object", "predicted", "verdict"])
    assert list(remark_on_unlabelled(predictions.assign(protocol="default"))) == [
        "unlabelled photos, by relight: 1 match, 0 ambiguous, 1 unknown"
    ]
