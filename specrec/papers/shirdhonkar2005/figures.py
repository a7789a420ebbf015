"""Figures for the results of `experiments`. Draw them inside `paper_style`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from specrec.papers.shirdhonkar2005.experiments import (
    PUBLISHED_NOISE,
    PUBLISHED_SHAKER,
    Scenario,
    views,
)
from specrec.report.style import COLUMN_INCHES
from specrec.scene import Array, GalleryObject, Photos
from specrec.srgb import to_srgb


def draw_frequency(table: pd.DataFrame) -> Figure:
    """Error against the query's frequency, a line for each mirror fraction."""
    figure = Figure(figsize=(2 * COLUMN_INCHES, 2.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    titles = {"LIN": "(a) LIN: any lighting", "SDP": "(b) SDP: non-negative lighting"}
    for axes, (method, title) in zip(panels, titles.items(), strict=True):
        for mirror, rows in table.groupby("mirror"):
            axes.plot(rows["frequency"], rows[method], marker=".", label=f"{mirror:g}")
        axes.set(title=title, xlabel="frequency of the query")
    panels[0].set(ylabel="error (%); more is better", ylim=(0, None))
    panels[0].legend(title="mirror fraction", frameon=False, ncols=2)
    return figure


def draw_noise(trials: pd.DataFrame) -> Figure:
    """Every trial's noise level at confusion, beside the published levels."""
    figure = Figure(figsize=(COLUMN_INCHES, 2.4), layout="constrained")
    axes = figure.subplots()
    places = np.arange(len(PUBLISHED_NOISE))
    spread = np.linspace(-0.15, 0.15, len(trials))[:, None]
    axes.scatter(places + spread, trials[list(PUBLISHED_NOISE)], s=5, label="our trials")
    published = list(PUBLISHED_NOISE.values())
    axes.scatter(places, published, s=500, c="k", marker="_", label="published, on other data")
    axes.set_xticks(places, list(PUBLISHED_NOISE))
    axes.set(ylabel="albedo noise at confusion (%)", xlim=(-0.5, 2.5), ylim=(0, None))
    axes.legend(frameon=False, markerscale=0.7)
    return figure


def draw_ball(item: GalleryObject, photos: Photos, trials: pd.DataFrame) -> Figure:
    """The albedo, the first photo, and the albedo under the mean noise that fools each method."""
    view = next(views(item, photos))
    figure, panels = _strip(view, len(PUBLISHED_NOISE))
    noise = np.random.default_rng(0).normal(size=len(view.albedo)) * view.albedo.mean() / 100
    for axes, method in zip(panels, PUBLISHED_NOISE, strict=True):
        level = trials[method].mean()
        _show(axes, view, view.albedo + level * noise, f"{method} fooled at\n{level:.1f}% noise")
    return figure


def draw_shaker(item: GalleryObject, photos: Photos, *, order: int = 8) -> Figure:
    """The albedo, the first photo, and the best image from each model and method."""
    view = next(views(item, photos))
    models = {"correct": view, "uniform": view.uniform()}
    cases = [(method, name) for method in PUBLISHED_SHAKER for name in models]
    figure, panels = _strip(view, len(cases))
    for axes, (method, name) in zip(panels, cases, strict=True):
        title = f"{name}, {method}\n{models[name].error(method, order):.1f}% error"
        _show(axes, view, models[name].render(method, order) / _white(view), title)
    return figure


def draw_point_lights(table: pd.DataFrame) -> Figure:
    """Error on exact images against time for each solve."""
    figure = Figure(figsize=(COLUMN_INCHES, 2.4), layout="constrained")
    axes = figure.subplots()
    for method, rows in table.groupby("method"):
        axes.plot(rows["milliseconds"], rows["exact_error"], marker="o", label=method)
    for row in table.dropna().itertuples():
        place = (row.milliseconds, row.exact_error)
        axes.annotate(str(row.lights), place, xytext=(4, 4), textcoords="offset points")
    axes.set(xscale="log", xlabel="CPU time for each solve (ms)")
    axes.set(ylabel="error on exact images (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelbottom=False)
    axes.margins(0.12)
    axes.legend(frameon=False)
    return figure


def _strip(view: Scenario, further: int) -> tuple[Figure, list[Axes]]:
    """A row that starts with the albedo and the photo, and its further panels."""
    figure = Figure(
        figsize=(2 * COLUMN_INCHES, 2 * COLUMN_INCHES / (2 + further) + 0.35), layout="constrained"
    )
    albedo, photo, *panels = figure.subplots(1, 2 + further)
    _show(albedo, view, view.albedo, "albedo")
    _show(photo, view, view.image / _white(view), "query")
    return figure, panels


def _white(view: Scenario) -> float:
    """Expose for the body of the object, and let the highlight clip."""
    return 1.4 * float(np.percentile(view.image[view.image > 0], 95))


def _show(axes: Axes, view: Scenario, values: Array, title: str) -> None:
    image = np.zeros(view.mask.shape)
    image[view.mask] = to_srgb(values)
    axes.imshow(image, cmap="gray", vmin=0, vmax=1)
    axes.set_title(title, fontsize="medium", loc="center")
    axes.set_axis_off()
