"""A gallery as the search sees it: each object's stored samples, and fresh views at any pose."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import cv2
import numpy as np

from specrec.geometry.resting import resting_sides
from specrec.geometry.solids import surface_mesh
from specrec.pose.atlas import UNIT, Atlas, scaled
from specrec.pose.cues import Cues
from specrec.pose.fits import Fits
from specrec.pose.palette import palette_of
from specrec.pose.samples import Samples, Sight
from specrec.pose.table import Stance
from specrec.scene import Array, Mesh, Shape


class Stock:
    """Objects are known by their places. `shape` is called only for those that are rendered."""

    def __init__(self, atlases: Sequence[Atlas], shape: Callable[[int], Shape]) -> None:
        self.atlases, self._shape = atlases, shape
        self.is_fixed = np.array([atlas.is_fixed for atlas in atlases])
        self.is_glass = np.array([atlas.is_glass for atlas in atlases])
        self.palette = lru_cache(maxsize=2048)(lambda item: palette_of(atlases[item].paint()))
        self._mesh = lru_cache(maxsize=128)(self._unit_mesh)
        self.sides = lru_cache(maxsize=None)(self._sides)

    @cached_property
    def is_coloured(self) -> Array:
        return np.array([atlas.colours.any() for atlas in self.atlases])

    def radius(self, item: int) -> float:
        """In the units of the object's file."""
        to_scan = self._shape(item).to_scan
        unit = 1.0 if to_scan is None else np.cbrt(np.linalg.det(to_scan))
        return float(self.atlases[item].radius * unit)

    def stance(self, item: int, poses: Array, focal: float) -> Stance:
        """An object at (..., 13) poses, as if seen through a lens of this focal length."""
        positions = self.radius(item) * poses[..., 9:12]
        positions[..., 2] *= focal / poses[..., 12]
        rotations = poses[..., :9].reshape(*poses.shape[:-1], 3, 3)
        return Stance(rotations, positions, self.sides(item), self.radius(item))

    def stored(self, fits: Fits, points: int, pairs: int) -> Samples:
        """The samples of the stored views that are nearest to these poses."""
        rays = -fits.views
        outlines, creases = np.empty((2, len(fits), points, 7), np.float32)
        ends = np.empty((len(fits), 2, 9, pairs), np.float32)
        for item in np.unique(fits.objects):
            atlas, rows = self.atlases[item], np.flatnonzero(fits.objects == item)
            views = (rays[rows] @ atlas.rotations[:, 2].T).argmax(axis=1)
            outlines[rows] = atlas.outlines[views, :points]
            creases[rows] = atlas.creases[views, :points]
            views = (rays[rows] @ atlas.pair_directions.T).argmax(axis=1)
            ends[rows] = atlas.pairs[views, ..., :pairs]
        for array in (outlines, creases, ends):
            array *= np.float32(1 / UNIT)
        return Samples(outlines, creases, ends)

    def fresh(self, cues: Cues, fits: Fits, zoom: float, points: int, pairs: int) -> Samples:
        """Samples that are rendered at these very poses."""
        sights = (
            self.sight(cues, *fit, zoom)[0] for fit in zip(fits.objects, fits.poses, strict=True)
        )
        columns = zip(
            *(vars(sight.samples(points, pairs)).values() for sight in sights), strict=True
        )
        return Samples(*(np.array(column, order="C") for column in columns))

    def silhouette(self, cues: Cues, fits: Fits) -> Array:
        """The pixels of the cues that the first fit covers, as uint8 and without holes."""
        sight, (top, left) = self.sight(cues, fits.objects[0], fits.poses[0], 1.0)
        covered, (height, width) = np.zeros_like(cues.mask), sight.solid.shape
        covered[top : top + height, left : left + width] = sight.solid
        return covered

    def sight(
        self, cues: Cues, item: int, pose: Array, zoom: float, *, with_region: bool = False
    ) -> tuple[Sight, tuple[int, int]]:
        """A rendering round the object, and the (row, column) of its corner in the cues.

        Only `with_region` does it take in a part of the region that the object lacks.
        """
        atlas, rotation, translation = self.atlases[item], pose[:9].reshape(3, 3), pose[9:12]
        camera, size = cues.camera._replace(fx=pose[12], fy=pose[12]), cues.mask.shape[::-1]
        view = (translation @ rotation @ atlas.rotations[:, 2].T).argmax()
        points = atlas.outlines[view, :, :3] / UNIT @ rotation.T + translation
        pixels = camera.fx * points[:, :2] / points[:, 2:] + camera[2:]
        if with_region:
            corner, extent = np.reshape(cv2.boundingRect(cues.mask), (2, 2))
            pixels = np.vstack([pixels, corner, corner + extent])
        margin = 6 / zoom + 0.06 * np.ptp(pixels, axis=0).max()
        low = np.clip(pixels.min(axis=0) - margin, 0, np.subtract(size, 12)).astype(int)
        high = np.clip(pixels.max(axis=0) + margin, low + 12, size).astype(int)
        width, height = ((high - low) * zoom).astype(int).tolist()
        view = rotation, translation, camera.resized(low, (zoom, zoom)), (height, width)
        return Sight.of(self._mesh(item), *view, glass=bool(atlas.is_glass)), (low[1], low[0])

    def _unit_mesh(self, item: int) -> Mesh:
        shape = self._shape(item)
        mesh = shape.mesh or surface_mesh(shape.surface)
        return scaled(mesh, 1 / float(self.atlases[item].radius))

    def _sides(self, item: int) -> Array:
        """As `resting_sides` gives them, in radii. A map has no size, and so has none."""
        if self.is_fixed[item]:
            return np.zeros((0, 4))
        mesh = self._mesh(item)
        return resting_sides(mesh.vertices, mesh.faces)
