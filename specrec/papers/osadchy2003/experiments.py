"""Our recognition rates beside those of Osadchy, Jacobs and Ramamoorthi (2003)."""

import pandas as pd

from specrec.report.tables import percent

PUBLISHED_TABLE_1 = {
    "lambertian_specular": {"frontal": 100, "side": 95},
    "lambertian": {"frontal": 98, "side": 94},
    "subspace9": {"frontal": 76, "side": 79},
    "gradient": {"frontal": 43, "side": 32},
    "correlation": {"frontal": 52, "side": 30},
}
"""Per cent recognised, by method and protocol, in the paper's order: 21 pots, 63 queries each."""

PUBLISHED_GLASS = 100
"""Section 4.1: all of nine glasses in groups of like shape, lit from the side."""

_VERY_SMALL = 5  # points; the paper calls its own gaps, of 1 and 2, very small


def table_1(rates: pd.DataFrame) -> pd.DataFrame:
    """Columns: protocol, method, queries, rate, ci_low, ci_high, published; rates in per cent."""
    table = _in_per_cent(rates)
    table["published"] = [
        PUBLISHED_TABLE_1[row.method].get(row.protocol, float("nan")) for row in table.itertuples()
    ]
    place = table["method"].map(list(PUBLISHED_TABLE_1).index)
    return table.assign(place=place).sort_values(["protocol", "place"]).drop(columns="place")


def glass_table(rates: pd.DataFrame) -> pd.DataFrame:
    return _in_per_cent(rates).assign(published=PUBLISHED_GLASS)


def findings(pottery: pd.DataFrame, glassware: pd.DataFrame) -> pd.DataFrame:
    """Columns: experiment, finding (the paper's), ours, reproduced. Takes the two sets of rates."""
    rate = pottery.astype({"method": str}).pivot(index="protocol", columns="method", values="rate")
    best, plain, subspace = rate["lambertian_specular"], rate["lambertian"], rate["subspace9"]
    rival = rate.drop(columns="lambertian_specular").max(axis=1)
    flat = rate[["gradient", "correlation"]].max(axis=1)
    shaped = rate[["lambertian_specular", "lambertian", "subspace9"]].min(axis=1)
    claims = {
        "Lambertian + specular beats every other method": (best, rival, best > rival),
        "Its lead over Lambertian is very small": (best, plain, 100 * (best - plain) < _VERY_SMALL),
        "Lambertian beats the 9D subspace": (plain, subspace, plain > subspace),
        "Every method with a 3D model beats those without": (shaped, flat, shaped > flat),
    }
    rows = [
        ("pottery", claim, _compare(first, second), bool(holds.all()))
        for claim, (first, second, holds) in claims.items()
    ]
    correct, queries = glassware["correct"].sum(), glassware["queries"].sum()
    claim = "Highlights alone recognise every glass"
    rows.append(("glass", claim, f"{correct} of {queries}", bool(correct == queries)))
    return pd.DataFrame(rows, columns=["experiment", "finding", "ours", "reproduced"])


def _compare(first: pd.Series, second: pd.Series) -> str:
    pairs = zip(first.index, first, second, strict=True)
    return "; ".join(f"{name}: {percent(a)}% against {percent(b)}%" for name, a, b in pairs)


def _in_per_cent(rates: pd.DataFrame) -> pd.DataFrame:
    table = rates[["protocol", "method"]].astype(str).assign(queries=rates["queries"])
    return table.join(100 * rates[["rate", "ci_low", "ci_high"]])
