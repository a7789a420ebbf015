"""Explain a scene as a whole: many regions are proposed, and each pixel goes to one object."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import nlargest

import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.finder import Finder
from specrec.pose.fits import Fits
from specrec.pose.judge import presence
from specrec.scene import Array

_SEARCHED = 24  # regions that get a full search, or more if more objects are known to be there
_TRIES = 5  # regions that are held for each object that is known to be there
_SHARED = 0.5  # of a region; with more inside a surer object's, it is a part of that one
# Log odds that an object is there:
_SURE = 3.0  # from which it is not looked for again, and may hide others
_UNLIKELY = -2.0  # below which it is not listed, unless it is known to be somewhere
_WRONG_COLOUR = -4.0  # by colour alone, below which it is not tried
# Anything fits a speck, so log odds are lost for each e-fold fewer pixels than these.
_TELLING_AREA, _SMALLNESS = 3000, 2.0


@dataclass(frozen=True)
class _Lead:
    """A region, and each object's log odds there: by colour and size, and after a glance."""

    cues: Cues
    prior: Array
    odds: Array


def explain_scene(
    finder: Finder, regions: Iterable[Cues], wanted: Array | None, radiance: Array
) -> list[tuple[Cues, Fits]]:
    """The regions that hold objects, surest first, each with its shortlist.

    `wanted` is the number of each object in the scene, if that is known.
    """
    shape, white = radiance.shape[:2], math.sqrt(np.quantile(radiance[::4, ::4], 0.95) + 1e-20)
    counts = np.full(finder.size, np.inf) if wanted is None else wanted.astype(float)
    leads = _promising((_glance(finder, cues, counts > 0, white) for cues in regions), wanted)

    searched: list[tuple[Cues, Fits, Array, Array]] = []
    explained, missing = np.zeros(shape, bool), counts.copy()
    most = _SEARCHED if wanted is None else max(_SEARCHED, 3 * wanted.sum())
    for lead, asked in leads:
        region = lead.cues.in_picture(lead.cues.mask, shape)
        # Once an object has been fitted surely, its faces and other masks of it need no search.
        if len(searched) < most and (missing[asked] > 0).any() and _share(region, explained) < 0.8:
            cues = lead.cues.behind(lead.cues.from_picture(explained))
            _, fits = finder.find([(cues, 0.0)], (counts > 0) & np.isfinite(lead.prior))
            odds = presence(fits.features) + lead.prior[fits.objects]
            covered = cues.in_picture(finder.silhouette(cues, fits), shape)
            searched.append((cues, fits, odds, region & covered))
            if odds[0] > _SURE and _share(region & covered, explained) <= _SHARED:
                explained |= covered
                missing[fits.objects[0]] -= 1
    return _settle(searched, counts, is_known=wanted is not None)


def _glance(finder: Finder, cues: Cues, among: Array, white: float) -> _Lead:
    prior = finder.colour_odds(cues.colour * cues.white / white)
    prior[~among | (prior < _WRONG_COLOUR)] = -np.inf
    area = cues.mask.sum() * np.linalg.det(cues.to_picture[:, :2])
    prior += _SMALLNESS * math.log(min(area / _TELLING_AREA, 1))
    odds = np.full(finder.size, -np.inf)
    if np.isfinite(prior).any():
        fits = finder.glance(cues, np.isfinite(prior))
        np.maximum.at(odds, fits.objects, presence(fits.features))
    return _Lead(cues, prior, odds + prior)


def _promising(leads: Iterable[_Lead], wanted: Array | None) -> list[tuple[_Lead, Array]]:
    """The best regions for any object, or for each that must be there, and whom each was kept for.

    Every object's first choice comes before any second one. Only these are held, as a photo has
    hundreds.
    """
    groups = [np.s_[:]] if wanted is None else [np.s_[k : k + 1] for k in np.flatnonzero(wanted)]
    counts = [2 * _SEARCHED] if wanted is None else wanted[wanted > 0].tolist()
    tries = 1 if wanted is None else _TRIES
    held: list[list[tuple[float, int, _Lead]]] = [[] for _ in groups]
    for index, lead in enumerate(leads):
        for group, count, best in zip(groups, counts, held, strict=True):
            if (odds := lead.odds[group].max()) > -np.inf:
                best[:] = nlargest(tries * count, [*best, (odds, -index, lead)])
    entries = sorted(
        (rank // count, -odds, index, number)
        for number, (count, best) in enumerate(zip(counts, held, strict=True))
        for rank, (odds, index, _) in enumerate(best)
    )
    by_index = {index: lead for best in held for _, index, lead in best}
    chosen: dict[int, tuple[_Lead, Array]] = {}
    for *_, index, number in entries:
        lead = by_index[index]
        chosen.setdefault(index, (lead, np.zeros(len(lead.odds), bool)))[1][groups[number]] = True
    return list(chosen.values())


def _settle(
    searched: list[tuple[Cues, Fits, Array, Array]], counts: Array, *, is_known: bool
) -> list[tuple[Cues, Fits]]:
    """Accept claims from the surest down. Each has its fits' odds and the pixels that it takes."""
    claims = [
        (each, index, row)
        for index, (_, _, odds, _) in enumerate(searched)
        for row, each in enumerate(odds[: None if is_known else 1])
        if is_known or each > _UNLIKELY
    ]
    left, taken, found = counts.copy(), np.zeros((1, 1), bool), []
    for _, index, row in sorted(claims, reverse=True):
        cues, fits, _, visible = searched[index]
        if visible.any() and _share(visible, taken) <= _SHARED and left[fits.objects[row]] > 0:
            # A look-alike of the claimed object may fit better still, so all stay on the list.
            fits = fits[left[fits.objects] > 0]
            left[fits.objects[0]] -= 1
            taken = taken | visible
            found.append((cues, fits))
    return found


def _share(part: Array, whole: Array) -> float:
    return int(np.count_nonzero(part & whole)) / max(int(np.count_nonzero(part)), 1)
