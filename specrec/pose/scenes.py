"""Explain a scene as a whole: many regions are proposed, and each pixel goes to one object."""

from collections.abc import Iterable
from heapq import nlargest

import cv2
import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.finder import Finder
from specrec.pose.fits import Fits
from specrec.pose.judge import presence
from specrec.scene import Array

_SEARCHED = 20  # regions that get a full search, if it is not known what is there
_TRIES = 3  # for each object that is known to be there
_SHARED = 0.5  # of a region; with more inside a surer object's, it is a part of that one
_UNLIKELY = -2.0  # log odds below which a fit is not even listed


def explain_scene(
    finder: Finder, regions: Iterable[Cues], wanted: Array | None, shape: tuple[int, ...]
) -> list[tuple[Cues, Fits]]:
    """The regions that hold objects, surest first, each with its shortlist.

    `wanted` is the number of each object in the scene, if that is known. `shape` is the picture's.
    """
    among = np.ones(finder.size, bool) if wanted is None else wanted > 0
    if not among.any():
        return []
    searched: list[tuple[Cues, Fits, Array]] = []
    explained = np.zeros(shape, bool)
    for cues in _promising(((cues, finder.glance(cues, among)) for cues in regions), wanted):
        region = _in_picture(cues.mask, cues, shape)
        # Once an object has been fitted surely, its faces and other masks of it need no search.
        if _share(region, explained) < 0.9:
            _, fits = finder.find([(cues, 0.0)], among)
            covered = _in_picture(finder.silhouette(cues, fits), cues, shape)
            searched.append((cues, fits, region & covered))
            explained |= covered & (presence(fits.features[0]) > -_UNLIKELY)

    claims = [
        (odds, index, row)
        for index, (_, fits, _) in enumerate(searched)
        for row, odds in enumerate(presence(fits.features[: 1 if wanted is None else None]))
        if wanted is not None or odds > _UNLIKELY
    ]
    taken, found = np.zeros(shape, bool), []
    left = np.full(finder.size, len(claims)) if wanted is None else wanted.copy()
    for _, index, row in sorted(claims, reverse=True):
        cues, fits, visible = searched[index]
        if visible.any() and _share(visible, taken) <= _SHARED and left[fits.objects[row]]:
            # A look-alike of the claimed object may fit better still, so all stay on the list.
            fits = fits[left[fits.objects] > 0]
            left[fits.objects[0]] -= 1
            taken |= visible
            found.append((cues, fits))
    return found


def _promising(glances: Iterable[tuple[Cues, Fits]], wanted: Array | None) -> list[Cues]:
    """The regions with the best rough fits: to any object, or to each that must be there.

    Only those are held, as a photo has hundreds.
    """
    quotas = (
        {None: _SEARCHED}
        if wanted is None
        else {item: _TRIES * count for item, count in enumerate(wanted.tolist()) if count}
    )
    leaders: dict[int | None, list[tuple[float, int, Cues]]] = {item: [] for item in quotas}
    for index, (cues, fits) in enumerate(glances):
        odds = presence(fits.features)
        for item, held in leaders.items():
            own = odds if item is None else odds[fits.objects == item]
            best = float(own.max(initial=-np.inf))
            held[:] = nlargest(quotas[item], [*held, (best, -index, cues)])
    entries = sorted(
        (entry for held in leaders.values() for entry in held),
        key=lambda entry: entry[:2],
        reverse=True,
    )
    return list({index: cues for _, index, cues in entries}.values())


def _in_picture(mask: Array, cues: Cues, shape: tuple[int, ...]) -> Array:
    return cv2.warpAffine(mask, cues.to_picture, shape[::-1], flags=cv2.INTER_NEAREST) > 0


def _share(part: Array, whole: Array) -> float:
    return int(np.count_nonzero(part & whole)) / max(int(np.count_nonzero(part)), 1)
