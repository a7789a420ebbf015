"""Explain a scene as a whole: many regions are proposed, and each pixel goes to one object.

The objects that regions show well are found first. They tell where the table lies, and that is then
swept for those that are partly hidden or were badly segmented.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from scipy.special import expit

from specrec.pose.claims import SHARED, Claim, settle, share
from specrec.pose.cues import Cues
from specrec.pose.finder import Finder
from specrec.pose.fits import Fits
from specrec.pose.judge import column_of, presence
from specrec.pose.leads import Examine, Lead, promising_leads
from specrec.pose.placing import place_on_table
from specrec.pose.scenery import Scenery
from specrec.pose.stock import Stock
from specrec.pose.table import Table, find_table, refitted
from specrec.scene import Array, Region

_SEARCHED = 16  # regions that get a full search, or more if more objects are known to be there
_SWEPT = 6  # objects, if it is not known which are there
_LEAST_HELD, _SURELY_HELD = 0.6, 2.0  # objects that a table can be expected to hold
# Log odds that an object is there:
_CERTAIN = 6.0  # from which it can be a match
_SURE = 4.0  # from which no other region is searched for it, and it may hide others
_SETTLED = 2.0  # from which, if it stands on the table, that is not swept for it
_UNLIKELY = -2.0  # below which it has no say in where the table is
_STANDING, _FLOATING = 1.0, -4.0  # gained on the table, and off it
_DISTINCT = 3.0  # gained at most if the photo singles out one turn


def explain_scene(
    finder: Finder,
    regions: Sequence[Region],
    examine: Examine,
    whole: Callable[[], Cues],
    wanted: Array | None,
    radiance: Array,
) -> list[tuple[Cues, Fits]]:
    """The regions that hold objects, surest first, each with its shortlist.

    `whole` gives the cues of all the picture, and `wanted` each object's number if that is known.
    """
    stock, white = finder.stock, math.sqrt(np.quantile(radiance[::4, ::4], 0.95) + 1e-20)
    counts = np.full(len(stock.atlases), np.inf) if wanted is None else wanted.astype(float)
    roots = np.sqrt(np.maximum(radiance, 0)) / np.float32(white)
    leads = promising_leads(finder, regions, examine, roots, counts)

    search = _search(finder, leads, examine, counts, radiance.shape[:2])
    first = _SEARCHED if wanted is None else math.ceil(1.25 * wanted.sum())
    claims = list(islice(search, first))
    table, held = _table_under(stock, claims, counts)
    if held < _SURELY_HELD:
        claims += islice(search, max(_SEARCHED - first, first // 2))
        table, held = _table_under(stock, claims, counts)

    least = 0.0 if wanted is None else -np.inf
    if table is None or held < _LEAST_HELD:
        return [_answer(finder, claim, None) for claim in settle(claims, counts, least)]

    trust = min(held / _SURELY_HELD, 1)
    holds = np.array([table.holds(claim.stance(stock)) for claim in claims])
    settled = settle([claims[k] for k in np.flatnonzero(holds > 0.5)], counts, _SETTLED)
    # What is sure but off the table keeps its pixels, though the object is looked for on it too.
    aloft = settle([claims[k] for k in np.flatnonzero(holds <= 0.5)], counts, _SURE)
    gains = trust * np.interp(holds, (0, 0.5), (_FLOATING, _STANDING))
    claims = [claim.raised(gain) for claim, gain in zip(claims, gains, strict=True)]
    if settled and wanted is None:  # a sweep cannot tell look-alikes apart as a search does
        settled = settle(claims, counts, least)
    if settled and (missing := _missing(stock, settled, leads, counts)):
        survey = partial(Scenery, stock, whole(), regions, white)
        scenery = survey(settled + aloft)
        for item, count in missing.items():
            placed = place_on_table(finder, scenery, examine, table, item, count)
            found = [each.raised((1 - trust) * _FLOATING) for each in placed]
            sure = [each for each in found if each.odds[0] > _SURE]
            claims += sure if wanted is None else found  # a sweep always finds something
            # Each sure find fixes the table better, and may hide the next.
            if len(surer := settle(settled + sure, counts, -np.inf)) > len(settled):
                settled, scenery = surer, survey(surer + aloft)
                table = refitted(table, [c.stance(stock) for c in surer], np.ones(len(surer)))
    return [_answer(finder, each, table) for each in settle(claims, counts, least)]


def _answer(finder: Finder, claim: Claim, table: Table | None) -> tuple[Cues, Fits]:
    """Among a whole photo's things and poses, some pass for an object that is not there."""
    fits = claim.fits
    if table is not None and claim.is_swept:
        fits = finder.confirm(claim.cues, fits, table)
    features = fits.features.copy()
    features[:, column_of("is doubted")] = claim.odds[0] < _CERTAIN
    return claim.cues, replace(fits, features=features)


def _search(
    finder: Finder, leads: Sequence[Lead], examine: Examine, counts: Array, shape: tuple[int, ...]
) -> Iterator[Claim]:
    """Once an object has been fitted surely, its faces and other masks of it need no search."""
    explained, missing = np.zeros(shape, bool), counts.copy()
    for lead in leads:
        is_open = (missing[lead.is_sought] > 0).any() and lead.region.pick(explained).mean() < 0.8
        if is_open and (cues := examine(lead.region)) is not None:
            cues = cues.behind(cues.from_picture(explained))
            _, fits = finder.find([(cues, 0.0)], np.isfinite(lead.prior))
            odds = presence(fits.features) + lead.prior[fits.objects]
            odds += _DISTINCT * np.tanh(fits.features[:, column_of("distinctness")] / 10)
            covered = cues.in_picture(finder.stock.silhouette(cues, fits), shape)
            shown = covered & cues.in_picture(cues.mask, shape)
            if odds[0] > _SURE and share(shown, explained) <= SHARED:
                explained |= covered
                missing[fits.objects[0]] -= 1
            yield Claim(cues, fits, odds, covered, shown)


def _table_under(
    stock: Stock, claims: Sequence[Claim], counts: Array
) -> tuple[Table | None, float]:
    granted = settle(claims, counts, _UNLIKELY)
    chances = expit([0.6 * claim.odds[0] - 1 for claim in granted])
    return find_table([claim.stance(stock) for claim in granted], chances)


def _missing(
    stock: Stock, settled: Sequence[Claim], leads: Sequence[Lead], counts: Array
) -> dict[int, int]:
    """How many of which objects to sweep for: those still wanted, or that other regions favour.

    The likeliest come first.
    """
    taken = np.any([claim.covered for claim in settled], axis=0)
    unexplained = [lead.odds for lead in leads if lead.region.pick(taken).mean() < SHARED]
    odds = np.max([np.full(len(counts), -np.inf), *unexplained], axis=0)
    order = np.argsort(-odds, kind="stable")
    if np.isinf(counts).any():
        left: Array = (order.argsort() < _SWEPT) & np.isfinite(odds)
    else:
        left = counts - np.bincount([c.fits.objects[0] for c in settled], minlength=len(counts))
    return {k: int(left[k]) for k in order.tolist() if left[k] and len(stock.sides(k))}
