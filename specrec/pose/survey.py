"""Ask a segmenter for all that a photo holds, and each time about what is still unaccounted for."""

from collections.abc import Sequence

import cv2
import numpy as np

from specrec.pose.masks import distinct, on_border, regions_of
from specrec.pose.segmenter import Segmenter
from specrec.scene import Array, Region

_TILE = 0.6  # of the photo's sides
_BATCH, _ROUNDS_OF_THE_WHOLE, _ROUNDS_OF_A_TILE = 8, 4, 9
_LEAST_QUALITY, _GOOD_QUALITY = 0.5, 0.85
_LEAST_SHARE, _BACKDROP_SHARE = 0.001, 0.2  # of the photo's area, and of its border
_MOST_REGIONS = 280
_MAP = 192  # pixels along the map on which points are chosen
_LEAST_ROOM, _ACCOUNTED_FOR = 1.3, 0.06  # in those pixels; and what is left of it inside a mask


def segment_everything(display: Array, segmenter: Segmenter) -> list[Region]:
    """Masks of all that may be an object, from the whole photo and from four overlapping parts."""
    size, accounted = np.array(display.shape[1::-1]), np.zeros(display.shape[:2], np.uint8)
    logits, quality = _survey(display, accounted, segmenter, _ROUNDS_OF_THE_WHOLE)
    found = _objects(logits, quality, display.shape, (0, 0), _LEAST_SHARE)
    for x, y in ((0, 0), (1, 0), (0, 1), (1, 1)):
        left, top = (np.multiply((x, y), 1 - _TILE) * size).astype(int).tolist()
        window = np.s_[top : top + int(_TILE * size[1]), left : left + int(_TILE * size[0])]
        tile = display[window]
        logits, quality = _survey(tile, accounted[window], segmenter, _ROUNDS_OF_A_TILE)
        # A mask that a tile cuts off is whole in another.
        is_cut = np.hstack([logits[:, :, x - 1], logits[:, y - 1]]).max(axis=1, initial=0) > 0
        logits, quality = logits[~is_cut], quality[~is_cut]
        found += _objects(logits, quality, tile.shape, (left, top), _LEAST_SHARE / _TILE**2)
        whole = (quality > _GOOD_QUALITY) & (on_border(logits > 0) < _BACKDROP_SHARE)
        accounted[window] |= _union(logits[whole], tile.shape)
    small = np.array([cv2.resize(each.spread(display.shape), (160, 160)) - 0.5 for each in found])
    merits = np.array([each.merit for each in found])
    return [found[index] for index in distinct(small, merits, margin=np.inf, most=_MOST_REGIONS)]


def _survey(
    display: Array, accounted: Array, segmenter: Segmenter, rounds: int
) -> tuple[Array, Array]:
    """Coarse masks and their quality, from the middles of patches of one colour, largest first.

    A lattice would miss small objects, and ask about the table a hundred times.
    """
    segmenter.look(display)
    zoom = _MAP / max(display.shape)
    small = cv2.resize(display, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    small = (255 * cv2.GaussianBlur(small, (0, 0), 1.0)).astype(np.uint8)
    edges = cv2.Canny(small, 60, 140, L2gradient=True)
    edges[[0, -1]] = edges[:, [0, -1]] = 255
    plain = cv2.distanceTransform(255 - edges, cv2.DIST_L2, 3)
    answers: list[tuple[Array, Array]] = []
    accounted = cv2.resize(accounted, plain.shape[::-1], interpolation=cv2.INTER_NEAREST)
    unasked = np.ones_like(plain)
    for _ in range(rounds):
        # Deep inside what is left, even if it is all speckle. A mask may also have taken too much.
        left = np.minimum(cv2.distanceTransform(1 - accounted, cv2.DIST_L2, 3), plain + 1)
        room = np.maximum(left, _ACCOUNTED_FOR * plain) * unasked
        points: list[Sequence[int]] = []
        while len(points) < _BATCH:
            _, radius, _, centre = cv2.minMaxLoc(room)
            if radius < _LEAST_ROOM and (points or answers):
                break
            points.append(centre)
            cv2.circle(room, centre, int(3 * radius + 14), 0, cv2.FILLED)
            cv2.circle(
                unasked,
                centre,
                int(max(radius, float(plain[centre[1], centre[0]])) + 6),
                0,
                cv2.FILLED,
            )
        if not points:
            break
        answers.append(segmenter.at((np.array(points) + 0.5) / zoom))
        logits, quality = answers[-1]
        best = 3 * np.arange(len(points)) + quality.reshape(-1, 3).argmax(axis=1)
        accounted = accounted | _union(logits[best[quality[best] > _GOOD_QUALITY]], plain.shape)
    logits, quality = map(np.concatenate, zip(*answers, strict=True))
    return logits, quality


def _objects(
    logits: Array, quality: Array, shape: tuple[int, ...], corner: tuple[int, int], least: float
) -> list[Region]:
    """Those that are neither a backdrop nor a speck."""
    masks = logits > 0
    usable = np.flatnonzero(
        (quality > _LEAST_QUALITY)
        & (on_border(masks) < _BACKDROP_SHARE)
        & (masks.mean(axis=(1, 2)) > least)
    )
    chosen = usable[distinct(logits[usable], quality[usable], margin=np.inf, most=len(usable))]
    return regions_of(logits[chosen], quality[chosen] - 1, shape, *corner)


def _union(logits: Array, shape: tuple[int, ...]) -> Array:
    return (cv2.resize(logits.max(axis=0, initial=-1), shape[1::-1]) > 0).astype(np.uint8)
