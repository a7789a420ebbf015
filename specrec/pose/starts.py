"""First guesses at every shape's pose: from the landmarks, or from a coarse search."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from specrec.pose.backdrop import Region, find_regions
from specrec.pose.camera import fit_similarity
from specrec.pose.coarse import CoarseSearch
from specrec.pose.evidence import Evidence, gather_evidence
from specrec.pose.terms import plain_poses
from specrec.scene import Array, Picture

_OVERSIZE = 1.1


@dataclass(frozen=True)
class Start:
    """The same number of guesses for each of n surfaces."""

    evidence: Evidence
    clicks: Array  # (k,) the picture's landmarks in the evidence, as x + iy
    poses: Array  # (n, guesses, 8)
    costs: Array  # (n, guesses)
    readings: Array  # (guesses,) which of the evidence's readings each guess follows
    reaches: tuple[float, ...]  # how far each step should then look for edges, in pixels


def start_from_clicks(picture: Picture, landmarks: Array) -> Start:
    """The least-squares similarity from each surface's (k, 3) landmarks."""
    clicks = picture.landmarks @ [1, 1j]
    radius = 0.75 * float(clicks.std())  # landmarks tend to lie near the outline
    evidence = gather_evidence(picture, clicks.mean(), radius, find_regions(picture))
    clicks = clicks * evidence.zoom + evidence.origin
    factor, shift, _ = fit_similarity(landmarks @ [1, 1j, 0], clicks)
    poses = plain_poses(factor, shift)[:, None]
    return Start(
        evidence, clicks, poses, np.zeros((len(poses), 1)), np.zeros(1, int), (4.0, 3.0, 2.0)
    )


def start_from_search(picture: Picture, spectra: Array, frames: Array, rolls: int) -> Start | None:
    """Each surface's best few rolls in each region. None if the picture shows no object."""
    regions = find_regions(picture)
    if not regions:
        return None
    radius = float(np.exp(np.mean(np.log([region.radius for region in regions]))))
    evidence = gather_evidence(picture, regions[-1].centre, radius, regions)

    def guesses(region: Region) -> tuple[Array, Array, Array]:
        match = CoarseSearch(region, evidence).match(spectra, frames, rolls)
        # The best comes again, too large: closing in from outside, it meets the true rim before
        # any painted band that runs beside it.
        likeness, factor, shift = (values[:, [*range(rolls), 0]] for values in match)
        factor[:, -1] *= _OVERSIZE
        return likeness, factor, shift

    matches = [guesses(regions[0])]
    for before, region in pairwise(regions):
        matches.append(matches[-1] if _nearly_coincide(before, region) else guesses(region))
    likeness, factor, shift = map(np.hstack, zip(*matches, strict=True))
    return Start(
        evidence,
        np.zeros(0, complex),
        plain_poses(factor, shift),
        -likeness,
        1 + np.arange(len(regions)).repeat(rolls + 1),
        (6.0, 4.0, 3.0, 2.0, 2.0),
    )


def _nearly_coincide(first: Region, second: Region) -> bool:
    difference = abs(first.centre - second.centre) + abs(first.radius - second.radius)
    return difference < 0.05 * first.radius
