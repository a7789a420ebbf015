"""Explain a scene as a whole: many regions are proposed, and each pixel goes to one object."""

from collections.abc import Iterable
from heapq import nlargest

import cv2
import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.finder import Finder
from specrec.pose.fits import Fits
from specrec.scene import Array

_SEARCHED = 12  # regions that get a full search, beyond two for each known target
_SHARED = 0.5  # of a region; with more inside a surer object's, it is a part of that one
_WORTH_LISTING = 0.55  # of the surest object's evidence


def explain_scene(
    finder: Finder, regions: Iterable[Cues], wanted: Array | None, shape: tuple[int, ...]
) -> list[tuple[Cues, Fits]]:
    """The regions that hold objects, surest first, each with its shortlist.

    `wanted` is the number of each object in the scene, if that is known. `shape` is the picture's.
    """
    among = np.ones(finder.size, bool) if wanted is None else wanted > 0
    if not among.any():
        return []
    glances = [(cues, finder.glance(cues, among)) for cues in regions]
    searched: list[tuple[Cues, Fits, Array]] = []
    for cues in _promising(glances, wanted):
        region = _in_picture(cues.mask, cues, shape)
        # Once an object has been fitted, its own faces and other masks of it need no search.
        if not any(_share(region, covered) > 0.9 for *_, covered in searched):
            _, fits = finder.find([(cues, 0.0)], among)
            searched.append(
                (cues, fits, region & _in_picture(finder.silhouette(cues, fits), cues, shape))
            )

    claims = [
        (evidence, index, row)
        for index, (_, fits, _) in enumerate(searched)
        for row, evidence in enumerate(fits.evidence)
        if row == 0 or wanted is not None
    ]
    taken, found = np.zeros(shape, bool), []
    left = None if wanted is None else wanted.copy()
    for evidence, index, row in sorted(claims, reverse=True):
        cues, fits, visible = searched[index]
        if _share(visible, taken) > _SHARED or not visible.any():
            continue
        if left is None and evidence < _WORTH_LISTING * max(claims)[0]:
            break
        if left is not None:
            if not left[fits.objects[row]]:
                continue
            fits = fits[row:][left[fits.objects[row:]] > 0]
            left[fits.objects[0]] -= 1
        taken |= visible
        found.append((cues, fits))
    return found


def _promising(glances: list[tuple[Cues, Fits]], wanted: Array | None) -> list[Cues]:
    """The regions with the best rough fits: to any object, and to each that must be there."""

    def best(index: int, item: int | None = None) -> float:
        fits = glances[index][1]
        return float(fits.evidence[item is None or fits.objects == item].max(initial=-np.inf))

    everywhere = range(len(glances))
    chosen = set(
        nlargest(2 * _SEARCHED if wanted is None else _SEARCHED // 2, everywhere, key=best)
    )
    for item, count in enumerate([] if wanted is None else wanted.tolist()):
        chosen.update(nlargest(2 * count, everywhere, key=lambda index: best(index, item)))
    return [glances[index][0] for index in sorted(chosen, key=lambda index: (-best(index), index))]


def _in_picture(mask: Array, cues: Cues, shape: tuple[int, ...]) -> Array:
    return cv2.warpAffine(mask, cues.to_picture, shape[::-1], flags=cv2.INTER_NEAREST) > 0


def _share(part: Array, whole: Array) -> float:
    return int(np.count_nonzero(part & whole)) / max(int(np.count_nonzero(part)), 1)
