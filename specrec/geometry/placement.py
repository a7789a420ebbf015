"""Where a scan lies on the working grid: in a rig's frame, or filling a grid of its own."""

import math
from dataclasses import dataclass

import numpy as np

from specrec.errors import InputError
from specrec.geometry.grid import grid_shape
from specrec.geometry.vectors import bounds, lengths
from specrec.scene import Array

_MARGIN = 1 / 32  # of the grid, on each side


@dataclass(frozen=True)
class Staging:
    """What a dataset asks of all its shapes."""

    resolution: int
    frame: tuple[int, int] | None = None  # a rig's photo height and width
    pixel_size: float | None = None  # scan units per pixel of the frame, or else of a depth map
    glass: bool = False
    any_side: bool = False

    @property
    def on_rig(self) -> bool:
        """Then the photos show all that the scan does, its table too, in the same place."""
        return self.frame is not None

    @property
    def grid(self) -> tuple[int, int]:
        if self.frame is None:
            return self.resolution, self.resolution
        return grid_shape(self.frame, self.resolution)

    @property
    def span(self) -> float:
        """The pixels that a shape fills on a grid of its own."""
        return self.resolution * (1 - 2 * _MARGIN)


@dataclass(frozen=True)
class Placement:
    """Takes upright scan units to grid pixels."""

    centre: Array  # (3,)
    scale: Array  # (3,); the three differ only where a rig's grid has oblong pixels

    def __call__(self, points: Array) -> Array:
        return (points - self.centre) * self.scale

    def inverse(self) -> Array:
        """The (4, 4) matrix from grid pixels back to upright scan units."""
        return np.vstack([np.column_stack([np.diag(1 / self.scale), self.centre]), [0, 0, 0, 1]])


def upright_axes(up: str, front: str) -> Array:
    """The rotation that takes the scan's axes, such as "z" and "-y", to y and z."""
    y, z = (np.eye(3)["xyz".index(name[-1])] * (-1 if "-" in name else 1) for name in (up, front))
    return np.array([np.cross(y, z), y, z])


def place(points: Array, staging: Staging) -> Placement:
    """Place upright points (n, 3), which hold no strays."""
    low, high = bounds(points)
    centre, size = (low + high) / 2, high - low
    if staging.frame is not None:
        return _place_in_frame(low, high, staging.frame, staging)
    extent = size[:2].max()
    if staging.any_side:
        extent = 2 * lengths(points - centre).max()
    if extent == 0:
        raise InputError("the scan has no extent from the front. Check `up` and `front`")
    return Placement(centre, np.full(3, staging.span / extent))


def _place_in_frame(low: Array, high: Array, frame: tuple[int, int], staging: Staging) -> Placement:
    if staging.pixel_size is None:
        raise InputError("a mesh or cloud on a rig needs `pixel_size`. Set it in dataset.yaml")
    half = np.array(frame[::-1]) * staging.pixel_size / 2
    size = (high - low)[:2]
    overlap = np.maximum(np.minimum(high[:2], half) - np.maximum(low[:2], -half), 0)
    coverage = (size / (2 * half)).max()
    # A close-up may show a small part of a scan, but not a hundredth of it.
    if overlap.prod() < 0.25 * np.minimum(size, 2 * half).prod() or not 0.02 < coverage < 10:
        fault = "far too small for" if coverage <= 0.02 else "outside"
        raise InputError(
            f"the scan is {fault} the frame: it spans x {low[0]:.4g} to {high[0]:.4g} and "
            f"y {low[1]:.4g} to {high[1]:.4g}, and the photos ±{half[0]:.4g} by ±{half[1]:.4g}. "
            "Check `pixel_size`, `up`, `front` and the scan's origin, or use `registration: auto`"
        )
    across, down = np.array(staging.grid[::-1]) / (2 * half)
    centre = np.array([0, 0, (low[2] + high[2]) / 2])
    return Placement(centre, np.array([across, down, math.sqrt(across * down)]))


def map_window(mask: Array, staging: Staging) -> tuple[float, float, float, float]:
    """The top, bottom, left and right of the grid on an image scan, from its top left corner."""
    height, width = mask.shape
    if staging.frame is not None:
        if abs(height - width * staging.frame[0] / staging.frame[1]) > max(1, height / width):
            raise InputError(
                f"it is {width} x {height} pixels, which does not cover the photos' frame of "
                f"{staging.frame[1]} x {staging.frame[0]}. Crop them alike, or use "
                "`registration: auto`"
            )
        return 0, height, 0, width
    top, bottom = np.flatnonzero(mask.any(axis=1))[[0, -1]] + [0, 1]
    left, right = np.flatnonzero(mask.any(axis=0))[[0, -1]] + [0, 1]
    half = max(bottom - top, right - left) / 2 * staging.resolution / staging.span
    row, column = (top + bottom) / 2, (left + right) / 2
    return row - half, row + half, column - half, column + half


def grid_positions(points: Array, grid: tuple[int, int]) -> Array:
    """(x, y, z) about the grid's centre as (column, row, height)."""
    return points * [1, -1, 1] + [(grid[1] - 1) / 2, (grid[0] - 1) / 2, 0]


def grid_points(positions: Array, grid: tuple[int, int]) -> Array:
    """The inverse of `grid_positions`."""
    return (positions - [(grid[1] - 1) / 2, (grid[0] - 1) / 2, 0]) * [1, -1, 1]
