"""The look of every figure: a paper's column width, embedded fonts and colour-blind safe lines."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font

from specrec.files.atomic import replacing
from specrec.methods.registry import METHODS
from specrec.scene import Array

COLUMN_INCHES = 3.4
# Paul Tol's muted scheme. Markers tell the lines apart in grey print too.
_COLOURS = "#44AA99 #999933 #88CCEE #CC6677 #882255 #000000 #117733 #DDCC77 #332288 #AA4499 #000000"
_MARKERS = "v^<>DoPXsho"
_FONT = "DejaVu Sans"  # comes with matplotlib, so figures are the same everywhere
_SETTINGS: Any = {
    "font.family": _FONT,
    "font.size": 7,
    "text.parse_math": False,  # a $ in a name is a dollar
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "path",
    "svg.hashsalt": "specrec",
}


@contextmanager
def paper_style() -> Iterator[None]:
    """Draw and save inside this, whatever the user's matplotlibrc says."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        yield


def method_style(method: str) -> dict[str, Any]:
    """A method's colour and marker, the same in every figure."""
    known = list(METHODS)
    place = (known.index(method) if method in known else crc32(method.encode())) % len(_MARKERS)
    return {"color": _COLOURS.split()[place], "marker": _MARKERS[place]}


def plain(text: str, longest: int = 40) -> str:
    """A user's text on one line, cut in the middle. What the font lacks is given by its code."""
    shown = "".join(each if ord(each) in _glyphs() else ascii(each)[1:-1] for each in text)
    kept = (longest - 1) // 2
    return shown if len(shown) <= longest else f"{shown[:kept]}…{shown[-kept:]}"


def save_pdf(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, format="pdf", metadata={"CreationDate": None})


def to_svg(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="svg", metadata={"Date": None})
    return stream.getvalue()


def to_pixels(figure: Figure) -> Array:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


@cache
def _glyphs() -> dict[int, Any]:
    return get_font(findfont(_FONT)).get_charmap()
