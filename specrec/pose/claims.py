"""Rival claims to a scene's pixels, of which each pixel grants one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.fits import Fits
from specrec.pose.stock import Stock
from specrec.pose.table import Stance
from specrec.scene import Array

SHARED = 0.5
"""With more of a claim's pixels inside a surer one's, it is a part of that one."""


@dataclass(frozen=True)
class Claim:
    cues: Cues
    fits: Fits  # a shortlist
    odds: Array  # the log odds that each is there
    covered: Array  # the pixels of the picture that the first covers
    shown: Array  # those of them in which it is seen
    is_swept: bool = False  # it was found on the table, and is yet to be measured in full

    def raised(self, gain: float) -> Claim:
        return replace(self, odds=self.odds + gain)

    def stance(self, stock: Stock) -> Stance:
        return stock.stance(self.fits.objects[0], self.fits.poses[0], self.cues.camera.fx)


def settle(claims: Sequence[Claim], counts: Array, least: float) -> list[Claim]:
    """Grant claims with at least these odds, surest first, and at most `counts` of each object."""
    bids = [
        (odds, -index, row)
        for index, claim in enumerate(claims)
        for row, odds in enumerate(claim.odds[: None if np.isfinite(counts).all() else 1])
        if odds > least and claim.shown.any()
    ]
    left, taken, granted = counts.copy(), np.zeros((1, 1), bool), []
    for _, index, row in sorted(bids, reverse=True):
        claim = claims[-index]
        if left[claim.fits.objects[row]] > 0 and share(claim.shown, taken) <= SHARED:
            # A look-alike of the claimed object may fit better still, so all stay on the list.
            is_left = left[claim.fits.objects] > 0
            granted.append(replace(claim, fits=claim.fits[is_left], odds=claim.odds[is_left]))
            left[granted[-1].fits.objects[0]] -= 1
            taken = taken | claim.shown
    return granted


def share(part: Array, whole: Array) -> float:
    return int(np.count_nonzero(part & whole)) / max(int(np.count_nonzero(part)), 1)
