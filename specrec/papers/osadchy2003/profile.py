"""A highlight's intensity against the distance from its peak: section 3.5 of the 2003 paper."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from specrec.scene import Array

if TYPE_CHECKING:
    from specrec.papers.osadchy2003.disk import Disks

RINGS = 8


def ring_profile(excess: Array, disks: Disks) -> Array:
    """Replace each of the disks' (k,) values by the mean of its ring. Rings are equally wide."""
    rings = disks.photos * RINGS + np.minimum(disks.reach * RINGS, RINGS - 1).astype(np.intp)
    means = np.bincount(rings, excess) / np.maximum(np.bincount(rings), 1)
    return means.astype(excess.dtype)[rings]


def monotone_profile(excess: Array, disks: Disks) -> Array:
    """The closest profile to the disks' (k,) values that never rises away from the peak."""
    from scipy.optimize import isotonic_regression  # slow to import, and rings are the default

    profile = np.empty_like(excess)
    for start, end in pairwise(disks.starts):
        # Pixels at one distance, as on a flat face, must share a value.
        _, level, weights = np.unique(
            disks.reach[start:end], return_inverse=True, return_counts=True
        )
        if len(weights):
            means = np.bincount(level, excess[start:end]) / weights
            fit = isotonic_regression(means, weights=weights, increasing=False)
            profile[start:end] = fit.x[level]
    return profile


PROFILES = {"rings": ring_profile, "monotone": monotone_profile}
