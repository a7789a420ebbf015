"""A dataset's charts, one column wide. Call them inside `paper_style`.

They are laid out by hand, since a layout engine draws every figure twice.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from specrec.evaluation.findings import Findings
from specrec.methods.registry import base_name
from specrec.report.style import COLUMN_INCHES, method_style, plain

_ABOVE, _BELOW, _LEFT, _RIGHT = 0.24, 0.38, 0.45, 0.12  # inches around each plot
_PLOT, _ROW = 1.45, 0.14  # inches of a plot's height, and of one line of a list
_PERCENT = (0, 25, 50, 75, 100)
_PAIRS_SHOWN = 10
_OBJECTS_NAMED = 24
_BAR = "#4477AA"
_NO_LABELS = "No query shows a known object."


def draw_rates(findings: Findings) -> Figure:
    """Each method's rate with its 95% interval."""
    if not findings.rates:
        return draw_note(_NO_LABELS)
    figure, plots = _stack([_ROW * (len(rows) + 0.4) for rows in findings.rates.values()], 1.15)
    for axes, (protocol, rows) in zip(plots, findings.rates.items(), strict=True):
        axes.hlines(range(len(rows)), 100 * rows["ci_low"], 100 * rows["ci_high"], "#555555")
        for place, row in enumerate(rows.itertuples()):
            axes.plot(100 * row.rate, place, clip_on=False, **method_style(row.method))
        _list(axes, rows["method"])
        axes.set(title=plain(protocol, 28), xlim=(0, 100), xticks=_PERCENT)
        axes.set_xlabel("recognition rate (%), 95% interval")
    return figure


def draw_sweeps(findings: Findings, sweeps: Mapping[str, Mapping[str, Any]]) -> Figure:
    """Rate against each swept setting: a line for each protocol and each value of the others."""
    charts: dict[tuple[str, str], dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for protocol, rows in findings.rates.items():
        rates = dict(zip(rows["method"], rows["rate"], strict=True))
        for label in (label for label in sweeps if label in rates):
            for key, value in sweeps[label].items():
                others = (f"{k}={v}" for k, v in sweeps[label].items() if k != key)
                line = ", ".join([protocol, *others])
                charts[base_name(label), key][line].append((value, 100 * rates[label]))
    if not charts:
        return draw_note(_NO_LABELS if sweeps else "No setting was swept.")
    figure, plots = _stack([_PLOT] * len(charts))
    for axes, ((method, key), lines) in zip(plots, charts.items(), strict=True):
        for points in lines.values():
            is_numeric = all(type(value) in (int, float) for value, _ in points)
            shown = sorted(points) if is_numeric else [(plain(str(v)), r) for v, r in points]
            values, shares = zip(*shown, strict=True)
            axes.plot(values, shares, marker="o", clip_on=False)
            axes.set_xticks(values)
        axes.set(title=plain(method), ylim=(0, 100), yticks=_PERCENT)
        axes.set(xlabel=plain(key), ylabel="recognition rate (%)")
        axes.grid(axis="y")
        axes.legend(axes.lines, list(map(plain, lines)))
    return figure


def draw_rank_curves(findings: Findings) -> Figure:
    """How often the true object is among the first k."""
    if not findings.rank_curves:
        return draw_note(_NO_LABELS)
    methods = {method for curves in findings.rank_curves.values() for method in curves}
    legend_inches = _ROW * ((len(methods) + 1) // 2) + 0.06
    figure, plots = _stack([_PLOT] * len(findings.rank_curves), footer=legend_inches)
    lines = {}
    for axes, (protocol, curves) in zip(plots, findings.rank_curves.items(), strict=True):
        for place, (method, shares) in enumerate(curves.items()):
            ranks = np.arange(1, len(shares) + 1)
            step = -(-len(ranks) // 10)
            style = method_style(method)
            style.update(markevery=step, zorder=3 - place / 100)
            (lines[method],) = axes.plot(ranks, 100 * shares, clip_on=False, **style)
        axes.set(title=plain(protocol), ylim=(0, 100), yticks=_PERCENT, xticks=ranks[::step])
        axes.set(xlabel="rank k", ylabel="true object in first k (%)")
        axes.grid(axis="y")
    figure.legend(lines.values(), lines, loc="lower center", ncols=2, borderaxespad=0)
    return figure


def draw_precision_coverage(findings: Findings) -> Figure:
    """The featured method's answers, accepted from the surest down."""
    if not findings.acceptance:
        return draw_note(f"{findings.featured} gave no verdict on a known object.")
    figure, plots = _stack([_PLOT] * len(findings.acceptance), footer=_ROW + 0.06)
    dots = []
    for axes, (protocol, curve) in zip(plots, findings.acceptance.items(), strict=True):
        lone: dict[str, Any] = {"marker": "s"} if len(curve.coverage) == 1 else {}
        axes.plot(100 * curve.coverage, 100 * curve.precision, color=_BAR, clip_on=False, **lone)
        lowest = 100 * curve.precision.min(initial=1)
        if curve.of_matches:
            precision, coverage = 100 * np.array(curve.of_matches)
            dots = axes.plot(coverage, precision, "ko", markersize=4.5, clip_on=False)
            lowest = min(lowest, precision)
        floor = next(each for each in (96, 92, 80, 60, 0) if each == 0 or lowest > each + 1)
        axes.set(title=plain(protocol), xlim=(0, 100), xticks=_PERCENT, xlabel="coverage (%)")
        axes.set(ylim=(floor, 100), yticks=np.linspace(floor, 100, 5), ylabel="precision (%)")
        axes.grid(axis="y")
    if dots:
        label = f"{findings.featured}’s answers with the verdict “match”"
        figure.legend(dots, [label], loc="lower center", borderaxespad=0)
    return figure


def draw_confusions(findings: Findings) -> Figure:
    """The featured method's most frequent mistakes."""
    pairs = findings.confusions.head(_PAIRS_SHOWN)
    if pairs.empty:
        return draw_note(f"{findings.featured} took no known object for another.")
    figure, (axes,) = _stack([_ROW * (len(pairs) + 0.4)], 2.1)
    axes.barh(range(len(pairs)), pairs["count"], 0.7, color=_BAR)
    _list(axes, [f"{plain(x.object, 15)} → {plain(x.predicted, 15)}" for x in pairs.itertuples()])
    most = int(pairs["count"].max())
    axes.set(xticks=range(0, most + 1, -(-most // 4)), xlabel="photos")
    axes.set_title(f"{findings.featured}: true object → answer", x=0.95, loc="right")
    return figure


def draw_object_rates(findings: Findings) -> Figure:
    """The featured method's rate for each object, worst first; by name while there is room."""
    if findings.objects.empty:
        return draw_note(_NO_LABELS)
    rates = 100 * findings.objects.loc[findings.featured, "rate"].sort_values(kind="stable")
    if len(rates) <= _OBJECTS_NAMED:
        figure, (axes,) = _stack([_ROW * (len(rates) + 0.4)], 1.3)
        axes.barh(range(len(rates)), rates, 0.7, color=_BAR)
        _list(axes, [plain(name, 19) for name in rates.index])
        axes.set(xlim=(0, 100), xticks=_PERCENT, xlabel="recognition rate (%)")
    else:
        figure, (axes,) = _stack([_PLOT])
        axes.stairs(rates, fill=True, color=_BAR)
        axes.set(xlim=(0, len(rates)), xlabel="objects, worst first")
        axes.set(ylim=(0, 100), yticks=_PERCENT, ylabel="recognition rate (%)")
    axes.set_title(findings.featured)
    return figure


def draw_note(text: str) -> Figure:
    """What stands in a figure's file when there is nothing to draw."""
    figure = Figure((COLUMN_INCHES, 0.4))
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def _stack(
    heights: Sequence[float], left: float = _LEFT, *, footer: float = 0.0
) -> tuple[Figure, list[Axes]]:
    """Plots of these heights, one below the other. All lengths are in inches."""
    total = sum(heights) + len(heights) * (_ABOVE + _BELOW) + footer
    figure, plots, top = Figure((COLUMN_INCHES, total)), [], total
    start, width = left / COLUMN_INCHES, 1 - (left + _RIGHT) / COLUMN_INCHES
    for height in heights:
        axes = figure.add_axes((start, (top - _ABOVE - height) / total, width, height / total))
        axes.xaxis.set_label_coords(0.5, -0.22 / height)
        axes.yaxis.set_label_coords(-0.3 / COLUMN_INCHES / width, 0.5)
        plots.append(axes)
        top -= _ABOVE + height + _BELOW
    return figure, plots


def _list(axes: Axes, labels: Sequence[str]) -> None:
    """Name the rows from the top down. Plain texts cost a fifth of what ticks do."""
    for place, label in enumerate(labels):
        axes.text(
            -0.03, place, label, ha="right", va="center", transform=axes.get_yaxis_transform()
        )
    axes.set(ylim=(len(labels) - 0.3, -0.7), yticks=[])
    axes.grid(axis="x")
