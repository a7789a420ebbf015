"""Which of a scene's many regions are worth a search, and for which objects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.finder import Finder
from specrec.pose.judge import presence
from specrec.pose.palette import Colours
from specrec.pose.stock import Stock
from specrec.scene import Array, Region

Examine = Callable[[Region], Cues | None]
"""Gives a region's cues, unless it is too small."""

_GLANCED = 110  # regions
_TRIES = 5  # regions for each object that is known to be there
_COLOUR, _USUAL_LIKENESS, _WRONG_COLOUR = 3.5, 0.4, -4.0  # the last bounds the log odds by colour
# Anything fits a speck, so log odds are lost for each e-fold fewer pixels than these.
_TELLING_AREA, _SMALLNESS = 3000, 2.0
_MERIT = 15.0  # log odds for each unit of a region's merit, in choosing those to glance at


@dataclass(frozen=True)
class Lead:
    """A region, and each object's log odds there: by colour and size, and after a glance."""

    region: Region
    prior: Array
    odds: Array
    is_sought: Array  # the objects for which it is among the best regions


def promising_leads(
    finder: Finder, regions: Sequence[Region], examine: Examine, roots: Array, counts: Array
) -> list[Lead]:
    """Best first, but with every object's first choice before any second one.

    `roots` are those of the radiance over white. `counts` are infinite where they are not known.
    """
    if not regions:
        return []
    priors = _priors(finder.stock, regions, roots, counts > 0)
    appeal = priors.max(axis=1) + _MERIT * np.array([region.merit for region in regions])
    odds = np.full(priors.shape, -np.inf)
    for index in np.argsort(-appeal, kind="stable")[: min(_GLANCED, np.isfinite(appeal).sum())]:
        if (cues := examine(regions[index])) is not None:
            fits = finder.glance(cues, np.isfinite(priors[index]))
            np.maximum.at(odds[index], fits.objects, presence(fits.features))
    odds += priors
    choices = np.argsort(-odds, axis=0, kind="stable").argsort(axis=0) // np.maximum(counts, 1)
    is_sought = np.isfinite(odds) & (choices < _TRIES)
    rounds = np.where(is_sought, choices, np.inf).min(axis=1)
    best = np.where(choices == rounds[:, None], odds, -np.inf).max(axis=1)
    order = np.lexsort((-best, rounds))[: np.isfinite(rounds).sum()]
    return [Lead(regions[k], priors[k], odds[k], is_sought[k]) for k in order]


def _priors(stock: Stock, regions: Sequence[Region], roots: Array, among: Array) -> Array:
    """(regions, objects) log odds by colour and size. Those that are far behind are not tried."""
    priors, coloured = (
        np.zeros((len(regions), len(among))),
        np.flatnonzero(stock.is_coloured & among),
    )
    likeness = Colours(roots).mean_odds(regions, map(stock.palette, coloured.tolist()))
    priors[:, coloured] = np.maximum(_COLOUR * (likeness - _USUAL_LIKENESS), _WRONG_COLOUR)
    priors[:, ~among] = -np.inf
    priors[priors < priors.max(axis=1, keepdims=True) + _WRONG_COLOUR] = -np.inf
    areas = np.array([1 + np.count_nonzero(each.weight > 0.5) for each in regions])
    return priors + _SMALLNESS * np.log(np.minimum(areas / _TELLING_AREA, 1))[:, None]
