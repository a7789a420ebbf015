"""What can be measured on a solid: its surface, its symmetries and how it rests on a table."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from specrec.demo.parts import Solid
from specrec.demo.vessels import Triangles
from specrec.evaluation.pose_errors import pose_matrix
from specrec.scene import Array

_CREASE = 35.0  # degrees; a sharper edge is not smoothed over
_SAME_VOLUME = 1.5e-3  # more than facets leave between a solid and its turned copy
_MOST_FOLDS = 20


def triangles(solid: Solid) -> Triangles:
    mesh = solid.to_mesh()
    return np.array(mesh.vert_properties[:, :3], float), np.array(mesh.tri_verts, int)


def shaded_triangles(solid: Solid) -> tuple[Array, Array, Array]:
    """Vertices, faces and vertex normals, with the vertices of each crease repeated."""
    mesh = solid.calculate_normals(min_sharp_angle=_CREASE).to_mesh()
    vertices, normals = np.split(np.array(mesh.vert_properties[:, :6], float), 2, axis=1)
    return vertices, np.array(mesh.tri_verts, int), normals


def symmetries(solid: Solid) -> list[Array]:
    """The 4 x 4 turns about z, and half turns across it, that leave a part as it is."""
    bottom, top = solid.bounding_box()[2::3]
    centre = np.array([0, 0, (bottom + top) / 2])

    def turn(axis: str, degrees: float) -> Array:
        rotation = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
        return pose_matrix(rotation, centre - rotation @ centre)

    def keeps(matrix: Array) -> bool:
        return bool((solid - solid.transform(matrix[:3])).volume() < _SAME_VOLUME)

    folds = next(n for n in range(_MOST_FOLDS, 0, -1) if n == 1 or keeps(turn("z", 360 / n)))
    turns = [turn("z", 360 * k / folds) for k in range(folds)]
    flips = [flip for axis in "xy" if keeps(flip := turn(axis, 180))]
    return turns[1:] + [flip @ each for flip in flips[:1] for each in turns]


def resting_rotation(rng: np.random.Generator, surface: Triangles) -> Array:
    """Turns a solid so that it lies stably with y up. Broad sides are the likeliest to be down."""
    hull, weight = ConvexHull(surface[0]), Trimesh(*surface, process=False).center_mass
    corners, normals = hull.points[hull.simplices], hull.equations[:, :3]
    edges = np.roll(corners, -1, axis=1) - corners
    sides = np.einsum("fkc,fc->fk", np.cross(edges, weight - corners), normals)
    beneath = (sides >= -1e-9).all(axis=1) | (sides <= 1e-9).all(axis=1)
    downs = np.unique(normals[beneath].round(4), axis=0)
    areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    support = ((downs @ normals.T > 1 - 2e-4) @ areas) ** 1.5
    down = rng.choice(downs, p=support / support.sum())
    return Rotation.align_vectors([0, -1, 0], down)[0].as_matrix()
