"""Shortlist and align shapes for a picture, from coarse to fine.

Each stage drops shapes, and keeps the same number of candidate poses for every shape that stays.
So a pair's pose never depends on which other shapes are present.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specrec.geometry.pose.backdrop import find_region
from specrec.geometry.pose.camera import fit_similarity, scale_and_roll
from specrec.geometry.pose.coarse import CoarseSearch, surface_rings
from specrec.geometry.pose.evidence import gather_evidence
from specrec.geometry.pose.refine import Problem, fit_outline, fit_shading, start_poses
from specrec.geometry.pose.settings import AlignmentSettings
from specrec.geometry.pose.views import grid_frame, outline_points, shading_pairs
from specrec.geometry.render import render_mesh, rotation
from specrec.scene import Array, Picture, Pose, Registration, Shape, Surface

_TURNS, _TILTS = np.arange(0.0, 360, 15), np.array([0.0, 14.0])
_VIEWS = np.stack(np.meshgrid(_TURNS, _TILTS, indexing="ij"), -1).reshape(-1, 2)
_COARSE_GROUP = 4  # consecutive views that share one coarse search
_FEW_PAIRS, _MANY_PAIRS, _FEW_POINTS = 512, 2048, 64
_LEAST_SUPPORT = 0.2
_FIXED_FREEDOM = np.array([0.02, 0.02, 0.05, 0.3])
_TURNING_FREEDOM = np.array([0.2, 0.1, 0.05, 0.3])
TRACE = {}


@dataclass(frozen=True)
class _Effort:
    """How many candidates each shape brings to a stage."""

    rolls: int  # per view, to the outline fit
    shaded: int  # to the quick shading fit
    finalists: int


_FIXED_EFFORT, _TURNING_EFFORT = _Effort(4, 2, 1), _Effort(2, 20, 3)


def prepare_shape(shape: Shape, registration: Registration) -> dict[str, Array]:
    """What is worth storing for `Aligner`: on a turntable, the shape from all round."""
    if registration != "turntable" or shape.mesh is None:
        return {}
    grid = shape.surface.mask.shape
    surfaces = [render_mesh(shape.mesh, grid, turn=turn, tilt=tilt) for turn, tilt in _VIEWS]
    coarse = [
        render_mesh(shape.mesh, grid, turn=turn, tilt=tilt)
        for turn, tilt in _VIEWS.reshape(-1, _COARSE_GROUP, 2).mean(1)
    ]
    described = _describe(surfaces, _FEW_PAIRS, coarse)
    return described | {"pairs": described["pairs"].astype(np.float16)}


def _describe(
    surfaces: Sequence[Surface], pairs: int, coarse: Sequence[Surface] = ()
) -> dict[str, Array]:
    rings = [surface_rings(surface) for surface in coarse]
    return {
        "outlines": np.array([outline_points(surface) for surface in surfaces]),
        "pairs": np.array([shading_pairs(surface, pairs) for surface in surfaces]),
        "spectra": np.array([spectra for spectra, _ in rings]),
        "frames": np.array([frame for _, frame in rings]),
    }


class Aligner:
    """Finds poses from shape alone, so that all methods and protocols share them."""

    def __init__(
        self,
        shapes: Sequence[Shape],
        registration: Registration,
        settings: AlignmentSettings,
        *,
        opaque: bool,
        prepared: Sequence[dict[str, Array]] | None = None,
    ) -> None:
        self._shapes, self._settings = shapes, settings
        self._clicked, self._turning = registration == "landmarks", registration == "turntable"
        self._as_clicked = self._clicked and not (opaque and settings.refine)
        if self._as_clicked:
            return
        if self._turning:
            self._views = list(prepared or (prepare_shape(s, registration) for s in shapes))
        else:
            self._views = [
                _describe([s.surface], _MANY_PAIRS, [] if self._clicked else [s.surface])
                for s in shapes
            ]
        self._outlines = np.array([views["outlines"] for views in self._views])
        self._landmarks = np.array([self._centred_landmarks(shape) for shape in shapes])
        if not self._clicked:
            self._spectra = np.concatenate([views["spectra"] for views in self._views])
            self._frames = np.concatenate([views["frames"] for views in self._views])

    def align(self, picture: Picture) -> dict[int, Pose]:
        """The shortlisted shapes' poses by index; empty if the picture cannot be aligned."""
        if self._as_clicked:
            fits = (fit_similarity(s.landmarks[:, :2], picture.landmarks) for s in self._shapes)
            return {index: Pose(camera, cost=error) for index, (camera, error) in enumerate(fits)}
        effort = _TURNING_EFFORT if self._turning else _FIXED_EFFORT
        wanted = self._settings.shortlist
        started = (
            self._from_clicks(picture)
            if self._clicked
            else self._from_search(picture, effort.rolls)
        )
        if started is None:
            return {}
        problem, chosen, views, poses = started
        TRACE["coarse"] = chosen, views, poses, problem

        outlines = self._outlines[chosen[:, None], views, :, :_FEW_POINTS]
        reaches = (4.0, 3.0, 2.0) if self._clicked else (7.0, 5.0, 4.0, 3.0, 2.0)
        poses, costs = fit_outline(
            problem, _flat(poses), _flat(outlines), self._marks(chosen, views), reaches
        )
        TRACE["outline"] = chosen, views, poses, costs
        chosen, views, poses = _leaders(chosen, views, poses, costs, 4 * wanted, effort.shaded)

        outlines = self._outlines[chosen[:, None], views, :, : 2 * _FEW_POINTS]
        pairs = np.array(
            [
                self._views[i]["pairs"][v, ..., :_FEW_PAIRS]
                for i, v in zip(chosen, views, strict=True)
            ]
        )
        poses, costs, _ = fit_shading(
            problem, _flat(poses), _flat(outlines), _flat(pairs), self._marks(chosen, views), 2
        )
        TRACE["shade"] = chosen, views, poses, costs
        chosen, views, poses = _leaders(chosen, views, poses, costs, wanted, effort.finalists)

        found = {
            int(i): self._finish(problem, i, v, p)
            for i, v, p in zip(chosen, views, poses, strict=True)
        }
        return {index: pose for index, pose in found.items() if pose is not None}

    def _marks(self, chosen, views):
        return np.repeat(self._landmarks[chosen], views.shape[1], 0)

    def _centred_landmarks(self, shape: Shape) -> Array:
        centre, half = grid_frame(shape.surface)
        marks = shape.landmarks if self._clicked else np.zeros((0, 3))
        return (marks - [centre.real, centre.imag, 0]) / half

    def _from_clicks(self, picture: Picture) -> tuple[Problem, Array, Array, Array]:
        clicks = picture.landmarks @ [1, 1j]
        evidence = gather_evidence(picture, clicks.mean(), 0.75 * float(clicks.std()))
        clicks = clicks * evidence.zoom + evidence.origin
        target = np.stack([clicks.real, clicks.imag], 1)
        cameras = [fit_similarity(marks[:, :2], target)[0] for marks in self._landmarks]
        factor = np.array([[scale_and_roll(camera)] for camera in cameras])
        shift = np.array([[complex(*camera[:2, 3])] for camera in cameras])
        problem = Problem(evidence, _FIXED_FREEDOM, clicks)
        return (
            problem,
            np.arange(len(cameras)),
            np.zeros(factor.shape, int),
            start_poses(factor, shift),
        )

    def _from_search(
        self, picture: Picture, rolls: int
    ) -> tuple[Problem, Array, Array, Array] | None:
        region = find_region(picture)
        if region is None:
            return None
        evidence = gather_evidence(picture, region.centre, region.radius)
        search = CoarseSearch(region, evidence, picture.clipped.shape[1])
        likeness, factor, shift = search.match(self._spectra, self._frames, rolls)
        count, view_count = self._outlines.shape[:2]
        chosen = np.argsort(-likeness.reshape(count, -1).max(1), kind="stable")[
            : 6 * self._settings.shortlist
        ]
        poses = start_poses(factor, shift).reshape(count, -1, rolls, 8)[chosen]
        poses = np.repeat(poses, view_count // poses.shape[1], 1).reshape(len(chosen), -1, 8)
        views = np.tile(np.repeat(np.arange(view_count), rolls), (len(chosen), 1))
        freedom = _TURNING_FREEDOM if self._turning else _FIXED_FREEDOM
        return Problem(evidence, freedom, np.zeros(0, complex)), chosen, views, poses

    def _finish(self, problem: Problem, index: int, views: Array, poses: Array) -> Pose | None:
        shape, described = self._shapes[index], self._views[index]
        angles = _VIEWS[views]
        for _ in range(2 if self._turning else 1):
            if self._turning:
                angles, poses = _absorb(angles, poses)
                grid = shape.surface.mask.shape
                described = _describe(
                    [render_mesh(shape.mesh, grid, turn=a, tilt=b) for a, b in angles],
                    2 * _MANY_PAIRS,
                )
            marks = np.repeat(self._landmarks[index][None], len(poses), 0)
            poses, costs, support = fit_shading(
                problem, poses, described["outlines"], described["pairs"], marks, 4
            )
            best = [costs.argmin()]
            angles, poses = angles[best], poses[best]
        TRACE[index] = poses[0], support[best[0]]
        if support[best[0]] < _LEAST_SUPPORT and not self._clicked:
            return None
        if self._turning:
            angles, poses = _absorb(angles, poses)
        return Pose(
            _camera(poses[0], shape.surface, problem), *map(float, angles[0]), float(costs.min())
        )


def _flat(array: Array) -> Array:
    return array.reshape(-1, *array.shape[2:])


def _leaders(
    chosen: Array, views: Array, poses: Array, costs: Array, shapes: int, each: int
) -> tuple[Array, Array, Array]:
    costs, poses = costs.reshape(views.shape), poses.reshape(*views.shape, -1)
    rows = np.argsort(costs.min(1), kind="stable")[:shapes]
    best = rows[:, None], np.argsort(costs[rows], 1, kind="stable")[:, :each]
    return chosen[rows], views[best], poses[best]


def _absorb(angles: Array, poses: Array) -> tuple[Array, Array]:
    """Move each pose's small turn and tilt into its view's (turn, tilt), and its roll."""
    angles, poses = angles.copy(), poses.copy()
    for view, pose in zip(angles, poses, strict=True):
        whole = rotation(*np.degrees(np.arctan(pose[4:6]))) @ rotation(*view)
        view[:] = np.degrees([np.arctan2(-whole[2, 0], whole[2, 2]), np.arcsin(whole[2, 1])])
        view[0] %= 360
        roll = whole @ rotation(*view).T
        factor = complex(*pose[:2]) * complex(roll[0, 0], -roll[1, 0])
        pose[[0, 1, 4, 5]] = factor.real, factor.imag, 0, 0
    return angles, poses


def _camera(pose: Array, surface: Surface, problem: Problem) -> Array:
    p, q, tx, ty, a, b, k, _ = pose
    centre, half = grid_frame(surface)
    zoom, origin = problem.evidence.zoom, problem.evidence.origin
    to_view = np.diag([1, 1, 1, half]) / half
    to_view[:2, 3] = -centre.real / half, -centre.imag / half
    lens = np.array([[1, 0, a, 0], [0, 1, b, 0], [0, 0, -k, 1]])
    placed = np.array([[p, -q, tx - origin.real], [q, p, ty - origin.imag], [0, 0, zoom]]) / zoom
    return placed @ lens @ to_view
