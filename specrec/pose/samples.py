"""What fitting keeps of one view of an object: points on its edges, and pairs on its surface.

Everything is in the object's own axes, in units of its radius, so it serves for nearby poses too.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from specrec.compiled import kernel
from specrec.geometry.render import FLIP, Raster, render_posed
from specrec.pose.edges import (
    NORMAL_X,
    NORMAL_Y,
    OFFSET,
    SLOPE,
    direction_field,
    filled,
    find_edges,
)
from specrec.scene import Array, Camera, Mesh

POSITION, TANGENT, LENGTH = 0, 3, 6  # columns of an edge point
NORMAL, ALBEDO = 3, 6  # of a point on the surface

_SQUARE = np.ones((3, 3), np.uint8)
_GOLDEN = (np.sqrt(5) - 1) / 2
_PAIR_SPAN = 0.07  # of the root of the object's area
# Contrasts, per unit of each, at which an edge in the model is likely to show in a photo.
_NORMAL_CONTRAST, _PAINT_CONTRAST, _STEP_CONTRAST = 0.7, 1.5, 5.0
_FAINTEST, _CLEAR = 0.07, 0.25  # slopes of that contrast


@dataclass(frozen=True)
class Samples:
    """One view's samples, or those of many along a first axis. Any prefix is evenly spread."""

    outline: Array  # (points, 7): position, tangent, and the length that the point stands for
    creases: Array  # (points, 7): creases, holes, steps and paint; a faint one's length counts less
    pairs: Array  # (2, 9, pairs): position, normal and the root of the albedo at both ends


class Sight:
    """A rendering of an object of unit radius, through a camera with square pixels.

    Glass also shows the edges of the surface `behind`, and its shading says nothing.
    """

    def __init__(
        self,
        raster: Raster,
        behind: Raster | None,
        rotation: Array,
        translation: Array,
        camera: Camera,
    ) -> None:
        self.raster, self.camera, self._view = (
            raster,
            camera,
            (rotation, translation, np.array(camera)),
        )
        self.solid = filled(raster.coverage > 0.5)
        self._inside = cv2.erode(self.solid, _SQUARE, borderValue=0)
        self._pixel = translation[2] / camera.fx  # in radii
        self._sides = [raster] if behind is None else [raster, behind]
        self.contrasts = [_contrasts(side, self._pixel) for side in self._sides]

    @staticmethod
    def of(
        mesh: Mesh,
        rotation: Array,
        translation: Array,
        camera: Camera,
        shape: tuple[int, int],
        *,
        glass: bool,
    ) -> Sight:
        view = rotation, translation, camera
        behind = render_posed(mesh, *view, shape, last=True) if glass else None
        return Sight(render_posed(mesh, *view, shape), behind, *view)

    @cached_property
    def _creases(self) -> list[tuple[Array, Array]]:
        """Each side's edges, and their strength inside the outline. No edge is counted twice."""
        free, found = cv2.erode(self._inside, _SQUARE).astype(np.float32), []
        for contrasts in self.contrasts:
            edges = find_edges(contrasts)
            strength = free * np.clip((edges[..., SLOPE] - _FAINTEST) / (_CLEAR - _FAINTEST), 0, 1)
            found.append((edges, strength))
            free = free * (1 - cv2.dilate(strength, _SQUARE))
        return found

    def crease_field(self) -> Array:
        return np.sum([direction_field(*side) for side in self._creases], axis=0)

    def channels(self) -> Array:
        """Images of which a photo is locally a linear mixture, (h, w, c). The first is coverage."""
        if len(self._sides) == 1:
            return self.contrasts[0]
        # Glass darkens or shines where it bends light most: at grazing angles and at its edges.
        front, back = (side.coverage * (1 - side.normals[..., 2]) ** 3 for side in self._sides)
        lines = [cv2.GaussianBlur(strength, (0, 0), 0.7) for _, strength in self._creases]
        upwards = [contrasts[..., 2] for contrasts in self.contrasts]
        coverage = self.contrasts[0][..., 0]
        return cv2.merge([coverage, 2 * coverage * (1 - coverage) + front, back, *lines, *upwards])

    def samples(self, points: int, pairs: int) -> Samples:
        cover = cv2.GaussianBlur(np.maximum(self.raster.coverage, self._inside), (0, 0), 0.6)
        outline = find_edges(cover[..., None])
        on_outline = (outline[..., SLOPE] > 0.15).astype(np.float32)
        return Samples(
            self._edge_points([(outline, on_outline)], points),
            self._edge_points(self._creases, points),
            self._pairs(pairs).transpose(1, 2, 0),
        )

    def _edge_points(self, sides: list[tuple[Array, Array]], count: int) -> Array:
        """Points drawn in proportion to the edges' strength."""
        points = np.zeros((count, 7), np.float32)
        strength = np.array([each * (np.abs(edges[..., OFFSET]) <= 0.5) for edges, each in sides])
        pixels = np.flatnonzero(strength > 0)
        if len(pixels):
            totals = np.cumsum(strength.ravel()[pixels])
            chosen = pixels[np.searchsorted(totals, _spread(count) * totals[-1])]
            for side, ((edges, _), raster) in enumerate(zip(sides, self._sides, strict=False)):
                own = np.where(chosen // self.solid.size == side, chosen % self.solid.size, -1)
                maps = raster.coverage, raster.normals, raster.height
                _lift_edges(own, edges, *maps, 1 - 2 * side, *self._view, points)
            points[:, LENGTH] = totals[-1] * self._pixel
        return points

    def _pairs(self, count: int) -> Array:
        pairs = np.zeros((count, 2, 9), np.float32)
        if not count or len(self._sides) > 1:
            return pairs
        raster = self.raster
        whole = cv2.erode((raster.coverage > 0.9).astype(np.uint8), _SQUARE)
        flat, width = whole.ravel() > 0, whole.shape[1]
        span = max(1, round(_PAIR_SPAN * np.sqrt(self.solid.sum())))
        steps = (span, span * width)
        starts = [np.flatnonzero(flat[:-step] & flat[step:]) for step in steps]
        if total := sum(map(len, starts)):
            ends = np.concatenate(
                [np.add.outer(at, [0, step]) for at, step in zip(starts, steps, strict=True)]
            )
            pixels = ends[(_spread(count) * total).astype(np.intp)]
            rotation, translation, (focal, _, cx, cy) = self._view
            rows, columns = np.divmod(pixels, width)
            rays = np.stack([columns - cx, rows - cy, np.full(rows.shape, focal)], axis=-1)
            near = translation[2] / (focal + raster.height.ravel()[pixels])
            pairs[..., :NORMAL] = (rays * near[..., None] - translation) @ rotation
            normals = cv2.GaussianBlur(raster.normals, (0, 0), 0.8).reshape(-1, 3)[pixels]
            pairs[..., NORMAL:ALBEDO] = (normals * FLIP) @ rotation
            if raster.albedo is not None:
                albedo = cv2.GaussianBlur(raster.albedo, (0, 0), 0.8).reshape(-1, 3)[pixels]
                pairs[..., ALBEDO:] = np.sqrt(albedo)
        return pairs


def _contrasts(raster: Raster, pixel: float) -> Array:
    """Channels whose steps are likely to be edges in a photo, under any light."""
    channels = [
        raster.coverage,
        *(_NORMAL_CONTRAST * raster.coverage * each for each in cv2.split(raster.normals)),
        _step_heights(raster, pixel),
    ]
    if raster.albedo is not None:
        channels += [
            _PAINT_CONTRAST * np.sqrt(each) * raster.coverage for each in cv2.split(raster.albedo)
        ]
    return cv2.GaussianBlur(cv2.merge(channels), (0, 0), 0.5)


def _step_heights(raster: Raster, pixel: float) -> Array:
    """Height less its local mean, which only a step disturbs, levelling off for high steps."""
    height = raster.height * raster.coverage
    mean = cv2.blur(height, (5, 5)) / (cv2.blur(raster.coverage, (5, 5)) + 1e-6)
    return (
        np.clip((raster.height - mean) * np.float32(_STEP_CONTRAST * pixel), -0.2, 0.2)
        * raster.coverage
    )


def _spread(count: int) -> Array:
    """Numbers from 0 to 1, of which every prefix is evenly spread."""
    return (0.5 + np.arange(count) * _GOLDEN) % 1


@kernel
def _lift_edges(
    pixels: Array,
    edges: Array,
    coverage: Array,
    normals: Array,
    height: Array,
    way: int,
    rotation: Array,
    translation: Array,
    camera: Array,
    points: Array,
) -> None:
    """Take edge pixels back to the object, at the depth of the edge's nearer side.

    With a `way` of -1 it is the farther side. Negative pixels are passed over.
    """
    for i in range(len(pixels)):
        if pixels[i] < 0:
            continue
        r, c = divmod(pixels[i], coverage.shape[1])
        nx, ny, offset = edges[r, c, NORMAL_X], edges[r, c, NORMAL_Y], edges[r, c, OFFSET]
        x, y = c + offset * nx, r + offset * ny
        top = -np.inf
        for step in (-1.0, 1.0):
            row, column = int(y + step * ny + 0.5), int(x + step * nx + 0.5)
            if coverage[row, column] > 0:
                # The surface goes on sloping, or curving away, between that pixel and the edge.
                lean = normals[row, column, 0] * (x - column) - normals[row, column, 1] * (y - row)
                drop = 1.3 * lean / max(normals[row, column, 2], 0.2)
                top = max(top, way * (height[row, column] - drop))
        near = translation[2] / (camera[0] + (way * top if top > -np.inf else height[r, c]))
        px, py = (x - camera[2]) * near - translation[0], (y - camera[3]) * near - translation[1]
        pz = camera[0] * near - translation[2]
        for k in range(3):
            points[i, POSITION + k] = (
                px * rotation[0, k] + py * rotation[1, k] + pz * rotation[2, k]
            )
            points[i, TANGENT + k] = nx * rotation[1, k] - ny * rotation[0, k]
