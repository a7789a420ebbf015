"""The arrays that pass between reading, geometry and the methods.

Directions (normals, lights) have x right, y up and z towards the camera. Positions on an image are
(column, row) in pixels from the centre of the top-left pixel. Real arrays are float32.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Registration = Literal["rig", "landmarks", "frontal", "turntable", "auto"]
Material = Literal["opaque", "glass"]

ANY_SIDE = ("turntable", "auto")
"""The registrations under which an object may show more than its front, and so keeps its mesh."""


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
    albedo: Array | None = None  # (v, 3) linear, where the scan has colours
    is_closed: bool = False  # and wound outwards, so that faces which look away are hidden


class Paint(NamedTuple):
    """A scan's colours, as points on its surface."""

    points: Array  # (n, 3)
    albedo: Array  # (n, 3) linear RGB


class Camera(NamedTuple):
    """A pinhole's focal lengths and principal point in pixels, as OpenCV has them."""

    fx: float
    fy: float
    cx: float
    cy: float

    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def resized(self, corner: Any, zoom: Any) -> Camera:
        """The camera of a crop from an (x, y) corner, with `zoom` (x, y) times as many pixels."""
        (left, top), (across, down) = corner, zoom
        cx, cy = (self.cx - left + 0.5) * across - 0.5, (self.cy - top + 0.5) * down - 0.5
        return Camera(self.fx * across, self.fy * down, cx, cy)


@dataclass(frozen=True)
class Shape:
    """Everything that a scan contributes.

    On a rig all shapes share the photos' grid. Otherwise each stands upright on a square grid of
    its own, centred and scaled to fit, so that neither its units nor its origin matter.
    """

    surface: Surface  # seen from the front
    landmarks: Array  # (k, 3) column, row and height, in the order of their names; k may be 0
    mesh: Mesh | None = None  # only if it may be seen from any side; it then fits the grid from all
    to_scan: Array | None = (
        None  # (4, 4) from a mesh's axes and units to the file's; None for a map
    )


@dataclass(frozen=True)
class Picture:
    """One photo in its own frame, linear and perhaps reduced in size."""

    radiance: Array  # (h, w, 3); 1 is the white level of an integer file
    clipped: Array  # (h, w) bool: the scene was at least this bright
    mask: Array | None  # (h, w) bool: the object's pixels, where the user gave them
    light: Array  # (3,) rough direction towards the lamp; NaN if unknown
    landmarks: Array  # (k, 2) in this picture's pixels, in the order of their names; k may be 0
    box: Array = field(default_factory=lambda: np.full(4, np.nan))  # x, y, width, height; or NaN
    # A `Camera` for this picture's pixels, then the relative error of its focal length. That is 0
    # if it was given, and NaN if it is unknown and the photo's long side stands in for it.
    lens: Array = field(default_factory=lambda: np.full(5, np.nan))
    # The photo's pixel at this picture's top-left corner, and its pixels for one of ours: x, y.
    window: Array = field(default_factory=lambda: np.array([0.0, 0, 1, 1]))


@dataclass(frozen=True)
class Region:
    """Where in a picture one object may be."""

    weight: Array  # (h, w) from 0 off the object to 1 on it; only a window of the picture
    left: int  # where that window starts
    top: int
    merit: float = 0.0  # how much likelier it is than the usual best region; mostly negative

    def pick(self, image: Array) -> Array:
        """The values that an image of the whole picture has on the object."""
        return image[self.top :, self.left :][np.nonzero(self.weight > 0.5)]

    def spread(self, shape: tuple[int, ...]) -> Array:
        """The weight over the whole of a picture of this height and width."""
        whole = np.zeros(shape[:2], np.float32)
        height, width = self.weight.shape
        whole[self.top : self.top + height, self.left : self.left + width] = self.weight
        return whole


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
    distance: float = np.inf  # of the camera that sees that surface, in grid pixels
    # (3, 4) from the mesh to the real camera's axes: x right, y down, z forwards. NaN if unknown.
    motion: Array = field(default_factory=lambda: np.full((3, 4), np.nan))
    focal: float = np.nan  # that camera's, in the picture's pixels across
    fit: Array = field(
        default_factory=lambda: np.zeros(0)
    )  # from any side: the evidence, then its features

    @property
    def is_front(self) -> bool:
        """Whether its surface is the shape's own, which all such poses share."""
        return self.distance == np.inf and self.turn == self.tilt == 0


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
    fits: Array | None = None  # (q, k) each pose's `fit`, where it was searched for from any side

    def __len__(self) -> int:
        return len(self.radiance)

    def __getitem__(self, index: int | slice | Array) -> Photos:
        """Select photos. An integer gives a batch of one."""
        if isinstance(index, int | np.integer):
            if not 0 <= index < len(self):
                raise IndexError(index)
            index = slice(index, index + 1)
        chosen: Any = (None if each is None else each[index] for each in vars(self).values())
        return Photos(*chosen)

    @staticmethod
    def join(batches: Sequence[Photos]) -> Photos:
        columns = zip(*(vars(batch).values() for batch in batches), strict=True)
        joined: Any = (
            None if any(part is None for part in each) else np.concatenate(each) for each in columns
        )
        return Photos(*joined)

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
