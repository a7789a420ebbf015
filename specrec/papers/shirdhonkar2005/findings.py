"""Whether the results of `experiments` bear out the poster's findings."""

import pandas as pd

from specrec.papers.shirdhonkar2005.experiments import PUBLISHED_NOISE

# SDP can never leave less error than LIN, so only a clear margin counts. In points of error.
_CLEAR = 1.0
_AS_EXACT = 0.1


def findings(
    frequency: pd.DataFrame, trials: pd.DataFrame, shaker: pd.DataFrame, point_lights: pd.DataFrame
) -> pd.DataFrame:
    """Columns: experiment, finding (the poster's), ours (what was measured), reproduced (bool).

    The arguments come from `frequency_errors`, `noise_trials`, `shaker_errors` and
    `point_light_errors`.
    """
    rows = [_frequency(frequency), *_ball(trials), _shaker(shaker), *_point_lights(point_lights)]
    return pd.DataFrame(rows, columns=["experiment", "finding", "ours", "reproduced"])


Finding = tuple[str, str, str, bool]


def _frequency(table: pd.DataFrame) -> Finding:
    gaps = (table["SDP"] - table["LIN"]).groupby(table["mirror"]).mean()
    listed = ", ".join(f"{gap:.1f} at mirror {mirror:g}" for mirror, gap in gaps.items())
    return (
        "frequency",
        "SDP leaves more error than LIN on images that the model should not explain",
        f"mean points of error above LIN: {listed}",
        bool(gaps.mean() > _CLEAR),
    )


def _ball(trials: pd.DataFrame) -> list[Finding]:
    lin, lamb, sdp = (trials[name] for name in PUBLISHED_NOISE)
    published = ", ".join(f"{level}%" for level in PUBLISHED_NOISE.values())
    orders = {
        "LIN is fooled by less noise than SDP": lin < sdp,
        f"LIN is fooled first, then LAMB, then SDP ({published})": (lin < lamb) & (lamb < sdp),
    }
    return [
        ("ball", finding, f"in {held.sum()} of {len(held)} trials", bool(held.mean() > 0.5))
        for finding, held in orders.items()
    ]


def _shaker(table: pd.DataFrame) -> Finding:
    gap, published = (table.set_index("method")[name] for name in ("gap", "published_gap"))
    return (
        "shaker",
        "SDP separates the correct and uniform models more widely than LIN "
        f"({published['SDP']} points against {published['LIN']})",
        f"{gap['SDP']:.1f} points against {gap['LIN']:.1f}",
        bool(gap["SDP"] > max(gap["LIN"], 0)),
    )


def _point_lights(table: pd.DataFrame) -> list[Finding]:
    sdp = table[table["method"] == "SDP"].iloc[0]
    points = table[table["method"] != "SDP"].sort_values("lights")
    best = points.loc[points["exact_error"].idxmin()]
    close = points[points["photo_error"] <= sdp["photo_error"] + _AS_EXACT]
    rival = close.iloc[0] if len(close) else best
    return [
        (
            "point lights",
            "SDP is more exact than point lights",
            f"{sdp['exact_error']:.4f}% error on exact images against "
            f"{best['exact_error']:.4f}% with {best['lights']} lights",
            bool(sdp["exact_error"] < best["exact_error"]),
        ),
        (
            "point lights",
            "SDP is faster than point lights of like accuracy",
            f"{sdp['milliseconds']:.2f} ms against {rival['milliseconds']:.2f} ms with "
            f"{rival['lights']} lights, which leave {rival['photo_error']:.2f}% error on the "
            f"photos against {sdp['photo_error']:.2f}%",
            bool(sdp["milliseconds"] < rival["milliseconds"]),
        ),
    ]
