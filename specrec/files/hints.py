"""What makes a box or a camera usable, wherever it was typed."""

import math
from collections.abc import Sequence

from specrec.errors import InputError
from specrec.files.records import Box, Intrinsics

BOX_COLUMNS = ("box_x", "box_y", "box_width", "box_height")
CAMERA_COLUMNS = ("fx", "fy", "cx", "cy")

_SMALLEST_SIDE = 2.0  # pixels; less suggests fractions of the photo's size
_SHORTEST_FOCAL = 10.0  # pixels; likewise
_WIDEST_VIEW = 5.0  # the tangent of half a field of view that no ordinary lens reaches
_LONGEST_FOCAL = 1e9  # pixels; the search cannot resolve longer
_MOST_ASPECT = 2.0  # of a pixel


class CellError(InputError):
    """A fault in a few typed values, with the cause and the remedy kept apart."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy = problem, remedy

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}"


def checked_box(values: Sequence[float | None], size: tuple[int, int] | None = None) -> Box:
    """A box may leave the photo, whose height and width are `size`, but must overlap it."""
    x, y, width, height = _complete("box", BOX_COLUMNS, values)
    if min(width, height) < _SMALLEST_SIDE:
        raise CellError(
            f"the box is {width:g} x {height:g} pixels",
            "Give its width and height in pixels, not as fractions of the photo",
        )
    bottom, right = size or (math.inf, math.inf)
    if x + width <= 0 or y + height <= 0 or x >= right or y >= bottom:
        extent = f" of {right} x {bottom} pixels" if size else ""
        raise CellError(
            f"the box at {x:g}, {y:g} lies outside the photo{extent}",
            "Give its top-left corner in pixels from the photo's top left",
        )
    return x, y, width, height


def checked_camera(values: Sequence[float | None]) -> Intrinsics:
    fx, fy, cx, cy = _complete("camera", CAMERA_COLUMNS, values)
    if min(fx, fy) < max(_SHORTEST_FOCAL, cx / _WIDEST_VIEW, cy / _WIDEST_VIEW):
        raise CellError(
            f"the camera's focal length is {min(fx, fy):g} pixels",
            "Give fx and fy in pixels, not in millimetres or as fractions of the photo",
        )
    if max(fx, fy) > _LONGEST_FOCAL or min(cx, cy) < -_WIDEST_VIEW * min(fx, fy):
        raise CellError(
            f"no camera has a focal length of {fx:g} and its centre at {cx:g}, {cy:g}",
            "Give fx, fy, cx and cy in pixels",
        )
    if max(fx, fy) > _MOST_ASPECT * min(fx, fy):
        raise CellError(
            f"the camera's fx is {fx:g} and its fy {fy:g}",
            "They are nearly equal in any camera; check the order fx, fy, cx, cy",
        )
    return fx, fy, cx, cy


def _complete(what: str, names: Sequence[str], values: Sequence[float | None]) -> list[float]:
    remedy = f"Give all of {', '.join(names)}, or none of them"
    if len(values) != len(names):
        raise CellError(f"the {what} has {len(values)} numbers", remedy)
    usable = {
        name: float(value)
        for name, value in zip(names, values, strict=True)
        if value is not None and math.isfinite(value)
    }
    if lacking := [name for name in names if name not in usable]:
        raise CellError(f"the {what} lacks {', '.join(lacking)}", remedy)
    return list(usable.values())
