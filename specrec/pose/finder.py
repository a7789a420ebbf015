"""Find which objects fit a region of a photo, and at which poses.

Retrieval proposes starts from the whole gallery. A fixed number of them is fitted with stored
samples, fewer with the shading too, and the last few with samples rendered at their own poses. So
the cost hardly grows with the gallery, and how the work is cut into jobs changes no answer.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.fits import Fits
from specrec.pose.fitting import Priors, Schedule, fit_poses
from specrec.pose.inspector import inspect
from specrec.pose.judge import Judge, Stage, features_of
from specrec.pose.patches import explain_patches
from specrec.pose.planes import stack_planes
from specrec.pose.samples import Samples, Sight
from specrec.pose.starts import FRAMES, WIDER_FRAMES, Retriever, spun
from specrec.pose.stock import Stock
from specrec.pose.table import Table
from specrec.scene import Array

SCHEDULES: dict[Stage, Schedule] = {
    "rough": Schedule((8, 5, 3), region=2.0, shading=0.0, tolerance=1.2),
    "shaded": Schedule((4, 3, 2), region=0.3, shading=0.5, tolerance=0.8),
    "exact": Schedule((3, 2, 2, 2), region=0.1, shading=1.0, tolerance=0.5),
}
_STARTS, _SHADED, _SPUN, _TURNS, _RENDERED, _ROUNDS = 600, 120, 6, 30, 18, 4
_STARTS_OF_A_FRONT, _FRONTS, _GLANCED = 5, 6, 80
_INSPECTED, _HOPELESS = 5, 25.0  # fits; and the evidence by which one may trail the best
_MOST_ODDS = 8.0  # of the inspector's, either way; the uninspected get these
_KNOWN_LENS = 0.1  # the error of its focal length
_PLAUSIBLE = 9.0  # evidence by which a rough fit may trail the best
_REGION_MERIT = 60.0  # evidence, for each unit of a region's merit
_PREVIEW_RADIUS = 44  # the RMS radius in pixels at which the leading poses are first rendered


class Finder:
    """Searches one gallery. Unless it `is_free`, every object is known from the front alone."""

    def __init__(self, stock: Stock, *, is_free: bool, shortlist: int, judge: Judge) -> None:
        self.stock, self._is_free, self._shortlist, self._judge = stock, is_free, shortlist, judge

    @cached_property
    def _retriever(self) -> Retriever:
        return Retriever(self.stock.atlases)

    def glance(self, cues: Cues, among: Array) -> Fits:
        """A few rough fits, which say cheaply whether a region is worth a search."""
        return self._start(cues, cues.mask, cues.camera.fx, FRAMES[:3], _GLANCED, among)

    def find(self, regions: Sequence[tuple[Cues, float]], among: Array) -> tuple[Cues, Fits]:
        """The region that the gallery fits best, of several with their merits, and its shortlist.

        Only the objects that are true in `among` are tried.
        """
        search = self._start_anywhere if self._is_free else self._start_fronts
        trials = [(cues, search(cues, among), merit) for cues, merit in regions]
        cues, fits, _ = max(
            trials, key=lambda trial: trial[1].evidence.max() + _REGION_MERIT * trial[2]
        )
        if not self._is_free:
            return cues, self._finish_fronts(cues, fits)
        fits = self._shade(cues, fits, _SHADED)

        # The best fit's own outline has no shadow on it and no part hidden, so ask again with that.
        lead = fits.best(1, each=1)
        mask = self.stock.silhouette(cues, lead)
        if mask.sum() > 0.1 * cues.mask.sum():
            again = self._start(cues, mask, lead.poses[0, 12], FRAMES[:1], _STARTS // 2, among)
            fits += self._shade(cues, again, _SHADED // 2)
        fits += self._spin(cues, fits.best(_SPUN, each=1))

        rivals, fits = fits, fits.best(max(_RENDERED, 2 * self._shortlist), each=3, apart=8)
        zoom = min(1.0, _PREVIEW_RADIUS / cues.radius)
        fits = self._fit(cues, fits, self.stock.fresh(cues, fits, zoom, 128, 512), "exact")
        fits = fits.best(self._shortlist, each=2, apart=4)
        samples = self.stock.fresh(cues, fits, 1.0, 320, 1024)
        for _ in range(_ROUNDS):  # relief pulls a turn only slowly
            fits = self._fit(cues, fits, samples, "exact")
        return cues, self._finish(cues, fits, rivals)

    def refit(self, cues: Cues, fits: Fits, table: Table) -> Fits:
        """Refine one object's poses, which were found otherwise, holding them on a table."""
        stance = self.stock.stance(fits.objects[0], fits.poses, cues.camera.fx)
        # A lens that is fitted moves an object along its ray, and so off the table.
        rests = table.rests(stance) * (cues.focal_error < _KNOWN_LENS)
        samples = self.stock.fresh(cues, fits, 1.0, 192, 768)
        return self._fit(cues, fits, samples, "exact", rests=rests)

    def confirm(self, cues: Cues, fits: Fits, table: Table) -> Fits:
        """Refit them, and measure all that `find` does."""
        fits = self.refit(cues, fits, table)
        return self._finish(cues, fits, fits)

    def polish(self, cues: Cues, starts: Fits, landmarks: Array) -> Fits:
        """Refine objects that are known from the front. `landmarks` are (objects, k, 3)."""
        fits = self._fit(cues, starts, self.stock.stored(starts, 64, 256), "shaded", landmarks)
        return self._finish_fronts(cues, fits, landmarks)

    def _start_anywhere(self, cues: Cues, among: Array) -> Fits:
        starts = self._start(cues, cues.mask, cues.camera.fx, FRAMES, _STARTS, among)
        if not cues.is_cut:
            return starts
        return starts + self._start(cues, cues.mask, cues.camera.fx, WIDER_FRAMES, _STARTS, among)

    def _start_fronts(self, cues: Cues, among: Array) -> Fits:
        """With one view of each object, there is time to try that much of it lies in shadow."""
        count = _STARTS_OF_A_FRONT * min(among.sum(), 5 * self._shortlist)
        near, far = (
            self._start(cues, cues.mask, cues.camera.fx, frames, count, among)
            for frames in (FRAMES, WIDER_FRAMES)
        )
        fits = (near + far).best(
            max(_FRONTS * self._shortlist, 12), each=max(2, 24 // among.sum()), apart=0
        )
        return self._fit(cues, fits, self.stock.stored(fits, 64, 384), "shaded")

    def _finish_fronts(self, cues: Cues, fits: Fits, landmarks: Array | None = None) -> Fits:
        fits = fits.best(self._shortlist + 3, each=1)
        fits = self._fit(cues, fits, self.stock.stored(fits, 192, 1536), "exact", landmarks)
        return fits.best(self._shortlist, each=1)

    def _start(
        self, cues: Cues, mask: Array, focal: float, frames: Array, count: int, among: Array
    ) -> Fits:
        camera, colour = cues.camera._replace(fx=focal, fy=focal), self._judge.uses("colour")
        starts = self._retriever.starts(
            cues, mask, camera, frames, count=count, among=among, colour=colour
        )
        return self._fit(cues, starts, self.stock.stored(starts, 40, 48), "rough")

    def _shade(self, cues: Cues, fits: Fits, count: int) -> Fits:
        fits = fits.best(count, each=count // 3, apart=6)
        return self._fit(cues, fits, self.stock.stored(fits, 64, 256), "shaded")

    def _spin(self, cues: Cues, leaders: Fits) -> Fits:
        """Relief shows a turn only faintly, so those that the outline allows get every sample."""
        turned = spun(leaders[~self.stock.is_fixed[leaders.objects]], self.stock.atlases, _TURNS)
        turned = self._fit(cues, turned, self.stock.stored(turned, 40, 48), "rough")
        turned = turned.best(len(turned), each=_TURNS, within=_PLAUSIBLE)
        return self._fit(cues, turned, self.stock.stored(turned, 64, 512), "shaded")

    def _fit(
        self,
        cues: Cues,
        fits: Fits,
        samples: Samples,
        stage: Stage,
        landmarks: Array | None = None,
        rests: Array | None = None,
    ) -> Fits:
        marks = np.zeros((len(fits), 0, 3)) if landmarks is None else landmarks[fits.objects]
        schedule = SCHEDULES[stage]
        schedule = replace(schedule, shading=schedule.shading * self._judge.uses("shading"))
        if landmarks is not None:  # the region was only drawn from them
            schedule = replace(schedule, region=0.0)
        poses, measures = fit_poses(
            cues,
            fits.poses,
            samples,
            Priors(
                self.stock.is_fixed[fits.objects],
                marks,
                np.zeros((len(fits), 7)) if rests is None else rests,
            ),
            schedule,
        )
        return self._weighed(
            replace(
                fits,
                poses=poses,
                features=features_of(measures, cues, self.stock.is_glass[fits.objects]),
            ),
            stage,
        )

    def _weighed(self, fits: Fits, stage: Stage) -> Fits:
        return replace(fits, evidence=self._judge.weigh(fits, stage))

    def _finish(self, cues: Cues, fits: Fits, rivals: Fits) -> Fits:
        """Weigh what patches explain, keep each object's best pose, and add `judge.AFTERWARDS`."""
        sights = {
            (item, pose.tobytes()): self.stock.sight(cues, item, pose, 1.0, with_region=True)
            for item, pose in zip(fits.objects, fits.poses, strict=True)
        }
        patches = [
            _patches(cues, *sights[item, pose.tobytes()])
            for item, pose in zip(fits.objects, fits.poses, strict=True)
        ]
        fits = self._weighed(replace(fits, features=np.hstack([fits.features, patches])), "final")
        fits = fits.best(self._shortlist, each=1)
        odds = np.full((len(fits), 2), _MOST_ODDS)
        for row in range(len(fits.best(_INSPECTED, each=1, within=_HOPELESS))):
            planes = stack_planes(cues, *sights[fits.objects[row], fits.poses[row].tobytes()])
            odds[row] = np.clip(inspect(planes), -_MOST_ODDS, _MOST_ODDS)
        features = np.column_stack(
            [fits.features, odds, _distinctness(fits, rivals), np.zeros(len(fits))]
        )
        return replace(fits, features=features)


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
