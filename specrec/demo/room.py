"""The room round a hand-held photo: its light, its table and the camera that someone holds."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from specrec.demo.studio import develop
from specrec.evaluation.pose_errors import pose_matrix, project
from specrec.scene import Array

Tabletop = Literal["plain", "checked", "wood", "speckled"]

_PANORAMA = (128, 256)
_TILE = 512


@dataclass(frozen=True)
class Camera:
    """A pinhole with OpenCV's axes, whose principal point is the middle of the photo."""

    width: int
    height: int
    focal: float  # pixels
    pose: Array  # 4 x 4, from the room to the camera

    @property
    def centre(self) -> Array:
        return (np.array([self.width, self.height]) - 1) / 2

    def project(self, points: Array) -> Array:
        cx, cy = self.centre
        return project(self.pose, points, (self.focal, self.focal, cx, cy))


@dataclass(frozen=True)
class Room:
    """The table's top is the plane y = 0."""

    panorama: Array  # (h, 2 h, 3) linear radiance
    turn: float  # of the panorama, in degrees
    tile: Array  # (n, n, 3) albedo, mirrored over the table
    tile_size: float
    table_turn: float
    table_reach: float  # from the object to the table's edges


def hold_camera(
    rng: np.random.Generator,
    points: Array,
    width: int,
    height: int,
    elevations: tuple[float, float],
) -> Camera:
    """A camera that has all of `points` in its frame, at 35% to 80% of the frame's height."""
    focal, fill = rng.uniform(0.9, 2.2) * width, rng.uniform(0.35, 0.8) * min(width, height)
    angles = rng.uniform(0, 360), 180 + rng.uniform(*elevations), rng.normal(0, 6)
    facing = Rotation.from_euler("yxz", angles, degrees=True)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2

    def camera(distance: float, aim: Array) -> Camera:
        swing = Rotation.from_euler("yx", np.arctan(aim / focal) * (1, -1))
        position = swing.apply((0, 0, distance) - facing.apply(middle))
        return Camera(width, height, focal, pose_matrix((swing * facing).as_matrix(), position))

    distance = 10.0
    for _ in range(5):
        distance *= np.ptp(camera(distance, np.zeros(2)).project(points), axis=0).max() / fill
    frame = np.array([width, height])
    pixels = camera(distance, np.zeros(2)).project(points)
    return camera(distance, 0.7 * rng.uniform(-pixels.min(axis=0), frame - pixels.max(axis=0)))


def furnish(
    rng: np.random.Generator, tabletop: Tabletop, panorama: Array | None, *, horizon: bool
) -> Room:
    return Room(
        _paint_panorama(rng) if panorama is None else panorama,
        rng.uniform(0, 360),
        _paint_tile(rng, tabletop),
        rng.uniform(5, 10),
        rng.uniform(0, 360),
        rng.uniform(2.2, 4) if horizon else 80.0,
    )


def phone_picture(rng: np.random.Generator, radiance: Array) -> Array:
    """sRGB bytes after automatic exposure, an imperfect white balance and a tone curve."""
    cast = radiance.mean(axis=(0, 1))
    balanced = radiance * (cast.mean() / cast) ** 0.3 * rng.uniform(0.95, 1.05, 3)
    exposed = balanced * rng.uniform(0.14, 0.3) / balanced.mean()
    contrast, shoulder = rng.uniform(1, 1.25), rng.uniform(1.5, 4)
    curved = 0.2 * (exposed.clip(0) / 0.2) ** contrast
    toned = 1.03 * curved / (1 + curved**shoulder) ** (1 / shoulder)
    return develop(rng, toned, full_well=rng.uniform(3000, 15_000))


def _noise(rng: np.random.Generator, cells: tuple[int, int], shape: tuple[int, int]) -> Array:
    """Smooth values from 0 to 1, (rows, columns, 1)."""
    coarse = rng.random(cells, np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]


def _paint_panorama(rng: np.random.Generator) -> Array:
    """Walls with furniture, one or two windows with bars, and up to three lamps."""
    rows, columns = _PANORAMA
    image = (
        rng.uniform(0.3, 0.6) * rng.uniform(0.85, 1.15, 3) * (0.5 + _noise(rng, (5, 9), _PANORAMA))
    )
    image[rows * 5 // 8 :] *= 0.4
    for _ in range(14):
        top, left, tall, wide = rng.integers((45, 0, 8, 5), (75, columns, 35, 30))
        image[top : top + tall, left : left + wide] = rng.uniform(0.03, 0.6) * rng.uniform(
            0.6, 1.4, 3
        )
    for _ in range(rng.integers(1, 3)):
        top, tall, wide = rng.integers((26, 16, 12), (42, 26, 34))
        window = np.ones((tall, wide, 1)) * rng.uniform(8, 40) * (0.9, 1, 1.15)
        window[tall // 2], window[:, wide // 2] = 0.3, 0.3
        image[top : top + tall, :wide] = window
        image = np.roll(image, rng.integers(columns), axis=1)
    for _ in range(rng.integers(4)):
        row, column, radius = rng.integers((10, 8, 2), (42, columns - 8, 5)).tolist()
        glow = rng.uniform(150, 600) / radius**2 * np.array([1.15, 1, rng.uniform(0.6, 1)])
        cv2.circle(image, (column, row), radius, glow.tolist(), cv2.FILLED)
    return image


def _paint_tile(rng: np.random.Generator, tabletop: Tabletop) -> Array:
    shape = (_TILE, _TILE)
    colour = rng.uniform(0.12, 0.55) * rng.uniform(0.75, 1.25, 3)
    if tabletop == "plain":
        return colour * np.ones((2, 2, 1))
    if tabletop == "checked":
        stripes = np.arange(_TILE) * 2 * rng.integers(3, 9) // _TILE % 2
        dyed = (stripes[:, None] + stripes)[..., None] / 2
        return (1 - dyed) * rng.uniform(0.45, 0.7) + dyed * colour * rng.uniform(0.2, 1, 3)
    if tabletop == "wood":
        rings = np.sin(np.linspace(0, 150, _TILE)[:, None, None] + 14 * _noise(rng, (7, 3), shape))
        grain = 0.7 + 0.14 * rings + 0.4 * _noise(rng, (200, 8), shape)
        return rng.uniform(0.5, 1.4) * np.array([0.42, 0.24, 0.11]) * grain
    specks = _noise(rng, (150, 150), shape) + 0.4 * _noise(rng, (20, 20), shape)
    return colour * (0.4 + 0.7 * specks)
