"""Where in a picture an object may be. A region is only a start: poses are fitted to edges."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from specrec.pose.backdrop import against_backdrop, faintly_against_backdrop, is_even, is_plain
from specrec.pose.edges import filled
from specrec.pose.prompts import as_displayed, segment_box, segment_prominent
from specrec.pose.segmenter import Segmenter
from specrec.pose.survey import segment_everything
from specrec.scene import Array, Picture, Region

Load = Callable[[], Segmenter | None]
"""Gives the segmenter, if there is one. It takes seconds at first, so it is called only at need."""

_BOX_MARGIN = 0.12  # of a box's long side, which gives its backdrop a border to be seen in
_MASK_SLACK = 5  # pixels by which a mask may be too tight
_ON_EDGES = 1.8  # how much steeper the photo is on an exact mask's outline than just outside it
_MUCH_LARGER, _LEAST_OF_A_BOX = 1.5, 0.25
_STUDIO_MERIT = 0.12  # makes up for its rough outline, but not for a cast shadow in it
_LOOSE_MERIT = -0.05  # of what is found inside a mask that may only enclose the object


def propose_regions(picture: Picture, load: Load) -> list[Region]:
    """The user's mask, or else what the segmenter finds or what differs from the backdrop."""
    radiance, mask = picture.radiance, picture.mask
    if mask is not None:
        if not mask.any():
            return []
        given = Region(mask.astype(np.float32), 0, 0)
        if _follows_edges(radiance, mask):
            return [given]
        # One drawn by hand is seldom the outline itself.
        inside = (
            segment_box(as_displayed(radiance), cv2.boundingRect(mask.astype(np.uint8)), segmenter)
            if (segmenter := load())
            else against_backdrop(_hidden_outside(radiance, mask))
        )
        return [given, *(replace(each, merit=each.merit + _LOOSE_MERIT) for each in inside)]
    has_box = np.isfinite(picture.box).all()
    rows, columns = _window(picture)
    window = radiance[rows, columns], columns.start, rows.start
    if (segmenter := load()) is None:
        regions = against_backdrop(*window)
        # Of clear glass, only a rim or a glint stands out.
        largest = max((filled(each.weight > 0.5).sum() for each in regions), default=0)
        whole = [
            each
            for each in faintly_against_backdrop(*window)
            if each.weight.sum() > _MUCH_LARGER * largest
        ]
        if has_box and whole and largest < _LEAST_OF_A_BOX * np.prod(picture.box[2:]):
            return whole
        return regions + whole
    display = as_displayed(radiance)
    found = (
        segment_box(display, picture.box, segmenter)
        if has_box
        else segment_prominent(display, segmenter)
    )
    # A segmenter leaves out a side that lies in shadow, which shows against a studio's backdrop.
    whole = against_backdrop(*window)[:1] if is_even(window[0]) else []
    return found + [replace(each, merit=_STUDIO_MERIT) for each in whole]


def propose_scene(picture: Picture, load: Load) -> list[Region]:
    """Regions for every object in a photo. A mask or a box still names only one."""
    if not is_scene(picture):
        return propose_regions(picture, load)
    if (segmenter := load()) is not None:
        return segment_everything(as_displayed(picture.radiance), segmenter)
    regions = []
    for whole in against_backdrop(picture.radiance):
        count, labels = cv2.connectedComponents((whole.weight > 0.5).astype(np.uint8))
        regions += [Region((labels == label).astype(np.float32), 0, 0) for label in range(1, count)]
    return regions


def is_scene(picture: Picture) -> bool:
    """Whether nothing singles out one object in it."""
    return picture.mask is None and bool(np.isnan(picture.box).any()) and not len(picture.landmarks)


def needs_segmenter(picture: Picture) -> bool:
    """Whether the object cannot be relied on to stand out without one."""
    return picture.mask is None and not is_plain(picture.radiance[_window(picture)])


def _window(picture: Picture) -> tuple[slice, slice]:
    """The box with a margin, or the whole picture."""
    size = np.array(picture.clipped.shape[::-1])
    corner, extent = np.split(
        picture.box if np.isfinite(picture.box).all() else np.append([0, 0], size), 2
    )
    margin = _BOX_MARGIN * extent.max()
    (left, top), (right, bottom) = (
        np.clip([corner - margin, corner + extent + margin], 0, size).astype(int).tolist()
    )
    return slice(top, bottom), slice(left, right)


def _distance_outside(mask: Array) -> Array:
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)


def _follows_edges(radiance: Array, mask: Array) -> bool:
    roots = cv2.GaussianBlur(np.sqrt(np.maximum(radiance, 0)), (0, 0), 0.8)
    steps = cv2.morphologyEx(roots, cv2.MORPH_GRADIENT, np.ones((3, 3))) @ np.ones(3, np.float32)
    distance = _distance_outside(mask)
    on, off = steps[(distance > 0) & (distance < 1.5)], steps[(distance > 3) & (distance < 8)]
    return bool(len(off)) and bool(np.median(on) > _ON_EDGES * np.median(off))


def _hidden_outside(radiance: Array, mask: Array) -> Array:
    """The picture with all that lies well outside the mask faded into its backdrop."""
    distance = _distance_outside(mask)
    rim = (distance > _MASK_SLACK / 2) & (distance <= _MASK_SLACK)
    backdrop = np.median(radiance[rim], axis=0) if rim.any() else np.float32(0)
    fade = np.clip(distance / _MASK_SLACK - 1, 0, 1)[..., None]
    return radiance * (1 - fade) + backdrop * fade
