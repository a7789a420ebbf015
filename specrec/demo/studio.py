"""The camera, the light and the backdrop of one photo.

The camera looks along -z. Lamps and the backdrop stay with the camera, and the object moves.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from specrec.scene import Array
from specrec.srgb import to_srgb

Backdrop = Literal["plain", "cloth", "busy"]

FIELD = 2.4  # what a rig's frame spans, in the units of a vessel


@dataclass(frozen=True)
class Viewpoint:
    """Angles are in degrees, with the senses of `specrec.scene.Pose`."""

    height: int
    width: int
    pixel_size: float  # at the depth of the object's centre
    shift: tuple[float, float] = (0.0, 0.0)  # of that centre, right and up, in pixels
    roll: float = 0.0  # anticlockwise in the photo
    turn: float = 0.0
    tilt: float = 0.0
    distance: float = np.inf  # from the camera to the object's centre

    @staticmethod
    def rig(size: int) -> Viewpoint:
        return Viewpoint(size, size, FIELD / size)

    def placement(self) -> Array:
        """The 4 x 4 rigid motion from the object's frame to the camera's axes."""
        angles = (self.turn, self.tilt, self.roll)
        motion = np.eye(4)
        motion[:3, :3] = Rotation.from_euler("yxz", angles, degrees=True).as_matrix()
        motion[:2, 3] = np.multiply(self.shift, self.pixel_size)
        return motion

    def place(self, points: Array) -> Array:
        motion = self.placement()
        return points @ motion[:3, :3].T + motion[:3, 3]

    def camera(self) -> Array:
        """The 3 x 4 matrix from the object's frame to homogeneous (column, row, 1)."""
        scale, column, row = 1 / self.pixel_size, (self.width - 1) / 2, (self.height - 1) / 2
        pixels = np.array([[scale, 0, column], [0, -scale, row], [0, 0, 1]])
        projection = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1 / self.distance, 1]])
        return pixels @ projection @ self.placement()

    def project(self, points: Array) -> Array:
        """Column and row of points (..., 3)."""
        camera = self.camera()
        projected = points @ camera[:, :3].T + camera[:, 3]
        return projected[..., :2] / projected[..., 2:]


@dataclass(frozen=True)
class Lighting:
    """Strengths are the radiance of a white matte surface that faces the light."""

    direction: Array  # (3,) towards the lamp
    strength: float = 0.8
    ambient: float = 0.04
    radius: float = 0.0  # of the lamp, in degrees; mirrors and clear glass reflect no point light
    panorama: Path | None = None  # lights the scene in place of the lamp and the ambient light
    panorama_turn: float = 0.0


def direction(slant: float, azimuth: float) -> Array:
    """The unit vector `slant` degrees from the view, `azimuth` degrees anticlockwise from x."""
    slant, azimuth = np.radians([slant, azimuth])
    sideways = np.sin(slant)
    return np.array([sideways * np.cos(azimuth), sideways * np.sin(azimuth), np.cos(slant)])


def paint_backdrop(rng: np.random.Generator, kind: Backdrop, height: int, width: int) -> Array:
    """A linear image (height, width, 3) of what stands behind the object."""

    def blotches(rows: int, columns: int) -> Array:
        coarse = rng.random((rows, columns, 3), np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)

    if kind == "plain":
        shade = np.linspace(0.8, 1.2, height, dtype=np.float32) * rng.uniform(0.025, 0.04)
        return np.tile(shade[:, None, None], (1, width, 3))
    if kind == "cloth":
        folds, weave = blotches(3, 12)[..., :1], blotches(height // 2, width // 2)[..., :1]
        dye = rng.uniform(0.04, 0.2) * rng.uniform(0.6, 1.4, 3).astype(np.float32)
        return dye * (0.5 + folds) * (0.9 + 0.2 * weave)
    image = 0.02 + 0.1 * (0.6 + 0.6 * blotches(5, 5)) * blotches(16, 16)[..., :1]
    for _ in range(14):  # books and boxes
        corner = rng.uniform(-0.1, 0.9, 2) * (width, height)
        box = np.append(corner, rng.uniform(0.04, 0.35, 2) * (width, height)).astype(int)
        colour = rng.uniform(0.02, 0.17) * rng.uniform(0.7, 1.3, 3) * np.array([1.15, 1, 0.85])
        cv2.rectangle(image, box.tolist(), colour.tolist(), cv2.FILLED)
    for _ in range(5):  # glints, which a threshold takes for highlights
        centre = (int(rng.integers(width)), int(rng.integers(height)))
        cv2.circle(image, centre, max(1, width // 90), (1.5, 1.4, 1.2), cv2.FILLED)
    return cv2.GaussianBlur(image, (0, 0), width / 160)


def develop(
    rng: np.random.Generator, radiance: Array, *, bits: int = 8, full_well: float = 20_000
) -> Array:
    """Add a sensor's noise, clip and quantise: to sRGB at 8 bits, linearly at 16."""
    # White is `full_well` electrons, read with 6 electrons of noise.
    deviation = np.sqrt(radiance.clip(0) / full_well + (6 / full_well) ** 2)
    signal = (radiance + deviation * rng.standard_normal(radiance.shape, np.float32)).clip(0, 1)
    return quantise(to_srgb(signal) if bits == 8 else signal, bits)


def quantise(values: Array, bits: int) -> Array:
    """Values from 0 to 1 as unsigned integers."""
    return np.rint(values.clip(0, 1) * (2**bits - 1)).astype(f"uint{bits}")
