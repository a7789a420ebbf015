"""The one source of poses off a rig: clicked, or searched for over each object's views."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from specrec.geometry.placement import grid_points
from specrec.geometry.render import FLIP
from specrec.pose.atlas import Atlas, build_atlas, front_atlas
from specrec.pose.cues import Cues, gather_cues
from specrec.pose.finder import Finder
from specrec.pose.fits import Fits
from specrec.pose.judge import Judge
from specrec.pose.projection import fit_similarity, pose_of, similarity
from specrec.pose.scenes import explain_scene
from specrec.pose.settings import AlignmentSettings
from specrec.pose.stock import Stock
from specrec.scene import ANY_SIDE, Array, Camera, Picture, Pose, Region, Registration, Shape

# Lenses, as multiples of the picture's long side, and the relative errors of their inverses.
_USUAL_LENS = 1.2, 0.4
_LONG_LENS = 20.0, 4.0  # a square-on photo is taken to have little perspective
_FEWEST_PIXELS = 40
_LEAST_OUTLINE = 0.08  # on edges; about what a shape finds on a bare backdrop


def enrol_shape(shape: Shape, registration: Registration) -> Atlas:
    """The views of a shape that a registration may show."""
    if shape.mesh is None:
        return front_atlas(shape.surface)
    is_glass = shape.surface.back_normals is not None
    return build_atlas(shape.mesh, glass=is_glass, turntable=registration == "turntable")


class Aligner:
    """Finds poses from scans alone, so that all methods and protocols share them.

    `atlases` holds `enrol_shape` of each shape, and is made here if it is None.
    """

    def __init__(
        self,
        shapes: Mapping[str, Shape],
        atlases: Mapping[str, Atlas] | None,
        registration: Registration,
        settings: AlignmentSettings,
    ) -> None:
        self._names, self._refine, self._is_free = (
            list(shapes),
            settings.refine,
            registration in ANY_SIDE,
        )
        self._shortlist = settings.shortlist
        self._shape = lru_cache(maxsize=256)(lambda item: shapes[self._names[item]])
        self._atlases = [
            enrol_shape(self._shape(item), registration) if atlases is None else atlases[name]
            for item, name in enumerate(self._names)
        ]
        self._landmarks: Array | None = None
        stock, judge = Stock(self._atlases, self._shape), Judge(settings.cues)
        self._finder = Finder(stock, is_free=self._is_free, shortlist=self._shortlist, judge=judge)

    def align(
        self, picture: Picture, regions: Sequence[Region], among: Collection[str] | None = None
    ) -> dict[str, Pose]:
        """The shortlisted objects' poses, best first. Empty if the picture cannot be aligned.

        Only objects `among` these are tried, if they are given. Landmarks stand in for regions.
        """
        allowed = self._allowed(among)
        if len(picture.landmarks) and not self._is_free:
            return self._from_clicks(picture, np.flatnonzero(allowed).tolist())
        found = [(cues, each.merit) for each in regions if (cues := self._examine(picture, each))]
        while found and allowed.any():
            cues, fits = self._finder.find(found, allowed)
            if fits.features[:, 0].max() > _LEAST_OUTLINE:
                return self._poses(picture, cues, fits)
            found = [each for each in found if each[0] is not cues]  # another may follow real edges
        return {}

    def align_all(
        self, picture: Picture, regions: Sequence[Region], targets: Mapping[str, int] | None
    ) -> list[dict[str, Pose]]:
        """A shortlist for each object in a scene, surest first.

        `targets` says how many of which objects there are, if that is known.
        """
        wanted = (
            None if targets is None else np.array([targets.get(name, 0) for name in self._names])
        )
        examine, whole = partial(self._examine, picture), partial(self._whole, picture)
        found = explain_scene(self._finder, regions, examine, whole, wanted, picture.radiance)
        return [self._poses(picture, cues, fits) for cues, fits in found]

    def _allowed(self, among: Collection[str] | None) -> Array:
        return np.array([among is None or name in among for name in self._names])

    def _examine(self, picture: Picture, region: Region) -> Cues | None:
        if (region.weight > 0.5).sum() < _FEWEST_PIXELS:
            return None
        cues = self._cues(picture, region.spread(picture.clipped.shape))
        return cues if cues.mask.sum() >= _FEWEST_PIXELS else None  # scattered specks may vanish

    def _cues(self, picture: Picture, weight: Array) -> Cues:
        return gather_cues(picture.radiance, weight, *self._lens(picture), picture.landmarks)

    def _whole(self, picture: Picture) -> Cues:
        """Nothing fixes the lens for a scene as a whole, so it is taken as it is."""
        everything, (camera, _) = np.ones(picture.clipped.shape, np.float32), self._lens(picture)
        return gather_cues(picture.radiance, everything, camera, 0.0, picture.landmarks, zoom=1.0)

    def _lens(self, picture: Picture) -> tuple[Camera, float]:
        """The picture's camera, with a usual focal length if that is unknown, and its error."""
        fx, fy, cx, cy, error = picture.lens.tolist()
        height, width = picture.clipped.shape
        if math.isnan(cx):  # stored before pictures had cameras
            fx = fy = max(height, width)
            cx, cy = (width - 1) / 2, (height - 1) / 2
        length = 1.0
        if math.isnan(error):
            length, error = _USUAL_LENS if self._is_free else _LONG_LENS
        return Camera(fx * length, fy * length, cx, cy), error

    def _from_clicks(self, picture: Picture, items: list[int]) -> dict[str, Pose]:
        """The least-squares similarity of each object's landmarks, refined if they are opaque."""
        if self._landmarks is None:
            self._landmarks = np.array(
                [self._shape(item).landmarks for item in range(len(self._names))], float
            )
        factors, shifts, errors = fit_similarity(
            self._landmarks[items] @ [1, 1j, 0], picture.landmarks @ [1, 1j]
        )
        clicked = {
            self._names[item]: Pose(similarity(factor, shift), cost=float(error))
            for item, factor, shift, error in zip(items, factors, shifts, errors, strict=True)
        }
        closest = int(errors.argmin())
        surface = self._shape(items[closest]).surface
        if not self._refine or surface.back_normals is not None:
            return clicked
        placement = similarity(factors[closest], shifts[closest])[:2, [0, 1, 3]]
        weight = cv2.warpAffine(
            surface.mask.astype(np.float32), placement, picture.clipped.shape[::-1]
        )
        if (weight > 0.5).sum() < _FEWEST_PIXELS:
            return clicked

        cues, (camera, _) = self._cues(picture, weight), self._lens(picture)
        radius, (height, width) = self._atlases[0].radius, surface.mask.shape
        centres = (
            factors * complex(width - 1, height - 1) / 2 + shifts - complex(camera.cx, camera.cy)
        )
        rays = np.column_stack([centres.real, centres.imag, np.full(len(items), camera.fx)])
        rolls = Rotation.from_rotvec(np.angle(factors)[:, None] * [0, 0, 1]).as_matrix()
        starts = Fits.starting(
            np.array(items), rolls * FLIP, rays / (radius * abs(factors))[:, None], cues.camera.fx
        )
        landmarks = grid_points(self._landmarks, surface.mask.shape) / radius
        return self._poses(picture, cues, self._finder.polish(cues, starts, landmarks))

    def _poses(self, picture: Picture, cues: Cues, fits: Fits) -> dict[str, Pose]:
        camera, poses = self._lens(picture)[0], {}
        for row, item in enumerate(fits.objects.tolist()):
            atlas, longer = self._atlases[item], fits.poses[row, 12] / cues.camera.fx
            motion = np.column_stack([fits.rotations[row], fits.translations[row] * atlas.radius])
            lens = camera._replace(fx=camera.fx * longer, fy=camera.fy * longer)
            pose = pose_of(motion, lens, self._shape(item).surface.mask.shape, front=atlas.is_fixed)
            cost = -float(fits.evidence[row])
            fit = np.append(-cost, fits.features[row]) if self._is_free else np.zeros(0)
            poses[self._names[item]] = replace(pose, cost=cost, fit=fit)
        return poses
