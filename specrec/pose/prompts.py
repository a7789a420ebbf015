"""What to ask a segmenter about one object, and which of its masks to believe."""

from collections.abc import Sequence

import cv2
import numpy as np

from specrec.pose.masks import bounds_of, distinct, on_border, regions_of
from specrec.pose.segmenter import Segmenter
from specrec.scene import Array, Region
from specrec.srgb import to_srgb

_CONTEXT = 0.3  # of a box's long side, shown to the segmenter all round it
_SLACK = 0.045  # of a loose box, on each side
_SEEDS = 7
_DROPS = 0.15, 0.35, 0.55, 0.75  # of an object's height, below it
_HOLE_QUALITY = 0.9
_MOST_REGIONS = 3


def segment_box(display: Array, box: Sequence[float] | Array, segmenter: Segmenter) -> list[Region]:
    """The likeliest masks of the object in a box, best first. `display` is from `as_displayed`."""
    x, y, width, height = box
    margin = _CONTEXT * max(width, height)
    left, top = int(max(0, x - margin)), int(max(0, y - margin))
    crop = display[top : int(y + height + margin) + 1, left : int(x + width + margin) + 1]
    segmenter.look(crop)
    given = np.array([x - left, y - top, width, height])
    tighter = given + _SLACK * np.array([width, height, -2 * width, -2 * height])
    logits, quality = segmenter.within(np.array([given, tighter]))
    # A mask of one part leaves much of the box empty.
    spans = np.array([bounds_of(each, crop.shape)[2:] for each in logits]) / given[2:]
    merit = quality - np.maximum(0.75 - spans.min(axis=1), 0)
    chosen = distinct(logits, merit, margin=0.1, most=_MOST_REGIONS)
    return regions_of(logits[chosen], merit[chosen] - merit.max(), crop.shape, left, top)


def segment_prominent(display: Array, segmenter: Segmenter) -> list[Region]:
    """The likeliest masks of the photo's main object: large, whole, and near the middle."""
    segmenter.look(display)
    novelty = segmenter.novelty()
    logits, quality = segmenter.at(_seeds(novelty) * display.shape[1::-1])
    # A point may name only one face of an object, but the table round it leaves a hole for all.
    holes = [hole for each in logits[on_border(logits > 0) > 0.15] for hole in _holes(each)]
    guesses = np.array([*logits, *holes])
    merit = _prominence(guesses, np.append(quality, np.full(len(holes), _HOLE_QUALITY)), novelty)
    boxes = [
        bounds_of(guesses[each], display.shape)
        for each in distinct(guesses, merit, margin=np.inf, most=4)
    ]
    boxed, boxed_quality = segmenter.within(np.array(boxes))
    logits, quality = np.concatenate([logits, boxed]), np.append(quality, boxed_quality)

    merit = _prominence(logits, quality, novelty)
    chosen = distinct(logits, merit, margin=0.2, most=_MOST_REGIONS)
    regions = regions_of(logits[chosen], (merit[chosen] - merit.max()) / 2, display.shape, 0, 0)
    if not regions:
        return []
    box = bounds_of(logits[chosen[0]], display.shape)
    footed = _with_foot(logits[chosen[0]], box, segmenter, display.shape)
    closer = segment_box(display, box, segmenter)  # the whole photo gave the object few pixels
    return (closer[:1] or regions[:1]) + (footed + regions[1:])[: _MOST_REGIONS - 1]


def _with_foot(
    body: Array, box: Array, segmenter: Segmenter, shape: tuple[int, ...]
) -> list[Region]:
    """The mask with what stands just below it. A glass's foot looks nothing like its bowl."""
    x, y, width, height = box
    points = np.array([(x + width / 2, y + height * (1 + drop)) for drop in _DROPS])
    if not len(points := points[points[:, 1] < shape[0]]):
        return []
    logits, quality = segmenter.at(points)
    lefts, tops, widths, heights = np.transpose([bounds_of(each, shape) for each in logits])
    is_foot = (np.abs(lefts + widths / 2 - x - width / 2) < 0.25 * width) & (tops > y + height / 2)
    is_foot &= (
        (widths > 0.35 * width) & (widths < 1.2 * width) & (tops + heights > y + 1.1 * height)
    )
    if not is_foot.any():
        return []
    foot = logits[np.where(is_foot, quality, -1).argmax()]
    whole = np.maximum(body, foot)
    top, bottom = (
        np.argwhere(each > 0).mean(axis=0)[::-1].round().astype(int) for each in (body, foot)
    )
    stem = cv2.line(np.full_like(whole, -np.inf), top.tolist(), bottom.tolist(), 2.0)
    return regions_of(np.maximum(whole, stem)[None], np.zeros(1), shape, 0, 0)


def _seeds(novelty: Array) -> Array:
    """Points on the table and points that stand out, as shares of the width and height."""
    seeds = [(0.5, 0.5), (0.1, 0.85), (0.9, 0.85), (0.5, 0.95)]
    novelty = cv2.GaussianBlur(novelty, (0, 0), 0.7) * (1 - 0.3 * _from_middle(novelty.shape))
    for _ in range(_SEEDS):
        row, column = np.unravel_index(novelty.argmax(), novelty.shape)
        seeds.append(((column + 0.5) / novelty.shape[1], (row + 0.5) / len(novelty)))
        cv2.circle(novelty, (int(column), int(row)), 3, 0, cv2.FILLED)
    return np.array(seeds)


def _holes(logits: Array) -> list[Array]:
    """The two largest things that a backdrop's mask leaves out, as logits of their own."""
    rest = cv2.morphologyEx(
        (logits < 0).astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)
    )
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(rest)
    largest = 1 + np.argsort(-statistics[1:, cv2.CC_STAT_AREA], kind="stable")[:2]
    return [np.where(labels == label, 1, -1).astype(np.float32) for label in largest]


def _prominence(logits: Array, quality: Array, novelty: Array) -> Array:
    masks = logits > 0
    areas = masks.mean(axis=(1, 2)) + 1e-6
    appeal = 1.5 * cv2.resize(novelty, masks.shape[:0:-1]) - 0.1 * _from_middle(masks.shape[1:])
    size = 0.35 * np.log(np.minimum(areas, 0.2))
    return (
        quality
        + size
        - 1.6 * np.sqrt(on_border(masks))
        + (masks * appeal).mean(axis=(1, 2)) / areas
    )


def as_displayed(radiance: Array) -> Array:
    """Values from 0 to 1 as a camera would have shown them, which is what a segmenter has seen."""
    white = np.clip(np.quantile(radiance[::4, ::4], 0.995), 1e-9, None)
    return to_srgb(radiance / np.float32(white))


def _from_middle(shape: tuple[int, ...]) -> Array:
    """Each pixel's squared distance from the middle, which is 1 halfway along a side."""
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in shape)
    return down[:, None] + across
