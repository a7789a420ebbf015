"""An object seen from all round, once, at enrolment: what the search needs of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from specrec.geometry.polygons import area_vectors
from specrec.geometry.render import FLIP, Raster
from specrec.geometry.vectors import lengths, unit
from specrec.pose.retrieval import centre_and_radius, describe, quantise
from specrec.pose.samples import ALBEDO, Sight
from specrec.scene import Array, Camera, Mesh, Surface

UNIT = 1024
"""Samples are stored as 16-bit integers, with this many steps to 1."""

FAR = 1e4
"""A camera this many radii away is as good as orthographic."""

_DISTANCE = 7.0  # radii; about where people hold a camera
_VIEWS, _PAIR_VIEWS = 400, 56
_EDGE_POINTS, _PAIRS = 64, 512
_FRONT_EDGE_POINTS, _FRONT_PAIRS = 192, 2048
_SIDE = 104
_FOCAL = (_SIDE / 2 - 4) * np.sqrt(_DISTANCE**2 - 1)
_CAMERA = Camera(_FOCAL, _FOCAL, (_SIDE - 1) / 2, (_SIDE - 1) / 2)
_TURNTABLE_TILTS = np.sin(np.radians([-8, 30]))
_ONE_SIDED = 0.35  # the length of the mean normal; a hemisphere has 0.5


@dataclass(frozen=True)
class Atlas:
    """Views of one object. Lengths are in units of its radius."""

    radius: Array  # () in the mesh's units
    distance: Array  # () of the cameras
    is_glass: Array  # ()
    axis: Array  # (2, 3): a point on the line about which it is roundest, and its direction
    rotations: Array  # (views, 3, 3) from the object's axes to the camera's
    frames: Array  # (views, 3): the centroid and RMS radius of the mask, over the focal length
    spectra: Array  # these three are as `retrieval.quantise` gives them
    sizes: Array
    offsets: Array
    colours: Array  # (views, 3): the mean root of the albedo; zero if that is not known
    outlines: Array  # (views, points, 7) int16
    creases: Array  # (views, points, 7) int16
    pair_directions: Array  # (fewer views, 3): from the camera to the object, in the object's axes
    pairs: Array  # (fewer views, 2, 9, pairs) int16; these stay valid over a wider angle

    @property
    def is_fixed(self) -> bool:
        """Whether it is known from the front alone."""
        return len(self.rotations) == 1

    def paint(self, points: int = 32) -> Array:
        """The roots of the albedo at some points of each view, (n, 3); zero if it is not known."""
        return self.pairs[:, 0, ALBEDO:, :points].swapaxes(1, 2).reshape(-1, 3) / np.float32(UNIT)


def front_atlas(surface: Surface) -> Atlas:
    """The atlas of a shape that is only ever seen from the front."""
    radius = max(surface.mask.shape) / 2
    padding = [(4, 4), (4, 4)]
    mask = np.pad(surface.mask, padding)
    normals, height = np.pad(surface.normals, [*padding, (0, 0)]), np.pad(surface.height, padding)
    raster = Raster(mask.astype(np.float32), normals, height, None)
    camera = Camera(FAR * radius, FAR * radius, (mask.shape[1] - 1) / 2, (mask.shape[0] - 1) / 2)
    rotation = np.diag(FLIP)
    sight = Sight(raster, None, rotation, np.array([0, 0, FAR]), camera)
    views = _describe_views([sight], rotation[None], {0}, _FRONT_EDGE_POINTS, _FRONT_PAIRS)
    return Atlas(
        np.array(radius), np.array(FAR), np.array(False), np.zeros((2, 3), np.float32), *views
    )


def build_atlas(mesh: Mesh, *, glass: bool, turntable: bool) -> Atlas:
    """The atlas of a mesh, from all directions that its scan covers or that a turntable shows."""
    radius = float(lengths(mesh.vertices).max())
    mesh = scaled(mesh, 1 / radius)
    directions = _covered(_sphere_directions(_VIEWS), mesh)
    if turntable:
        low, high = _TURNTABLE_TILTS
        directions = directions[(low < -directions[:, 1]) & (-directions[:, 1] < high)]
    right = unit(np.cross(directions, [0, 1, 0]))
    rotations = np.stack([right, np.cross(directions, right), directions], axis=1)
    with_pairs = set((_sphere_directions(_PAIR_VIEWS) @ directions.T).argmax(axis=1).tolist())
    ahead = np.array([0, 0, _DISTANCE])
    sights = (
        Sight.of(mesh, each, ahead, _CAMERA, (_SIDE, _SIDE), glass=glass) for each in rotations
    )
    views = _describe_views(sights, rotations, with_pairs, _EDGE_POINTS, _PAIRS)
    return Atlas(
        np.array(radius), np.array(_DISTANCE), np.array(glass), _roundest_axis(mesh), *views
    )


def scaled(mesh: Mesh, factor: float) -> Mesh:
    return replace(mesh, vertices=mesh.vertices * np.float32(factor))


def _sphere_directions(count: int) -> Array:
    """Evenly spread unit vectors, (count, 3)."""
    index = np.arange(count) + 0.5
    y, turn = 1 - 2 * index / count, index * np.pi * (3 - np.sqrt(5))
    return np.column_stack(
        [np.sqrt(1 - y * y) * np.sin(turn), y, np.sqrt(1 - y * y) * np.cos(turn)]
    )


def _covered(directions: Array, mesh: Mesh) -> Array:
    """Leave out those that would see a one-sided scan from behind."""
    areas = lengths(area_vectors(mesh.vertices, mesh.faces))
    facing = areas @ mesh.normals[mesh.faces[:, 0]] / areas.sum()
    if mesh.is_closed or np.linalg.norm(facing) < _ONE_SIDED:
        return directions
    return directions[directions @ unit(facing) < 0.2]


def _describe_views(
    sights: Iterable[Sight], rotations: Array, with_pairs: set[int], points: int, pairs: int
) -> tuple[Array, ...]:
    """An atlas's arrays, from `rotations` to `pairs`."""
    frames, spectra, colours, samples = [], [], [], []
    for view, sight in enumerate(sights):
        (x, y), radius = centre_and_radius(sight.solid)
        frame = np.array([[[radius, 0, x], [0, radius, y], [0, 0, 1]]])
        spectra.append(describe(sight.solid, sight.crease_field(), radius, frame)[0])
        frames.append(
            np.array([x - sight.camera.cx, y - sight.camera.cy, radius]) / sight.camera.fx
        )
        samples.append(sight.samples(points, pairs if view in with_pairs else 0))
        albedo, covered = sight.raster.albedo, (sight.raster.coverage > 0).view(np.uint8)
        colours.append((0, 0, 0) if albedo is None else cv2.mean(np.sqrt(albedo), covered)[:3])
    chosen = sorted(with_pairs)
    return (
        rotations.astype(np.float32),
        np.array(frames, np.float32),
        *quantise(np.array(spectra)),
        np.array(colours, np.float32),
        _fixed([each.outline for each in samples]),
        _fixed([each.creases for each in samples]),
        rotations[chosen, 2].astype(np.float32),
        _fixed([samples[view].pairs for view in chosen]),
    )


def _fixed(arrays: list[Array]) -> Array:
    return np.rint(np.array(arrays) * UNIT).clip(-32767, 32767).astype(np.int16, order="C")


def _roundest_axis(mesh: Mesh) -> Array:
    """The line that most of the surface's normals meet (Pottmann and Randrup, 1998).

    Reweighting lets a handle or a keyway have no say.
    """
    vectors = area_vectors(mesh.vertices, mesh.faces)
    areas, normals = lengths(vectors), unit(vectors)
    lines = np.hstack([np.cross(mesh.vertices[mesh.faces].mean(axis=1), normals), normals])
    weights = areas
    for _ in range(6):
        products = (lines.T * weights) @ lines / weights.sum()
        # The moment that suits each direction best is linear in it, and is eliminated.
        to_moment = -np.linalg.solve(products[3:, 3:] + 1e-4 * np.eye(3), products[3:, :3])
        direction = np.linalg.eigh(products[:3, :3] + products[:3, 3:] @ to_moment)[1][:, 0]
        moment = to_moment @ direction
        weights = areas / (1 + (lines @ np.append(direction, moment) / 0.1) ** 2)
    return np.array([np.cross(direction, moment), direction], np.float32)
