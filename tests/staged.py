"""Small objects, and photos of them through a real camera at planted poses."""

from dataclasses import dataclass, field

import numpy as np
import trimesh
from PIL import Image
from planted import unit
from scipy.spatial.transform import Rotation

from specrec.geometry.render import render_posed
from specrec.scene import Camera, Mesh

BACKDROP = (0.03, 0.035, 0.05)
RED, GREEN, BLUE, CREAM = (0.6, 0.08, 0.05), (0.08, 0.45, 0.1), (0.08, 0.15, 0.6), (0.6, 0.5, 0.35)


def lump(seed, *, size=1.0, origin=(0, 0, 0)):
    """A pebble without any symmetry, about twice `size` long."""
    ball, rng = trimesh.creation.icosphere(3), np.random.default_rng(seed)
    waves = np.sin(ball.vertices @ rng.normal(0, 2, (3, 6)) + rng.uniform(0, 7, 6)).sum(1)
    points = ball.vertices * (1 + 0.09 * waves)[:, None] * [1, 0.75, 0.6]
    return trimesh.Trimesh(points * size + origin, ball.faces, process=False)


def cup():
    body = trimesh.creation.icosphere(3)
    handle = trimesh.creation.torus(0.42, 0.11, major_sections=24, minor_sections=10)
    return body + handle.apply_translation([1.15, 0, 0])


def patches(mesh, one, other):
    """A linear albedo for each vertex."""
    points = (mesh.vertices - mesh.centroid) / mesh.scale
    return np.where((np.sin(points @ [14, 6, -9]) > 0)[:, None], one, other)


def to_srgb(linear):
    linear = np.clip(linear, 0, 1)
    encoded = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(255 * encoded).astype(np.uint8)


def save_scan(path, mesh, albedo=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    colours = None if albedo is None else to_srgb(albedo)
    trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=colours, process=False).export(path)


@dataclass
class Placed:
    """A mesh that is turned by a rotation vector, with its middle `at` so many of its lengths."""

    mesh: trimesh.Trimesh
    turn: tuple
    at: tuple = (0, 0, 2.6)
    albedo: np.ndarray = field(default_factory=lambda: np.array(CREAM))

    def __post_init__(self):
        self.R = Rotation.from_rotvec(self.turn).as_matrix()
        self.length = self.mesh.extents.max()
        self.t = self.length * np.array(self.at) - self.R @ self.mesh.centroid

    def pixels(self, camera, R=None, t=None):
        R, t = (self.R, self.t) if R is None else (np.reshape(R, (3, 3)), t)
        points = self.mesh.vertices @ R.T + t
        return points[:, :2] / points[:, 2:] * camera[:2] + camera[2:]

    def box(self, camera, slack=0.0):
        low, high = np.quantile(self.pixels(camera), [0, 1], axis=0)
        return np.append(low - slack * (high - low), (1 + 2 * slack) * (high - low)).round()

    def error(self, R, t):
        """The farthest that any vertex is from its true place, in lengths of the object."""
        gaps = self.mesh.vertices @ (np.reshape(R, (3, 3)) - self.R).T + (t - self.t)
        return np.linalg.norm(gaps, axis=1).max() / self.length

    def degrees(self, R):
        return np.degrees(Rotation.from_matrix(np.reshape(R, (3, 3)) @ self.R.T).magnitude())

    def render(self, camera, size):
        mesh, middle = self.mesh, self.mesh.centroid
        albedo = np.broadcast_to(self.albedo, mesh.vertices.shape).astype("f4")
        solid = Mesh(mesh.vertices - middle, mesh.faces, mesh.vertex_normals.astype("f4"), albedo)
        return render_posed(
            solid, self.R, self.t + self.R @ middle, Camera(*map(float, camera)), size
        )


def photograph(things, camera, size, *, light=(0.4, 0.5, 0.8), backdrop=BACKDROP):
    """Blinn-Phong under one lamp and some ambient light. Later things hide earlier ones."""
    radiance = np.zeros((*size, 3), np.float32) + np.float32(backdrop)
    light = unit(light)
    for thing in things:
        seen = thing.render(camera, size)
        hit = seen.coverage > 0
        normals, cover = seen.normals[hit], seen.coverage[hit, None]
        diffuse = seen.albedo[hit] * (0.25 + np.maximum(normals @ light, 0))[:, None]
        gloss = 0.3 * np.maximum(normals @ unit(light + np.array([0, 0, 1])), 0)[:, None] ** 120
        radiance[hit] += cover * (diffuse + gloss - radiance[hit])
    return Image.fromarray(to_srgb(radiance))


def clutter(size):
    blocks = np.random.default_rng(0).uniform(0.02, 0.3, (size[0] // 20, size[1] // 20, 3))
    return blocks.repeat(20, axis=0).repeat(20, axis=1)
