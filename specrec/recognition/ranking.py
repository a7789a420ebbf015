"""Rankings, and the merging of tiles into each photo's leading objects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from specrec.methods.base import Explanation, Scores, Verdict
from specrec.recognition.whereabouts import Whereabouts
from specrec.scene import Array, Pose

# More than any shortlist, and fixed, so that memory does not grow with the gallery.
MAX_LEADERS = 256


@dataclass(frozen=True)
class Candidate:
    object: str
    score: float
    pose: Pose | None = field(default=None, repr=False)
    explanation: Explanation | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Ranking:
    candidates: tuple[Candidate, ...]  # best first; empty if the photo could not be aligned
    verdict: Verdict | None
    whereabouts: Whereabouts = field(default_factory=Whereabouts.nowhere)  # of the best


@dataclass(frozen=True)
class Leaders:
    """One photo's best objects by first-look score, in rising order. None is only a bound."""

    objects: list[str]
    scores: Array


def merge_tiles(tiles: Iterable[tuple[Sequence[str], Scores]]) -> list[Leaders]:
    """Merge the scores of one batch against several blocks, each with its objects' names."""
    names: list[str] = []
    best: Array = np.empty((0, 0))
    columns: Array = np.empty((0, 0), int)
    for objects, scores in tiles:
        values = np.where(scores.is_bound, np.inf, scores.values)
        places = np.broadcast_to(len(names) + np.arange(len(objects)), values.shape)
        if names:
            values, places = np.hstack([best, values]), np.hstack([columns, places])
        names += objects
        order = np.argsort(values, axis=1, kind="stable")[:, :MAX_LEADERS]
        best, columns = np.take_along_axis(values, order, 1), np.take_along_axis(places, order, 1)
    lookup = np.array(names, object)
    return [
        Leaders(lookup[row[scored]].tolist(), values[scored])
        for row, values, scored in zip(columns, best, np.isfinite(best), strict=True)
    ]
