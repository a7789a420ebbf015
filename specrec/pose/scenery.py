"""What a whole photo says of where further objects may be, once some have been found."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from specrec.pose.claims import Claim
from specrec.pose.cues import Cues
from specrec.pose.palette import Colours
from specrec.pose.stock import Stock
from specrec.scene import Array, Region

_WITHIN = 0.85  # of a region, for it to be a part of an object
_GREY = 0.7  # the root of an albedo that stands for the photo's bright parts, as one more object


class Scenery:
    """`whole` are the cues of all the picture, and `white` is the root of its bright radiance."""

    def __init__(
        self,
        stock: Stock,
        whole: Cues,
        regions: Sequence[Region],
        white: float,
        found: Sequence[Claim],
    ) -> None:
        self.positions = np.array([claim.stance(stock).positions for claim in found])
        self.taken = np.any([claim.shown for claim in found], axis=0)
        self._parts = [(np.s_[each.top :, each.left :], each.weight > 0.5) for each in regions]
        borders = np.zeros(self.taken.shape, np.uint8)
        for corner, part in self._parts:
            lines, _ = cv2.findContours(part.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
            cv2.drawContours(borders[corner], lines, -1, 1, 2)
        self._areas = [np.count_nonzero(part) for _, part in self._parts]

        # These have the pixels of the cues.
        hidden = np.maximum(whole.hidden, whole.from_picture(self.taken))
        self.cues = replace(whole, distance=np.zeros_like(whole.distance), hidden=hidden)
        self.borders = whole.from_picture(borders.view(bool)).astype(np.float32)
        self.roots = whole.roots * (whole.white / _light(stock, found, white)).astype(np.float32)
        self.colours = Colours(self.roots)

    def parts_of(self, covered: Array) -> tuple[Array, float]:
        """The union of the regions within a mask, and the best overlap of any one region."""
        wider = cv2.dilate(covered.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        free, union, overlap = covered > self.taken, np.zeros_like(covered), 0.0
        size = np.count_nonzero(free)
        for (corner, part), area in zip(self._parts, self._areas, strict=True):
            window = np.s_[: part.shape[0], : part.shape[1]]
            if area < 3 * size and (both := np.count_nonzero(part & free[corner][window])):
                overlap = max(overlap, both / (area + size - both))
                if np.count_nonzero(part & wider[corner][window]) > _WITHIN * area:
                    union[corner][window] |= part
        return union > self.taken, overlap


def _light(stock: Stock, found: Sequence[Claim], white: float) -> Array:
    """The root of a white surface's radiance in each channel, by the objects of known colour."""
    seen, paint = [np.full(3, _GREY * white)], [np.full(3, _GREY)]
    for claim in found:
        atlas = stock.atlases[claim.fits.objects[0]]
        seen.append(claim.cues.colour * claim.cues.white)
        paint.append(atlas.colours[(atlas.rotations[:, 2] @ claim.fits.views[0]).argmin()])
    return np.multiply(seen, paint).sum(axis=0) / np.square(paint).sum(axis=0)
