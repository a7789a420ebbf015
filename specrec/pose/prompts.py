"""What to ask a segmenter, and which of its masks to believe."""

from collections.abc import Sequence

import cv2
import numpy as np

from specrec.pose.segmenter import Segmenter
from specrec.scene import Array, Region
from specrec.srgb import to_srgb

_CONTEXT = 0.3  # of a box's long side, shown to the segmenter all round it
_SLACK = 0.045  # of a loose box, on each side
_SEEDS = 7
_HOLE_QUALITY = 0.9
_TILE = 0.6  # of the photo's sides
_LEAST_QUALITY, _LEAST_SHARE, _MOST_IN_A_SCENE = 0.5, 0.0015, 240
_MOST_REGIONS = 3
_SAME = 0.85  # overlap at which two masks are one region
_FEWEST_PIXELS = 60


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
    spans = np.array([_bounds(each, crop.shape)[2:] for each in logits]) / given[2:]
    merit = quality - np.maximum(0.75 - spans.min(axis=1), 0)
    chosen = _distinct(logits, merit, margin=0.1, most=_MOST_REGIONS)
    return _regions(logits[chosen], merit[chosen] - merit.max(), crop.shape, left, top)


def segment_prominent(display: Array, segmenter: Segmenter) -> list[Region]:
    """The likeliest masks of the photo's main object: large, whole, and near the middle."""
    segmenter.look(display)
    novelty = segmenter.novelty()
    logits, quality = segmenter.at(_seeds(novelty) * display.shape[1::-1])
    # A point may name only one face of an object, but the table round it leaves a hole for all.
    holes = [hole for each in logits[_on_border(logits > 0) > 0.15] for hole in _holes(each)]
    guesses = np.array([*logits, *holes])
    merit = _prominence(guesses, np.append(quality, np.full(len(holes), _HOLE_QUALITY)), novelty)
    boxes = [
        _bounds(guesses[each], display.shape)
        for each in _distinct(guesses, merit, margin=np.inf, most=4)
    ]
    boxed, boxed_quality = segmenter.within(np.array(boxes))
    logits, quality = np.concatenate([logits, boxed]), np.append(quality, boxed_quality)

    merit = _prominence(logits, quality, novelty)
    chosen = _distinct(logits, merit, margin=0.2, most=_MOST_REGIONS)
    regions = _regions(logits[chosen], (merit[chosen] - merit.max()) / 2, display.shape, 0, 0)
    if not regions:
        return []
    # The whole photo gave the object few pixels.
    closer = segment_box(display, _bounds(logits[chosen[0]], display.shape), segmenter)
    return (closer[:1] or regions[:1]) + regions[1:]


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


def _on_border(masks: Array) -> Array:
    """The share of the photo's border that each mask covers."""
    return np.concatenate(
        [masks[:, 1], masks[:, -2], masks[:, :, 1], masks[:, :, -2]], axis=1
    ).mean(axis=1)


def _prominence(logits: Array, quality: Array, novelty: Array) -> Array:
    masks = logits > 0
    areas = masks.mean(axis=(1, 2)) + 1e-6
    appeal = 1.5 * cv2.resize(novelty, masks.shape[:0:-1]) - 0.1 * _from_middle(masks.shape[1:])
    size = 0.35 * np.log(np.minimum(areas, 0.2))
    return (
        quality
        + size
        - 1.6 * np.sqrt(_on_border(masks))
        + (masks * appeal).mean(axis=(1, 2)) / areas
    )


def segment_everything(display: Array, segmenter: Segmenter) -> list[Region]:
    """Masks of all that may be an object, from the whole photo and from four overlapping parts."""
    size = np.array(display.shape[1::-1])
    found: list[Region] = []
    for corner, share, count in [
        ((0, 0), 1.0, 24),
        *(((x, y), _TILE, 72) for y in (0, 1) for x in (0, 1)),
    ]:
        (left, top), (width, height) = (
            (np.multiply(corner, 1 - share) * size).astype(int),
            (share * size).astype(int),
        )
        tile = display[top : top + height, left : left + width]
        segmenter.look(tile)
        logits, quality = segmenter.at(_blob_centres(tile, count))
        masks = logits > 0
        # A mask that a tile cuts off is whole in another.
        inner = [masks[:, :, 0 if corner[0] else -1], masks[:, 0 if corner[1] else -1]]
        is_cut = (share < 1) & np.hstack(inner).any(axis=1)
        usable = np.flatnonzero(
            (quality > _LEAST_QUALITY)
            & ~is_cut
            & (_on_border(masks) < 0.2)
            & (masks.mean(axis=(1, 2)) > _LEAST_SHARE / share**2)
        )
        chosen = usable[_distinct(logits[usable], quality[usable], margin=np.inf, most=len(usable))]
        found += _regions(logits[chosen], quality[chosen] - 1, tile.shape, left, top)
    small = np.array([cv2.resize(each.spread(display.shape), (160, 160)) - 0.5 for each in found])
    merits = np.array([each.merit for each in found])
    return [
        found[index] for index in _distinct(small, merits, margin=np.inf, most=_MOST_IN_A_SCENE)
    ]


def _blob_centres(display: Array, count: int) -> Array:
    """The (x, y) middles of patches of one colour, largest first. A lattice misses small ones."""
    zoom = 192 / max(display.shape)
    small = cv2.resize(display, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    edges = cv2.Canny(
        (255 * cv2.GaussianBlur(small, (0, 0), 1.0)).astype(np.uint8), 60, 140, L2gradient=True
    )
    edges[[0, -1]] = edges[:, [0, -1]] = 255
    room, centres = cv2.distanceTransform(255 - edges, cv2.DIST_L2, 3), []
    for _ in range(count):
        _, radius, _, centre = cv2.minMaxLoc(room)
        centres.append(centre)
        cv2.circle(room, centre, int(1.5 * radius + 7), 0, cv2.FILLED)
    return (np.array(centres) + 0.5) / zoom


def as_displayed(radiance: Array) -> Array:
    """Values from 0 to 1 as a camera would have shown them, which is what a segmenter has seen."""
    white = np.clip(np.quantile(radiance[::4, ::4], 0.995), 1e-9, None)
    return to_srgb(radiance / np.float32(white))


def _from_middle(shape: tuple[int, ...]) -> Array:
    """Each pixel's squared distance from the middle, which is 1 halfway along a side."""
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in shape)
    return down[:, None] + across


def _bounds(logits: Array, shape: tuple[int, ...]) -> Array:
    """The box round a coarse mask, in the pixels of an image of this shape."""
    box = cv2.boundingRect(_main_parts(logits > 0).astype(np.uint8))
    return np.multiply(box, np.tile(np.divide(shape[1::-1], logits.shape[::-1]), 2))


def _main_parts(mask: Array) -> Array:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA]
    return mask & (areas >= 0.05 * areas[1:].max(initial=0))[labels]


def _distinct(logits: Array, merit: Array, *, margin: float, most: int) -> list[int]:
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


def _regions(
    logits: Array, merits: Array, shape: tuple[int, ...], left: int, top: int
) -> list[Region]:
    regions = []
    for coarse, merit in zip(logits, merits, strict=True):
        fine = cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)
        kept = cv2.dilate(_main_parts(fine > 0).astype(np.uint8), np.ones((5, 5), np.uint8))
        x, y, width, height = cv2.boundingRect(kept)
        weight = (kept * (0.5 + 0.5 * np.tanh(fine / 2)))[y : y + height, x : x + width]
        if (weight > 0.5).sum() >= _FEWEST_PIXELS:
            regions.append(Region(weight.astype(np.float32), left + x, top + y, float(merit)))
    return regions
