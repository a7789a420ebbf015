"""A z-buffer renderer, for a perspective camera at any pose and for an orthographic one."""

import math
from dataclasses import dataclass

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array, Camera, Mesh, Surface

# Triangles overlap by this fraction, so that rounding opens no crack along a shared edge.
_OVERLAP = 1e-6
_NO_ALBEDO = np.zeros((0, 3), np.float32)

FLIP = np.array([1.0, -1, -1])
"""Takes a camera's axes (y down, z forwards) to those of directions (y up, z back), and back."""


@dataclass(frozen=True)
class Raster:
    """Each pixel's mean over those of its rays that hit the mesh; zero where none does."""

    coverage: Array  # (H, W): the share of rays that hit
    normals: Array  # (H, W, 3) unit: x right, y up, z towards the camera
    height: Array  # (H, W): pixels towards the camera from the mesh's origin
    albedo: Array | None  # (H, W, 3), if the mesh has one

    def surface(self, behind: Raster | None = None) -> Surface:
        """The pixels that are mostly covered. `behind` holds the last surface along each ray."""
        mask = self.coverage > 0.5
        back = None if behind is None else behind.normals * mask[..., None]
        return Surface(self.normals * mask[..., None], mask, self.height * mask, back)


def render_posed(
    mesh: Mesh,
    rotation: Array,
    translation: Array,
    camera: Camera,
    shape: tuple[int, int],
    *,
    samples: int = 2,
    last: bool = False,
) -> Raster:
    """See a mesh, which lies wholly in front of the camera, at `rotation @ x + translation`.

    Each pixel averages `samples` x `samples` rays. With `last`, they stop at the last surface
    that they meet, as glass needs. Faces are two-sided.
    """
    points = np.empty(mesh.vertices.shape, np.float32)
    _project(
        np.require(mesh.vertices, "f4", ["C", "W"]), rotation, translation, np.array(camera), points
    )
    turned = mesh.normals @ (rotation.T * FLIP).astype(np.float32)
    lens = np.array([1 / camera.fx, 1 / camera.fy, camera.cx, camera.cy])
    return _draw(mesh, points, turned, lens, shape, samples, last)


def rotation(turn: float = 0.0, tilt: float = 0.0) -> Array:
    """The (3, 3) matrix that takes a shape's points and normals to the camera's axes.

    The shape turns by `turn` degrees about y, anticlockwise seen from above, so that its front
    moves right. The camera then looks down by `tilt` degrees, so that the top comes nearer.
    """
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    about_y = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    cos, sin = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    return np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ about_y


def render_mesh(
    mesh: Mesh,
    shape: tuple[int, int],
    *,
    turn: float = 0.0,
    tilt: float = 0.0,
    scale: float = 1.0,
    samples: int = 2,
    back: bool = False,
) -> Surface:
    """See a mesh along -z, with its origin at the centre of a grid of `shape` (H, W).

    Faces are two-sided: neither their winding nor the sign of the vertex normals matters.

    Parameters
    ----------
    turn, tilt : degrees, as in `rotation`.
    scale : grid pixels per unit of the mesh; 0.25 gives a view at a quarter of the size.
    samples : each pixel averages `samples` x `samples` rays.
    back : also find the normals of the last surface along each ray, for glass.
    """
    matrix = rotation(turn, tilt)
    points = np.asarray(mesh.vertices, np.float32) @ (matrix.T * [1, -1, 1] * scale).astype("f4")
    points[:, :2] += (shape[1] - 1) / 2, (shape[0] - 1) / 2
    turned = np.asarray(mesh.normals, np.float32) @ matrix.T.astype(np.float32)
    sides = (False, True) if back else (False,)
    near, *far = (_draw(mesh, points, turned, np.zeros(4), shape, samples, last) for last in sides)
    return near.surface(*far)


def _draw(
    mesh: Mesh,
    points: Array,
    normals: Array,
    lens: Array,
    shape: tuple[int, int],
    samples: int,
    last: bool,
) -> Raster:
    """`points` are column, row and height in pixels. `lens` is 1 / fx, 1 / fy, cx and cy."""
    rays = points * np.float32(samples)
    for axis in (0, 1):
        rays[:, axis] += (samples - 1) / 2
    faces = np.require(mesh.faces, np.int32, ["C", "W"])
    depth = np.full((shape[0] * samples, shape[1] * samples), -np.inf, np.float32)
    nearest = np.full(depth.shape, -1, np.int32)
    way = -1 if last else 1
    _rasterise(rays, faces, way, way * mesh.is_closed, depth, nearest)

    paint = _NO_ALBEDO if mesh.albedo is None else np.require(mesh.albedo, "f4", ["C", "W"])
    coverage, height = np.zeros((2, *shape), np.float32)
    facing, albedo = np.zeros((2, *shape, 3), np.float32)
    _shade(rays, faces, normals, paint, lens, nearest, coverage, facing, height, albedo)
    return Raster(coverage, facing, height, albedo if len(paint) else None)


@kernel
def _project(
    vertices: Array, rotation: Array, translation: Array, camera: Array, points: Array
) -> None:
    """Column, row and a height that is linear in 1 / depth, so that flat faces stay flat."""
    r, t = rotation, translation
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        near = 1 / (r[2, 0] * x + r[2, 1] * y + r[2, 2] * z + t[2])
        points[i, 0] = (
            camera[0] * (r[0, 0] * x + r[0, 1] * y + r[0, 2] * z + t[0]) * near + camera[2]
        )
        points[i, 1] = (
            camera[1] * (r[1, 0] * x + r[1, 1] * y + r[1, 2] * z + t[1]) * near + camera[3]
        )
        points[i, 2] = camera[0] * (t[2] * near - 1)


@kernel
def _rasterise(
    points: Array, faces: Array, way: int, side: int, depth: Array, nearest: Array
) -> None:
    """Keep the face with the greatest `way * z` at each ray. Points are (column, row, z) in rays.

    A `side` of 1 draws only faces that are wound towards the camera, -1 the others, and 0 all.
    """
    last_row, last_column = depth.shape[0] - 1.0, depth.shape[1] - 1.0
    for face in range(len(faces)):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        ax, bx, cx = np.float64(points[a, 0]), np.float64(points[b, 0]), np.float64(points[c, 0])
        ay, by, cy = np.float64(points[a, 1]), np.float64(points[b, 1]), np.float64(points[c, 1])
        left = math.ceil(max(min(ax, bx, cx), 0.0))
        right = math.floor(min(max(ax, bx, cx), last_column))
        top = math.ceil(max(min(ay, by, cy), 0.0))
        bottom = math.floor(min(max(ay, by, cy), last_row))
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if (left > right) | (top > bottom) | (area == 0) | (area * side > 0):
            continue
        ux, uy = (cy - ay) / area, (ax - cx) / area
        vx, vy = (ay - by) / area, (bx - ax) / area
        az = way * points[a, 2]
        zu, zv = way * points[b, 2] - az, way * points[c, 2] - az
        for row in range(np.uint32(top), np.uint32(bottom + 1)):
            first, last = left, right
            u0, v0 = uy * (row - ay), vy * (row - ay)
            if right - left > 8:  # the long faces of a CAD model fill little of their boxes
                low, high = left - ax, right - ax
                for start, slope in ((u0, ux), (v0, vx), (1 - u0 - v0, -ux - vx)):
                    crossing = -(start + _OVERLAP) / slope
                    low = max(low, crossing) if slope > 0 else low
                    high = min(high, crossing) if slope < 0 else high
                if low > high:
                    continue
                first, last = max(left, int(low + ax)), min(right, int(high + ax + 1))
            for column in range(np.uint32(first), np.uint32(last + 1)):
                u, v = ux * (column - ax) + u0, vx * (column - ax) + v0
                z = np.float32(az + u * zu + v * zv)
                old_z, old_face = depth[row, column], nearest[row, column]
                wins = (min(u, v, 1 - u - v) >= -_OVERLAP) & (z > old_z)
                depth[row, column] = z if wins else old_z
                nearest[row, column] = np.int32(face) if wins else old_face


@kernel
def _shade(
    points: Array,
    faces: Array,
    vertex_normals: Array,
    paint: Array,
    lens: Array,
    nearest: Array,
    coverage: Array,
    normals: Array,
    height: Array,
    albedo: Array,
) -> None:
    """Interpolate the vertices' values at each ray, and average the rays of each pixel."""
    samples = nearest.shape[0] // coverage.shape[0]
    n, zero, one = vertex_normals, np.float32(0), np.float32(1)
    for i in range(coverage.shape[0]):
        eye_y = np.float32((i - lens[3]) * lens[1])  # towards the camera is (eye_x, eye_y, 1)
        for j in range(coverage.shape[1]):
            eye_x = np.float32((lens[2] - j) * lens[0])
            hits = 0
            x = y = z = total_height = red = green = blue = zero
            for row in range(np.uint32(i * samples), np.uint32((i + 1) * samples)):
                for column in range(np.uint32(j * samples), np.uint32((j + 1) * samples)):
                    if nearest[row, column] < 0:
                        continue
                    face = np.uint32(nearest[row, column])
                    a = np.uint32(faces[face, 0])
                    b = np.uint32(faces[face, 1])
                    c = np.uint32(faces[face, 2])
                    bx, cx = points[b, 0] - points[a, 0], points[c, 0] - points[a, 0]
                    by, cy = points[b, 1] - points[a, 1], points[c, 1] - points[a, 1]
                    bz, cz = points[b, 2] - points[a, 2], points[c, 2] - points[a, 2]
                    area = bx * cy - by * cx
                    inverse = one / area if abs(area) > 1e-12 else zero
                    px, py = np.float32(column) - points[a, 0], np.float32(row) - points[a, 1]
                    u = min(max((px * cy - py * cx) * inverse, zero), one)
                    v = min(max((py * bx - px * by) * inverse, zero), one)
                    w = one - u - v
                    total_height += points[a, 2] + u * bz + v * cz
                    if len(paint):
                        red += w * paint[a, 0] + u * paint[b, 0] + v * paint[c, 0]
                        green += w * paint[a, 1] + u * paint[b, 1] + v * paint[c, 1]
                        blue += w * paint[a, 2] + u * paint[b, 2] + v * paint[c, 2]
                    if n[a, 0] * n[b, 0] + n[a, 1] * n[b, 1] + n[a, 2] * n[b, 2] < 0:
                        u = -u
                    if n[a, 0] * n[c, 0] + n[a, 1] * n[c, 1] + n[a, 2] * n[c, 2] < 0:
                        v = -v
                    nx = w * n[a, 0] + u * n[b, 0] + v * n[c, 0]
                    ny = w * n[a, 1] + u * n[b, 1] + v * n[c, 1]
                    nz = w * n[a, 2] + u * n[b, 2] + v * n[c, 2]
                    side = nx * eye_x + ny * eye_y + nz
                    if abs(side) < 0.5:
                        # Near the outline only the face itself knows which side is seen.
                        fx, fy = (by * cz - bz * cy) * inverse, (bx * cz - bz * cx) * inverse
                        side += side + (nx * fx + ny * fy + side) / np.sqrt(fx * fx + fy * fy + one)
                    sign = one if side >= 0 else -one
                    x += sign * nx
                    y += sign * ny
                    z += sign * nz
                    hits += 1
            if hits:
                z = max(z, np.float32(1e-3) - x * eye_x - y * eye_y)
                inverse, share = one / np.sqrt(x * x + y * y + z * z), one / np.float32(hits)
                normals[i, j, 0] = x * inverse
                normals[i, j, 1] = y * inverse
                normals[i, j, 2] = z * inverse
                coverage[i, j] = hits / (samples * samples)
                height[i, j] = total_height * share / samples
                albedo[i, j, 0] = red * share
                albedo[i, j, 1] = green * share
                albedo[i, j, 2] = blue * share
