"""Evidence panels as a figure, for a paper or for `specrec identify`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.transforms import Bbox, TransformedBbox

from specrec.answers import Identification
from specrec.report.cases import Case
from specrec.report.charts import draw_note
from specrec.report.drawing import display, white_level
from specrec.report.panels import SIDE, compose_panels
from specrec.report.style import paper_style, plain
from specrec.scene import Array

_PAGE_INCHES = 7.0
_GAP = 6  # pixels between panels
_LINE = 0.17  # inches for a line of text
_PICTURE_COLUMNS = 5
_NAMED = 4  # candidates in a caption

Strip = tuple[str, Mapping[str, Array | None], bool]
"""A caption, the panels below it by title, and whether their titles are printed."""


def draw_identification(answer: Identification) -> Figure:
    """The photo beside the re-rendered object, its highlights, lighting and residual."""
    assert answer.evidence is not None
    panels = [(title, own[0]) for title, own in compose_panels([answer.evidence]).items()]
    verdict = f" ({answer.verdict})" if answer.verdict else ""
    caption = f"{plain(Path(answer.photo).name)}: {plain(answer.evidence.object)}{verdict}"
    scores = (f"{plain(each.object, 20)} {each.score:.3g}" for each in answer.candidates[:_NAMED])
    caption += f"\nscores, lower is better: {', '.join(scores)}"
    caption += f"\n{plain(answer.reason, 120)}" if answer.reason else ""
    columns = _PICTURE_COLUMNS if len(panels) > _PICTURE_COLUMNS + 1 else len(panels)
    strips = [
        ("" if start else caption, dict(panels[start : start + columns]), True)
        for start in range(0, len(panels), columns)
    ]
    with paper_style():
        return _draw_strips(strips, columns)


def draw_scene(answers: Sequence[Identification]) -> Figure:
    """A photo with the outline and name of each object that was found in it."""
    found = [(answer, answer.evidence) for answer in answers if answer.evidence]
    radiance = found[0][1].picture.radiance
    with paper_style():
        figure = Figure((_PAGE_INCHES, _PAGE_INCHES * len(radiance) / radiance.shape[1]), dpi=150)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.imshow(display(radiance, white_level(radiance)))
        axes.set_axis_off()
        for answer, evidence in found:
            colour, mask = (
                "#3cff5a" if answer.verdict in ("match", None) else "#ffc83c",
                evidence.mask,
            )
            if mask.any():
                for ink, width in (("black", 3), (colour, 1.6)):
                    axes.contour(mask, [0.5], colors=ink, linewidths=width)
                rows, columns = np.nonzero(mask)
                label = {"facecolor": "black", "alpha": 0.6, "pad": 1.5, "linewidth": 0}
                axes.text(
                    columns.mean(),
                    max(rows.min() - 0.015 * mask.shape[1], 0.03 * mask.shape[1]),
                    plain(evidence.object),
                    color=colour,
                    ha="center",
                    size=12,
                    bbox=label,
                )
    return figure


def draw_cases(cases: Sequence[Case]) -> Figure:
    """The first case of each kind, as wide as a page. Call it inside `paper_style`."""
    firsts = {case.kind: case for case in reversed(cases) if case.fits}
    titles = max((list(case.panels) for case in firsts.values()), key=len, default=[])
    strips: list[Strip] = []
    for case in reversed(firsts.values()):
        for row, fit in enumerate(case.fits):
            caption = f"{plain(case.photo)}, {fit.role}: {plain(fit.object)}, score {fit.score:.3g}"
            panels = {key: case.panels[key][row] if key in case.panels else None for key in titles}
            strips.append((caption, panels, False))
    if not strips:
        return draw_note("No query could be fitted.")
    strips[-1] = (*strips[-1][:2], True)
    return _draw_strips(strips, len(titles))


def _draw_strips(strips: Sequence[Strip], columns: int) -> Figure:
    """Each strip is one image, since an axes for each panel would take seconds."""
    pitch = SIDE + _GAP
    dpi = (columns * pitch + _GAP) / _PAGE_INCHES
    lines = sum(len(caption.splitlines()) + titled for caption, _, titled in strips)
    top = lines * _LINE + (len(strips) * pitch + _GAP) / dpi
    figure = Figure((_PAGE_INCHES, top), dpi=dpi)
    inches = figure.dpi_scale_trans
    for caption, panels, titled in strips:
        for line in caption.splitlines():
            top -= _LINE
            figure.text(_GAP / dpi, top + 0.02, line, transform=inches)
        top -= pitch / dpi
        pixels = np.full((SIDE, columns * pitch + _GAP, 3), 255, np.uint8)
        for column, (title, panel) in enumerate(panels.items()):
            left = _GAP + column * pitch
            if panel is not None:
                pixels[:, left : left + SIDE] = panel
            if titled:
                place = (left + SIDE / 2) / dpi, top - 0.04
                figure.text(*place, title, transform=inches, ha="center", va="top", size=6)
        box = TransformedBbox(Bbox.from_bounds(0, top, _PAGE_INCHES, SIDE / dpi), inches)
        figure.add_artist(BboxImage(box, data=pixels, interpolation="none"))
        top -= _LINE * titled
    return figure
