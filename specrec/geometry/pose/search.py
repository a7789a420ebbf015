"""Shortlist and align shapes for a picture, from coarse to fine.

Shapes compete only for a place in the next stage. Within a stage each is treated alike and on its
own, so a pair's pose never depends on which other shapes are present.
"""

from collections.abc import Sequence

import numpy as np

from specrec.geometry.pose.backdrop import find_regions
from specrec.geometry.pose.camera import fit_similarity, similarity
from specrec.geometry.pose.candidates import Candidates
from specrec.geometry.pose.coarse import CoarseSearch, surface_rings
from specrec.geometry.pose.evidence import gather_evidence
from specrec.geometry.pose.refine import Problem, fit_outline, fit_shading
from specrec.geometry.pose.settings import AlignmentSettings
from specrec.geometry.pose.terms import absorb_turn, picture_camera, plain_poses
from specrec.geometry.pose.views import centred_landmarks, outline_points, shading_pairs
from specrec.geometry.render import render_mesh
from specrec.scene import Array, Picture, Pose, Registration, Shape, Surface

_TURNS, _TILTS = np.arange(0.0, 360, 15), np.array([0.0, 14.0])
_VIEWS = np.stack(np.meshgrid(_TURNS, _TILTS, indexing="ij"), -1).reshape(-1, 2)
_COARSE_VIEWS = _VIEWS.reshape(-1, 4, 2).mean(1)  # four neighbours share one coarse search

_FEW_POINTS, _FEW_PAIRS, _MANY_PAIRS = 64, 512, 2048
# Outlines cannot tell look-alikes apart, so all shapes this close to the best one go on.
_COARSE_MARGIN, _OUTLINE_MARGIN = 0.03, 0.05
_LEAST_SUPPORT = 0.0
TRACE = {}
MS = 2
FS = 4
NF = 3
ND = 3
RE = (7.0, 5.0, 4.0, 3.0, 2.0)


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
            outlines, pairs = _samples([shape.surface for shape in shapes], _MANY_PAIRS)
            self._outlines, self._pairs = outlines[:, None], list(pairs[:, None])
            views = [] if self._clicked else [_rings([shape.surface for shape in shapes])]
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
            fits = (fit_similarity(s.landmarks @ [1, 1j, 0], clicks) for s in self._shapes)
            return {i: Pose(similarity(a, b), cost=float(e)) for i, (a, b, e) in enumerate(fits)}
        start = self._from_clicks(picture) if self._clicked else self._from_search(picture)
        if start is None:
            return {}
        problem, found, readings = start
        TRACE["problem"] = problem
        TRACE["coarse"] = found
        found = found.leading_shapes(4 * self._shortlist, margin=_COARSE_MARGIN)

        outlines, landmarks = self._outlines_of(found, _FEW_POINTS)
        reaches = (4.0, 3.0, 2.0) if self._clicked else RE
        poses = found.poses.reshape(len(outlines), -1)
        found = found.refitted(
            *fit_outline(
                problem, poses, outlines, landmarks, np.resize(readings, len(poses)), reaches
            )
        )
        TRACE["outline"] = found
        found = found.leading_shapes(2 * self._shortlist, margin=_OUTLINE_MARGIN)
        # The outline of a round object says nothing of its turn, so every turn goes on.
        found = (
            found.best_of_each(len(_TURNS)) if self._turning else found.distinct(ND, _VIEWS[:, 0])
        )

        outlines, landmarks = self._outlines_of(found, 2 * _FEW_POINTS)
        pairs = np.concatenate(
            [
                self._pairs[i][v, ..., :_FEW_PAIRS]
                for i, v in zip(found.shapes, found.views, strict=True)
            ]
        )
        poses = found.poses.reshape(len(outlines), -1)
        found = found.refitted(
            *fit_shading(problem, poses, outlines, pairs, landmarks, steps=MS, loose=True)[:2]
        )
        TRACE["shade"] = found
        found = found.leading_shapes(self._shortlist).distinct(
            NF if self._turning else 1, _VIEWS[:, 0]
        )
        return self._finish(problem, found)

    def _from_clicks(self, picture: Picture) -> tuple[Problem, Candidates]:
        clicks = picture.landmarks @ [1, 1j]
        radius = 0.75 * float(clicks.std())  # landmarks tend to lie near the outline
        evidence = gather_evidence(picture, clicks.mean(), radius, find_regions(picture))
        clicks = clicks * evidence.zoom + evidence.origin
        factor, shift, _ = fit_similarity(self._landmarks @ [1, 1j, 0], clicks)
        poses = plain_poses(factor, shift)[:, None]
        zeros = np.zeros((len(poses), 1), int)
        return (
            Problem(evidence, False, clicks),
            Candidates(np.arange(len(poses)), zeros, poses, zeros),
            np.zeros(1, int),
        )

    def _from_search(self, picture: Picture) -> tuple[Problem, Candidates] | None:
        regions = find_regions(picture)
        if not regions:
            return None
        evidence = gather_evidence(picture, regions[0].centre, regions[0].radius, regions)
        rolls = 2 if self._turning else 3
        matches = [
            CoarseSearch(region, evidence).match(self._spectra, self._frames, rolls)
            for region in regions
        ]
        likeness, factor, shift = map(np.hstack, zip(*matches, strict=True))
        readings = 1 + np.arange(len(regions)).repeat(rolls)
        rolls = len(readings)
        count, views = self._outlines.shape[:2]
        sharing = count * views // len(likeness)
        return (
            Problem(evidence, self._turning, np.zeros(0, complex)),
            Candidates(
                np.arange(count),
                np.tile(np.arange(views).repeat(rolls), (count, 1)),
                plain_poses(factor, shift).repeat(sharing, 0).reshape(count, views * rolls, -1),
                -likeness.repeat(sharing, 0).reshape(count, -1),
            ),
            readings,
        )

    def _outlines_of(self, found: Candidates, points: int) -> tuple[Array, Array]:
        """The outline and the landmarks for each candidate pose."""
        shapes = found.shapes.repeat(found.views.shape[1])
        return self._outlines[shapes, found.views.ravel(), :, :points], self._landmarks[shapes]

    def _finish(self, problem: Problem, found: Candidates) -> dict[int, Pose]:
        """Refine with all samples. A turntable's shapes are rendered at their latest angles."""
        shapes, poses, angles = found.shapes, found.poses, _VIEWS[found.views]
        rows = np.arange(len(shapes))[:, None]
        for _ in range(2 if self._turning else 1):
            if self._turning:
                poses, angles = absorb_turn(poses, angles)
                seen = [
                    s
                    for i, a in zip(shapes, angles, strict=True)
                    for s in _render(self._shapes[i], a)
                ]
                outlines, pairs = _samples(seen, 2 * _MANY_PAIRS)
            else:
                outlines, pairs = (
                    self._outlines[shapes, 0],
                    np.array([self._pairs[i][0] for i in shapes]),
                )
            landmarks = self._landmarks[shapes.repeat(poses.shape[1])]
            fit = fit_shading(
                problem,
                poses.reshape(len(outlines), -1),
                outlines,
                pairs,
                landmarks,
                steps=FS,
                loose=False,
            )
            poses, costs, support = (x.reshape(len(shapes), -1, *x.shape[1:]) for x in fit)
            best = rows, costs.argmin(1)[:, None]
            poses, angles, costs, support = (x[best] for x in (poses, angles, costs, support))
        TRACE[0] = poses[0, 0], support[0, 0]
        if self._turning:
            poses, angles = absorb_turn(poses, angles)
        return {
            int(i): Pose(
                picture_camera(poses[row, 0], self._shapes[i].surface, problem.evidence),
                *angles[row, 0].tolist(),
                cost=float(costs[row, 0]),
            )
            for row, i in enumerate(shapes)
            if self._clicked or support[row, 0] >= _LEAST_SUPPORT
        }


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
