"""Scans as they were understood, many to a page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from specrec.pose.warp import posed_view
from specrec.report.drawing import shade
from specrec.report.style import paper_style, plain
from specrec.scene import Array, Pose, Shape

ROWS = 24
"""Scans on a sheet."""

_COLUMNS = 3
_SIDES = ((30.0, 20.0), (150.0, 20.0), (270.0, -50.0))  # turn and tilt


@dataclass(frozen=True)
class ScanRow:
    name: str
    size: str
    picture: Array  # its views side by side, uint8


def scan_row(name: str, shape: Shape) -> ScanRow:
    """From three sides, or from the front if that is all that will be used."""
    distance = 4.0 * len(shape.surface.mask)
    poses = [Pose(np.zeros(0), turn, tilt, distance=distance) for turn, tilt in _SIDES]
    views = [posed_view(shape, pose) for pose in poses[: len(poses) if shape.mesh else 1]]
    pictures = [shade(surface, paint, 1) for surface, paint in views]
    return ScanRow(name, _size(shape), np.hstack(pictures))


def draw_contact_sheet(rows: Sequence[ScanRow]) -> Figure:
    lines = -(-len(rows) // _COLUMNS)
    with paper_style():
        figure = Figure((3.2 * _COLUMNS, 1.5 * lines), dpi=130, layout="constrained")
        for index, row in enumerate(rows, 1):
            axes = figure.add_subplot(lines, _COLUMNS, index)
            axes.imshow(row.picture)
            axes.set_title(f"{plain(row.name)}\n{row.size}", size=8)
            axes.set_axis_off()
    return figure


def _size(shape: Shape) -> str:
    """Along the file's own axes, in its units."""
    if shape.to_scan is None:
        return "an image, with no size of its own"
    rows, columns = np.nonzero(shape.surface.mask)
    seen = np.column_stack([columns, -rows, shape.surface.height[rows, columns]])
    points = (seen if shape.mesh is None else shape.mesh.vertices) @ shape.to_scan[:3, :3].T
    return " × ".join(f"{side:.4g}" for side in np.ptp(points, axis=0)) + (
        "" if shape.mesh else ", as seen from the front"
    )
