"""Lumpy vases, and photos of them at planted poses."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from specrec.geometry.render import render_mesh
from specrec.pose.projection import grid_to_mesh, project
from specrec.pose.warp import posed_view
from specrec.scene import Mesh, Picture, Shape

GRID = 96
CENTRE = np.array([(GRID - 1) / 2, (GRID - 1) / 2, 0])
FLIP = np.array([1, -1, 1])
LANDMARKS = np.array([[-18.0, 20, 8], [20, 12, 10], [0, -30, 18]])


@cache
def vase(seed):
    """All vases share a profile, and differ only in their lumps."""
    ball = trimesh.creation.icosphere(4)
    points, rng = ball.vertices, np.random.default_rng(seed)
    lumps = np.sin(points @ rng.normal(0, 3.5, (3, 8)) + rng.uniform(0, 7, 8)).sum(1)
    girth = 27 * (1 - 0.3 * points[:, 1] + 0.15 * np.cos(5 * points[:, 1])) * (1 + 0.008 * lumps)
    lumpy = trimesh.Trimesh(points * np.c_[girth, 0 * girth + 42, girth], ball.faces, process=False)
    mesh = Mesh(
        lumpy.vertices.astype("f4"), ball.faces.astype("i4"), lumpy.vertex_normals.astype("f4")
    )
    return Shape(render_mesh(mesh, (GRID, GRID)), LANDMARKS * FLIP + CENTRE, mesh)


@dataclass(frozen=True)
class Shot:
    shape: Shape
    size: tuple[int, int] = (120, 140)
    scale: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)  # right and up
    roll: float = 0.0
    turn: float = 0.0
    tilt: float = 0.0
    distance: float = np.inf  # in pixels

    @property
    def rotation(self):
        return Rotation.from_euler("yxz", [self.turn, self.tilt, self.roll], degrees=True)

    def place(self, points):
        seen = self.scale * self.rotation.apply(points.astype(float)) + [*self.shift, 0]
        return seen / (1 - seen[:, 2:] / self.distance)

    def pixels(self, points):
        return self.place(points)[:, :2] * [1, -1] + (np.array(self.size[::-1]) - 1) / 2

    def picture(self, *, light=(0.4, 0.3, 0.87), ambient=0.05, backdrop=0.03, masked=False):
        """Blinn-Phong at three times the size, averaged down, with sensor noise."""
        mesh, fine = self.shape.mesh, (3 * self.size[0], 3 * self.size[1])
        normals = self.rotation.apply(mesh.normals.astype(float))
        seen = render_mesh(
            Mesh(3 * self.place(mesh.vertices), mesh.faces, normals), fine, samples=1
        )
        light = np.array(light) / np.linalg.norm(light)
        half = (light + np.array([0, 0, 1])) / np.sqrt(2 + 2 * light[2])
        diffuse = (ambient + np.maximum(seen.normals @ light, 0))[..., None] * [0.5, 0.3, 0.15]
        gloss = 0.5 * np.maximum(seen.normals @ half, 0)[..., None] ** 120
        radiance, cover = (
            cv2.resize(image.astype("f4"), self.size[::-1], interpolation=cv2.INTER_AREA)
            for image in ((diffuse + gloss) * seen.mask[..., None], seen.mask)
        )
        radiance = radiance + (1 - cover[..., None]) * backdrop
        radiance += np.random.default_rng(0).normal(0, 0.001, radiance.shape)
        return Picture(
            radiance.clip(0).astype("f4"),
            np.zeros(self.size, bool),
            cover > 0.5 if masked else None,
            light.astype("f4"),
            np.ascontiguousarray(self.pixels(LANDMARKS)),
        )

    def error(self, pose):
        """The mean distance in the photo between the surface as posed and as it was shot."""
        surface = posed_view(self.shape, pose)[0]
        rows, columns = np.nonzero(surface.mask)
        positions = np.c_[columns, rows, surface.height[rows, columns]]
        to_mesh = grid_to_mesh((GRID, GRID), pose.turn, pose.tilt, pose.distance)
        points = np.c_[positions, np.ones(len(rows))] @ to_mesh.T
        truth = self.pixels(points[:, :3] / points[:, 3:])
        return np.linalg.norm(project(pose.camera, positions) - truth, axis=1).mean()


@pytest.fixture(scope="session")
def vases():
    return [vase(seed) for seed in range(10)]


@pytest.fixture(scope="session")
def shoot(vases):
    """Set up a shot of the first vase."""
    return lambda **view: Shot(vases[0], **view)
