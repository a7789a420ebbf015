"""Small pictures for the table of photos: a photo, and any object drawn in the same frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from specrec.pose.warp import posed_view
from specrec.recognition.whereabouts import in_picture
from specrec.report.drawing import display, shade
from specrec.scene import Array, Picture, Pose, Shape

_MARGIN = 1.3  # of a box's longer side
_BACKDROP = 0.01


@dataclass(frozen=True)
class Frame:
    """The part of a picture that its thumbnail shows."""

    corner: Array  # x and y, in the picture's pixels
    size: Array
    zoom: float

    @property
    def pixels(self) -> list[int]:
        """The thumbnail's width and height."""
        return np.maximum(np.rint(self.size * self.zoom), 1).astype(int).tolist()


def frame_of(picture: Picture, box: Array | None, side: int) -> Frame:
    """A square round a box in the photo's pixels, as far as the picture goes; or else all of it."""
    low, high = np.zeros(2), np.array(picture.clipped.shape[::-1])
    if box is not None and np.isfinite(box).all():
        corner, size = np.split(_in_picture(picture, box), 2)
        middle, reach = corner + size / 2, _MARGIN * size.max() / 2
        low = np.clip(middle - reach, 0, high - 1)
        high = np.clip(middle + reach, low + 1, high)
    start, extent = low.astype(int), (high - low.astype(int)).astype(int)
    return Frame(start, extent, side / extent.max())


def draw_photo(picture: Picture, frame: Frame) -> Array:
    (left, top), (width, height) = frame.corner, frame.size
    part = picture.radiance[top : top + height, left : left + width]
    return display(cv2.resize(part, frame.pixels, interpolation=cv2.INTER_AREA))


def draw_in_pose(shape: Shape, pose: Pose, frame: Frame) -> Array:
    """The scan where the photo was found to show it."""
    surface, paint = posed_view(shape, pose)
    on_grid = np.argwhere(surface.mask)[:, ::-1]
    shown = (in_picture(surface, pose) + 0.5 - frame.corner) * frame.zoom - 0.5
    affine = np.linalg.lstsq(np.column_stack([on_grid, np.ones(len(on_grid))]), shown)[0].T
    shaded = shade(surface, paint, _BACKDROP)
    return cv2.warpAffine(shaded, affine, frame.pixels, borderMode=cv2.BORDER_REPLICATE)


def draw_portrait(shape: Shape, side: int) -> Array:
    """The scan from the front, or from a little above and aside if it has every side."""
    pose = Pose(np.zeros(0), 30.0, 20.0, distance=4.0 * len(shape.surface.mask))
    shaded = shade(*posed_view(shape, pose), _BACKDROP)
    zoom = side / max(shaded.shape[:2])
    size = [max(round(length * zoom), 1) for length in shaded.shape[1::-1]]
    return cv2.resize(shaded, size, interpolation=cv2.INTER_AREA)


def box_in_percent(picture: Picture, box: Array) -> list[float]:
    """A box in the photo's pixels, as per cent of the picture's width and height."""
    shares = _in_picture(picture, box) / np.tile(picture.clipped.shape[::-1], 2)
    return (100 * shares).round(1).tolist()


def _in_picture(picture: Picture, box: Array) -> Array:
    corner, step = np.split(picture.window, 2)
    return np.append((box[:2] - corner) / step, box[2:] / step)
