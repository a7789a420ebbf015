"""Find which objects fit a region of a photo, and at which poses.

Retrieval proposes starts from the whole gallery. A fixed number of them is fitted with stored
samples, fewer with the shading too, and the last few with samples rendered at their own poses. So
the cost hardly grows with the gallery, and how the work is cut into jobs changes no answer.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.fits import Fits
from specrec.pose.fitting import Priors, Schedule, fit_poses
from specrec.pose.judge import Judge, Stage, column_of, features_of, presence
from specrec.pose.samples import Samples
from specrec.pose.scrutiny import least_faulted, scrutinise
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
_RETRIED, _RETRIES = 3, 8  # objects that get a second look, and the poses that each gets in it
_PROBABLE = 2.0  # log odds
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

        leaders = fits.best(max(_RENDERED, 2 * self._shortlist), each=3, apart=8)
        leaders = self._refine(cues, leaders, self._shortlist, each=2)
        found = scrutinise(self.stock, self._judge, cues, leaders, fits)
        return cues, self._look_again(cues, found, fits)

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
        return scrutinise(self.stock, self._judge, cues, fits, fits)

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

    def _refine(self, cues: Cues, fits: Fits, count: int, *, each: int) -> Fits:
        """Fit all to small renderings, and the best `count` to full ones."""
        zoom = min(1.0, _PREVIEW_RADIUS / cues.radius)
        fits = self._fit(cues, fits, self.stock.fresh(cues, fits, zoom, 128, 512), "exact")
        fits = fits.best(count, each=each, apart=4)
        samples = self.stock.fresh(cues, fits, 1.0, 320, 1024)
        for _ in range(_ROUNDS):  # relief pulls a turn only slowly
            fits = self._fit(cues, fits, samples, "exact")
        return fits

    def _look_again(self, cues: Cues, found: Fits, earlier: Fits) -> Fits:
        """If such an object is there but each differs in a detail, let the inspector pick the pose.

        A keyway or one hole hardly shows in the evidence, so a near symmetry can win on chance.
        """
        differs = found.features[:, column_of("a feature differs")]
        if min(presence(found.features[0]), differs.min()) < _PROBABLE:
            return found
        others = earlier[np.isin(earlier.objects, found.objects[:_RETRIED])]
        others = others.best(_RETRIED * _RETRIES, each=2 * _RETRIES, apart=12)
        others = self._refine(cues, others, 2 * _RETRIES, each=_RETRIES)
        return least_faulted(
            found + scrutinise(self.stock, self._judge, cues, others, earlier, each=_RETRIES)
        )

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
        features = features_of(measures, cues, self.stock.is_glass[fits.objects])
        fits = replace(fits, poses=poses, features=features)
        return replace(fits, evidence=self._judge.weigh(fits, stage))
