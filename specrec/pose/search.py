"""Shortlist and align shapes for a picture, from coarse to fine.

Shapes compete only for a place in the next stage. Within a stage each is treated alike and on its
own, so a pair's pose never depends on which other shapes are present.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from specrec.geometry.render import render_mesh
from specrec.pose import refine
from specrec.pose.backdrop import without_mask
from specrec.pose.camera import fit_similarity, similarity
from specrec.pose.candidates import Candidates
from specrec.pose.coarse import surface_rings
from specrec.pose.settings import AlignmentSettings
from specrec.pose.starts import Start, start_from_clicks, start_from_search
from specrec.pose.terms import absorb_turn, picture_camera
from specrec.pose.views import centred_landmarks, outline_points, shading_pairs
from specrec.scene import Array, Picture, Pose, Registration, Shape, Surface

_TURNS, _TILTS = np.arange(0.0, 360, 15), np.array([0.0, 14.0])
_VIEWS = np.stack(np.meshgrid(_TURNS, _TILTS, indexing="ij"), -1).reshape(-1, 2)
_COARSE_VIEWS = _VIEWS.reshape(-1, 4, 2).mean(1)  # four neighbours share one coarse search

_FEW_POINTS, _FEW_PAIRS, _MANY_PAIRS = 64, 512, 2048
# Outlines cannot tell look-alikes apart, so all shapes this close to the best one go on.
_COARSE_MARGIN, _OUTLINE_MARGIN = 0.04, 0.1
_SHADING_MARGIN = 0.3  # a quick fit with few samples can be this far from the full one
_FINALISTS = 3  # turns of each shape that are rendered and refined in full
_WORST_COST = 1.6  # about that of a shape laid on a bare backdrop


def prepare_shape(shape: Shape, registration: Registration) -> dict[str, Array]:
    """What is worth storing for `Aligner`: on a turntable, the shape from all round."""
    if registration != "turntable":
        return {}
    outlines, pairs = _samples(_render(shape, _VIEWS), _FEW_PAIRS)
    rings = _rings(_render(shape, _COARSE_VIEWS))
    return {"outlines": outlines, "pairs": pairs.astype(np.float16), **rings}


class Aligner:
    """Finds poses from shape alone, so that all methods and protocols share them.

    `prepared` holds `prepare_shape` of each shape, and is computed if it is not given.
    """

    def __init__(
        self,
        shapes: Sequence[Shape],
        registration: Registration,
        settings: AlignmentSettings,
        *,
        opaque: bool,
        prepared: Sequence[dict[str, Array]] | None = None,
    ) -> None:
        self._shapes, self._shortlist = shapes, settings.shortlist
        self._clicked, self._turning = registration == "landmarks", registration == "turntable"
        self._as_clicked = self._clicked and not (opaque and settings.refine)
        if self._as_clicked:
            return
        if self._turning:
            views = prepared or [prepare_shape(shape, registration) for shape in shapes]
            self._outlines = np.array([view["outlines"] for view in views])
            self._pairs = [view["pairs"] for view in views]
        else:
            surfaces = [shape.surface for shape in shapes]
            outlines, pairs = _samples(surfaces, _MANY_PAIRS)
            self._outlines, self._pairs = outlines[:, None], list(pairs[:, None])
            views = [] if self._clicked else [_rings(surfaces)]
        if self._clicked:
            self._landmarks = np.array([centred_landmarks(shape) for shape in shapes])
        else:
            self._landmarks = np.zeros((len(shapes), 0, 3))
            self._spectra = np.concatenate([view["spectra"] for view in views])
            self._frames = np.concatenate([view["frames"] for view in views])

    def align(self, picture: Picture) -> dict[int, Pose]:
        """The shortlisted shapes' poses by index; empty if the picture cannot be aligned."""
        if self._as_clicked:
            clicks = picture.landmarks @ [1, 1j]
            exact = (fit_similarity(s.landmarks @ [1, 1j, 0], clicks) for s in self._shapes)
            return {i: Pose(similarity(a, b), cost=float(e)) for i, (a, b, e) in enumerate(exact)}
        poses = self._search(picture)
        if picture.mask is not None:  # one drawn by hand is seldom the outline itself
            poses += self._search(without_mask(picture, picture.mask))
        best: dict[int, Pose] = {}
        for index, pose in sorted(poses, key=lambda pair: pair[1].cost):
            if len(best) < self._shortlist:
                best.setdefault(index, pose)
        fits = self._clicked or any(pose.cost < _WORST_COST for pose in best.values())
        return best if fits else {}

    def _search(self, picture: Picture) -> list[tuple[int, Pose]]:
        start = (
            start_from_clicks(picture, self._landmarks)
            if self._clicked
            else start_from_search(picture, self._spectra, self._frames, 2 if self._turning else 3)
        )
        if start is None:
            return []
        found = Candidates.for_views(start.poses, start.costs, *self._outlines.shape[:2])
        found = found.leading_shapes(4 * self._shortlist, margin=_COARSE_MARGIN)
        found = self._by_outline(start, found)
        found = found.leading_shapes(2 * self._shortlist, margin=_OUTLINE_MARGIN)
        found = self._by_shading(start, found)
        found = found.leading_shapes(
            self._shortlist, margin=_SHADING_MARGIN, most=self._shortlist + 4
        )
        finish = self._finish_turning if self._turning else self._finish_facing
        return list(zip(found.shapes.tolist(), finish(start, found), strict=True))

    def _problem(self, start: Start, found: Candidates, points: int | None) -> refine.Problem:
        shapes = found.shapes.repeat(found.views.shape[1])
        outlines = np.ascontiguousarray(self._outlines[shapes, found.views.ravel(), :, :points])
        freedom = refine.TURNING if self._turning else refine.FACING
        return refine.Problem(
            start.evidence, start.clicks, self._landmarks[shapes], outlines, freedom
        )

    def _pairs_of(self, found: Candidates, count: int) -> Array:
        chosen = zip(found.shapes, found.views, strict=True)
        return np.concatenate([self._pairs[shape][views, ..., :count] for shape, views in chosen])

    def _by_outline(self, start: Start, found: Candidates) -> Candidates:
        problem = self._problem(start, found, _FEW_POINTS)
        readings = np.tile(start.readings, found.views.size // len(start.readings))
        return found.refitted(
            *refine.fit_outline(problem, found.flat, readings=readings, reaches=start.reaches)
        )

    def _by_shading(self, start: Start, found: Candidates) -> Candidates:
        if self._turning:  # the outline of a round object says nothing of its turn, so try all
            found, samples, steps = found.best_of_each(len(_TURNS)), _FEW_PAIRS, 4
        else:
            count = max(2, start.readings.max())  # one more if a side may be hidden in shadow
            found, samples, steps = found.distinct(count, _VIEWS[:, 0]), 2 * _FEW_PAIRS, 2
        problem = self._problem(start, found, 2 * _FEW_POINTS)
        # An object put down by hand may be a few degrees off. If not, the last stage undoes this.
        problem = replace(problem, freedom=np.maximum(problem.freedom, refine.NEARLY_FACING))
        pairs = self._pairs_of(found, samples)
        return found.refitted(*refine.fit_shading(problem, found.flat, pairs, steps=steps))

    def _finish_facing(self, start: Start, found: Candidates) -> list[Pose]:
        found = found.best_of_each(1)
        problem, pairs = self._problem(start, found, None), self._pairs_of(found, _MANY_PAIRS)
        poses, costs = refine.fit_shading(problem, found.flat, pairs, steps=6)
        return [
            Pose(
                picture_camera(pose, self._shapes[index].surface, start.evidence), cost=float(cost)
            )
            for index, pose, cost in zip(found.shapes, poses, costs, strict=True)
        ]

    def _finish_turning(self, start: Start, found: Candidates) -> list[Pose]:
        """Render each shape at its finalists' angles and refine; then once more for the winner."""
        found = found.distinct(_FINALISTS, _VIEWS[:, 0])
        results = []
        for index, views, poses in zip(found.shapes, found.views, found.poses, strict=True):
            poses, angles = absorb_turn(poses, _VIEWS[views])
            for samples in (_MANY_PAIRS, 2 * _MANY_PAIRS):
                outlines, pairs = _samples(_render(self._shapes[index], angles), samples)
                problem = refine.Problem(
                    start.evidence, start.clicks, np.zeros(0), outlines, refine.TURNING
                )
                poses, costs = refine.fit_shading(problem, poses, pairs, steps=6)
                best = [costs.argmin()]
                poses, angles = absorb_turn(poses[best], angles[best])
            camera = picture_camera(poses[0], self._shapes[index].surface, start.evidence)
            turn, tilt = angles[0].tolist()
            results.append(Pose(camera, turn, tilt, float(costs.min())))
        return results


def _render(shape: Shape, angles: Array) -> list[Surface]:
    assert shape.mesh is not None, "a turntable's shapes keep their meshes"
    grid = shape.surface.mask.shape
    return [render_mesh(shape.mesh, grid, turn=turn, tilt=tilt) for turn, tilt in angles]


def _samples(surfaces: Sequence[Surface], pairs: int) -> tuple[Array, Array]:
    return (
        np.array([outline_points(surface) for surface in surfaces]),
        np.array([shading_pairs(surface, pairs) for surface in surfaces]),
    )


def _rings(surfaces: Sequence[Surface]) -> dict[str, Array]:
    spectra, frames = zip(*map(surface_rings, surfaces), strict=True)
    return {"spectra": np.array(spectra), "frames": np.array(frames)}
