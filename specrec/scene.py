"""The arrays that pass between reading, geometry and the methods.

Directions (normals, lights) have x right, y up and z towards the camera. Positions on an image are
(column, row) in pixels from the centre of the top-left pixel. Real arrays are float32.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Registration = Literal["rig", "landmarks", "auto", "turntable"]
Material = Literal["opaque", "glass"]


@dataclass(frozen=True)
class Surface:
    """A scan as the camera sees it, on the working grid."""

    normals: Array  # (H, W, 3), unit inside the mask and zero outside
    mask: Array  # (H, W) bool: the object covers most of the pixel
    height: Array  # (H, W), pixels towards the camera; zero outside and where a scan has no depth
    back_normals: Array | None = None  # (H, W, 3), glass only; turned towards the camera


@dataclass(frozen=True)
class Mesh:
    """Triangles in grid pixels: x right, y up, z towards the camera, origin at the grid centre."""

    vertices: Array  # (v, 3)
    faces: Array  # (f, 3) int32
    normals: Array  # (v, 3), unit and outward


@dataclass(frozen=True)
class Shape:
    """Everything that a scan contributes.

    On a rig all shapes share the photos' grid. Otherwise each stands upright on a square grid of
    its own, centred and scaled to fit, so that neither its units nor its origin matter.
    """

    surface: Surface  # seen from the front
    landmarks: Array  # (k, 3) column, row and height, in the order of their names; k may be 0
    mesh: Mesh | None = None  # turntable only; fits the grid at every turn about y


@dataclass(frozen=True)
class Picture:
    """One photo in its own frame, linear and perhaps reduced in size."""

    radiance: Array  # (h, w, 3); 1 is the white level of an integer file
    clipped: Array  # (h, w) bool: the scene was at least this bright
    mask: Array | None  # (h, w) bool: the object's pixels, where the user gave them
    light: Array  # (3,) rough direction towards the lamp; NaN if unknown
    landmarks: Array  # (k, 2) in this picture's pixels, in the order of their names; k may be 0


@dataclass(frozen=True)
class Pose:
    """Where a shape lies in a picture.

    The shape is turned and tilted first, which gives a surface on its grid. `camera` then maps
    that surface's (column, row, height, 1) to homogeneous (column, row, 1) in the picture.
    """

    camera: Array  # (3, 4) float64
    turn: float = 0.0  # degrees about the up axis, anticlockwise seen from above
    tilt: float = 0.0  # degrees by which the camera looks down
    cost: float = 0.0  # how badly the shape fits there; comparable within one picture


@dataclass(frozen=True)
class Placed:
    """A picture of a known object."""

    picture: Picture
    pose: Pose | None = None  # None on a rig, and where the picture could not be aligned


@dataclass(frozen=True)
class Enrolment:
    """What one protocol knows of an object's looks, before it is put on a surface's grid."""

    references: tuple[Placed, ...] = ()
    albedo: Placed | None = None
    mirror: float | None = None


@dataclass(frozen=True)
class Photos:
    """Photos on a surface's grid, pixel for pixel. Directions are in that surface's frame."""

    radiance: Array  # (q, H, W, 3), zero where not valid
    valid: Array  # (q, H, W) bool: inside the photo's frame and mask, and seen by its camera
    clipped: Array  # (q, H, W) bool
    lights: Array  # (q, 3) rough direction towards the lamp; NaN if unknown
    views: Array  # (q, 3) towards the camera: +z, but for a reference taken at another turn

    def __len__(self) -> int:
        return len(self.radiance)

    def __getitem__(self, index: int | slice | Array) -> "Photos":
        """Select photos. An integer gives a batch of one."""
        if isinstance(index, int | np.integer):
            if not 0 <= index < len(self):
                raise IndexError(index)
            index = slice(index, index + 1)
        return Photos(*(getattr(self, field.name)[index] for field in fields(self)))

    @staticmethod
    def join(batches: Sequence["Photos"]) -> "Photos":
        columns = ([getattr(batch, field.name) for batch in batches] for field in fields(Photos))
        return Photos(*map(np.concatenate, columns))

    def grey(self) -> Array:
        """The channel mean, (q, H, W)."""
        return self.radiance @ np.full(3, 1 / 3, np.float32)


@dataclass(frozen=True)
class GalleryObject:
    """What is known of one object in one protocol."""

    surface: Surface
    references: Photos | None = None  # in the order of their content; None if it has none
    albedo: Array | None = None  # (H, W, 3) measured, 0 to 1
    mirror: float | None = None  # measured mirror fraction, 0 to 1
