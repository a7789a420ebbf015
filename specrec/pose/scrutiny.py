"""The dear measures, which only a search's last few poses get."""

from dataclasses import replace

import cv2
import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.fits import Fits
from specrec.pose.inspector import inspect
from specrec.pose.judge import Judge, column_of
from specrec.pose.patches import explain_patches
from specrec.pose.planes import stack_planes
from specrec.pose.samples import Sight
from specrec.pose.stock import Stock
from specrec.scene import Array

_INSPECTED, _HOPELESS = 5, 25.0  # objects; and the evidence by which one may trail the best
_MOST_ODDS = 8.0  # of the inspector's, either way; the uninspected get these


def scrutinise(
    stock: Stock, judge: Judge, cues: Cues, fits: Fits, rivals: Fits, *, each: int = 1
) -> Fits:
    """Weigh what patches explain, keep `each` poses of an object, and add `judge.AFTERWARDS`."""
    sights = {
        (item, pose.tobytes()): stock.sight(cues, item, pose, 1.0, with_region=True)
        for item, pose in zip(fits.objects, fits.poses, strict=True)
    }
    patches = [
        _patches(cues, *sights[item, pose.tobytes()])
        for item, pose in zip(fits.objects, fits.poses, strict=True)
    ]
    fits = replace(fits, features=np.hstack([fits.features, patches]))
    fits = replace(fits, evidence=judge.weigh(fits, "final")).best(len(fits), each=each)
    odds = np.full((len(fits), 2), _MOST_ODDS)
    for row in range(len(fits.best(_INSPECTED * each, each=each, within=_HOPELESS))):
        planes = stack_planes(cues, *sights[fits.objects[row], fits.poses[row].tobytes()])
        odds[row] = np.clip(inspect(planes), -_MOST_ODDS, _MOST_ODDS)
    afterwards = odds, _distinctness(fits, rivals), np.zeros(len(fits))
    return replace(fits, features=np.column_stack([fits.features, *afterwards]))


def least_faulted(fits: Fits) -> Fits:
    """Each object's best pose once the inspector has had its say, in order of evidence."""
    merit = fits.evidence - np.maximum(fits.features[:, column_of("a feature differs")], 0)
    order = np.argsort(-merit, kind="stable")
    _, firsts = np.unique(fits.objects[order], return_index=True)
    return fits[order[firsts]].best(len(firsts), each=1)


def _patches(cues: Cues, sight: Sight, corner: tuple[int, int]) -> Array:
    (top, left), (height, width) = corner, sight.solid.shape
    photo = cues.roots[top : top + height, left : left + width]
    rendered = cv2.GaussianBlur(sight.channels(), (0, 0), 0.65)  # as the photo is
    return explain_patches(photo, rendered, corner).ravel() / cues.mask.sum()


def _distinctness(fits: Fits, rivals: Fits) -> Array:
    """How much better each object fitted near its pose than it typically did at its other turns.

    A pot's own relief singles out one turn, and a look-alike's does not.
    """
    leads = np.zeros(len(fits))
    for row, (item, pose) in enumerate(zip(fits.objects, fits.poses, strict=True)):
        own = rivals[rivals.objects == item]
        is_near = own.poses[:, :9] @ pose[:9] > 1 + 2 * np.cos(np.radians(25))
        if is_near.any() and not is_near.all():
            leads[row] = own.evidence[is_near].max() - np.quantile(own.evidence[~is_near], 0.9)
    return leads
