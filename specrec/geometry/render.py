"""An orthographic z-buffer renderer: a mesh at any turn and tilt becomes a surface."""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array, Mesh, Surface

# Triangles overlap by this fraction, so that rounding opens no crack along a shared edge.
_OVERLAP = 1e-6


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
    normals, mask, height = _view(mesh, shape, matrix, scale, samples)
    if not back:
        return Surface(normals, mask, height)
    # Mirrored in z, the last surface comes first. Its normal, mirrored back and then turned
    # towards the camera, keeps its z and changes the sign of x and y.
    behind = _view(mesh, shape, matrix * [[1], [1], [-1]], scale, samples)[0]
    return Surface(normals, mask, height, behind * np.array([-1, -1, 1], np.float32))


def _view(
    mesh: Mesh, shape: tuple[int, int], matrix: Array, scale: float, samples: int
) -> tuple[Array, Array, Array]:
    rows, columns = shape[0] * samples, shape[1] * samples
    to_rays = (matrix.T * [1, -1, 1] * scale * samples).astype(np.float32)
    points = np.asarray(mesh.vertices, np.float32) @ to_rays
    points[:, 0] += (columns - 1) / 2
    points[:, 1] += (rows - 1) / 2
    faces = np.require(mesh.faces, np.int32, ["C", "W"])
    depth = np.full((rows, columns), -np.inf, np.float32)
    nearest = np.full((rows, columns), -1, np.int32)
    _rasterise(points, faces, depth, nearest)

    turned = np.asarray(mesh.normals, np.float32) @ matrix.T.astype(np.float32)
    normals = np.zeros((*shape, 3), np.float32)
    mask = np.zeros(shape, np.bool_)
    height = np.zeros(shape, np.float32)
    _shade(points, faces, turned, depth, nearest, normals, mask, height)
    return normals, mask, height


@kernel
def _rasterise(points: Array, faces: Array, depth: Array, nearest: Array) -> None:
    """Keep the face with the greatest z at each ray. Points are (column, row, z) in rays."""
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
        if (left > right) | (top > bottom) | (area == 0):
            continue
        ux, uy = (cy - ay) / area, (ax - cx) / area
        vx, vy = (ay - by) / area, (bx - ax) / area
        az = points[a, 2]
        zu, zv = points[b, 2] - az, points[c, 2] - az
        for row in range(np.uint32(top), np.uint32(bottom + 1)):
            for column in range(np.uint32(left), np.uint32(right + 1)):
                u = ux * (column - ax) + uy * (row - ay)
                v = vx * (column - ax) + vy * (row - ay)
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
    depth: Array,
    nearest: Array,
    normals: Array,
    mask: Array,
    height: Array,
) -> None:
    """Interpolate the normal at each ray, and average the rays of each pixel."""
    samples = depth.shape[0] // mask.shape[0]
    n = vertex_normals
    for i in range(mask.shape[0]):
        for j in range(mask.shape[1]):
            hits = 0
            x = y = z = total_depth = 0.0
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
                    area = np.float64(bx) * cy - np.float64(by) * cx
                    if area == 0:
                        area = 1e-30
                    px, py = column - points[a, 0], row - points[a, 1]
                    u = min(max((px * cy - py * cx) / area, 0.0), 1.0)
                    v = min(max((py * bx - px * by) / area, 0.0), 1.0)
                    w = 1 - u - v
                    if n[a, 0] * n[b, 0] + n[a, 1] * n[b, 1] + n[a, 2] * n[b, 2] < 0:
                        u = -u
                    if n[a, 0] * n[c, 0] + n[a, 1] * n[c, 1] + n[a, 2] * n[c, 2] < 0:
                        v = -v
                    nx = w * n[a, 0] + u * n[b, 0] + v * n[c, 0]
                    ny = w * n[a, 1] + u * n[b, 1] + v * n[c, 1]
                    nz = w * n[a, 2] + u * n[b, 2] + v * n[c, 2]
                    side = nz
                    if abs(nz) < 0.5:
                        # Near the outline only the face itself knows which side is seen.
                        fx, fy = (by * cz - bz * cy) / area, (bx * cz - bz * cx) / area
                        side = 2 * nz + (nx * fx + ny * fy + nz) / math.sqrt(fx * fx + fy * fy + 1)
                    sign = math.copysign(1.0, side)
                    x += sign * nx
                    y += sign * ny
                    z += sign * nz
                    total_depth += depth[row, column]
                    hits += 1
            if 2 * hits > samples * samples:
                z = max(z, 1e-3)
                length = math.sqrt(x * x + y * y + z * z)
                normals[i, j, 0] = x / length
                normals[i, j, 1] = y / length
                normals[i, j, 2] = z / length
                mask[i, j] = True
                height[i, j] = total_depth / (hits * samples)
