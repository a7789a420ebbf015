"""Rank a gallery without solving for the objects that cannot be among the best."""

from collections.abc import Callable

import numpy as np

from specrec.scene import Array

Refine = Callable[[int, Array, Array], tuple[Array, Array]]
"""(object, photos, ceilings) -> (scores, is_bound). A bound must be above its ceiling."""


def search(floors: Array, refine: Refine, top: int) -> tuple[Array, Array]:
    """Scores and whether each is only a bound, both (photos, objects), given first bounds.

    Each photo's `top` best are exact. Objects are tried in the order of their first bounds, in
    rounds that double in size, so that ceilings fall early and an object sees its photos together.
    """
    scores, is_bound = floors.copy(), np.ones(floors.shape, bool)
    top = min(max(top, 1), floors.shape[1])
    best = np.full((len(floors), top), np.inf)  # each photo's least exact scores, rising
    ranks = floors.argsort(axis=1, kind="stable").argsort(axis=1)
    start, stop = 0, top
    while start < floors.shape[1]:
        due = (start <= ranks) & (ranks < stop) & (floors <= best[:, -1:])
        for item in np.flatnonzero(due.any(axis=0)):
            photos = np.flatnonzero(due[:, item] & (floors[:, item] <= best[:, -1]))
            if len(photos):
                found, bounded = refine(int(item), photos, best[photos, -1])
                scores[photos, item], is_bound[photos, item] = found, bounded
                best[photos, -1] = np.minimum(best[photos, -1], np.where(bounded, np.inf, found))
                best[photos] = np.sort(best[photos], axis=1)
        start, stop = stop, 2 * stop
    return scores, is_bound
