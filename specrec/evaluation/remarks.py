"""What became of the photos that the rates leave out, for the end of a run."""

from collections.abc import Iterator

import pandas as pd

_VERDICTS = ("match", "ambiguous", "unknown")


def remark_on_references(count: int) -> Iterator[str]:
    """`count` photos were chosen by default, so their owner may well expect answers for them."""
    if count:
        yield (
            f"photos that serve as references, and so get no answer: {count:,}. Each is its "
            "object's first; `references: none` in dataset.yaml makes them queries"
        )


def remark_on_unlabelled(predictions: pd.DataFrame) -> Iterator[str]:
    """Their verdicts, by each method that gives any."""
    unlabelled = predictions[predictions["object"] == ""]
    has_protocols = predictions["protocol"].nunique() > 1
    for (protocol, method), rows in unlabelled.groupby(["protocol", "method"], sort=False):
        if (rows.loc[rows["predicted"] != "", "verdict"] != "").any():
            counts = ", ".join(f"{(rows['verdict'] == each).sum():,} {each}" for each in _VERDICTS)
            where = f" in {protocol}" if has_protocols else ""
            yield f"unlabelled photos, by {method}{where}: {counts}"
