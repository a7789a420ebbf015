"""A segmenter's coarse masks: where they lie, which are alike, and their regions."""

import cv2
import numpy as np

from specrec.scene import Array, Region

_SAME = 0.85  # overlap at which two masks are one region
_FEWEST_PIXELS = 60


def on_border(masks: Array) -> Array:
    """The share of the photo's border that each mask covers."""
    return np.concatenate(
        [masks[:, 1], masks[:, -2], masks[:, :, 1], masks[:, :, -2]], axis=1
    ).mean(axis=1)


def bounds_of(logits: Array, shape: tuple[int, ...]) -> Array:
    """The box round a coarse mask, in the pixels of an image of this shape."""
    box = cv2.boundingRect(_main_parts(logits > 0).astype(np.uint8))
    return np.multiply(box, np.tile(np.divide(shape[1::-1], logits.shape[::-1]), 2))


def distinct(logits: Array, merit: Array, *, margin: float, most: int) -> list[int]:
    """The best mask, and others within `margin` of it that differ from all better ones."""
    masks = (logits > 0).reshape(len(logits), -1 if len(logits) else 0).astype(np.float32)
    both = masks @ masks.T
    alike = both >= _SAME * (both.diagonal() + both.diagonal()[:, None] - both)
    chosen: list[int] = []
    for index in np.argsort(-merit, kind="stable").tolist():
        if (
            len(chosen) < most
            and merit[index] > merit.max() - margin
            and not alike[index, chosen].any()
        ):
            chosen.append(index)
    return chosen


def regions_of(
    logits: Array, merits: Array, shape: tuple[int, ...], left: int, top: int
) -> list[Region]:
    regions = []
    for coarse, merit in zip(logits, merits, strict=True):
        fine = cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)
        x, y, width, height = cv2.boundingRect((fine > 0).view(np.uint8))
        first = max(x - 2, 0), max(y - 2, 0)  # the rest of a large photo would only cost time
        fine = fine[first[1] : y + height + 2, first[0] : x + width + 2]
        kept = cv2.dilate(_main_parts(fine > 0).astype(np.uint8), np.ones((5, 5), np.uint8))
        x, y, width, height = cv2.boundingRect(kept)
        weight = (kept * (0.5 + 0.5 * np.tanh(fine / 2)))[y : y + height, x : x + width]
        if (weight > 0.5).sum() >= _FEWEST_PIXELS:
            corner = left + first[0] + x, top + first[1] + y
            regions.append(Region(weight.astype(np.float32), *corner, float(merit)))
    return regions


def _main_parts(mask: Array) -> Array:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA]
    return mask & np.isin(labels, np.flatnonzero(areas >= 0.05 * areas[1:].max(initial=0)))
