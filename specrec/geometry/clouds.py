"""Turn a point cloud into triangles with normals.

Each point is joined to its Delaunay neighbours in its own tangent plane (Gopi, Krishnan and Silva).
Unlike a Poisson surface this invents nothing beyond the points, so a single view keeps its outline
and a handle its hole, and it needs no agreement on which way the normals face.
"""

from types import ModuleType
from typing import Any

import numpy as np

from specrec.compiled import kernel
from specrec.errors import InputError, require
from specrec.geometry.repair import drop_strays
from specrec.geometry.topology import distinct_faces, drop_unused, group_rows, mean_by
from specrec.geometry.vectors import bounds, dot, unit
from specrec.scene import Array

_NEIGHBOURS = 32
_MAX_FAN = 12
_FIT_SIZES = (9, 14, 22, 34, 54, 86, 136)  # points to which a tangent plane may be fitted
_FIT_NOISE = 0.06  # radians of noise in a normal that are worth more points


def import_open3d() -> ModuleType:
    return require(
        "open3d",
        extra="clouds",
        purpose="Reading a point cloud or range scan",
        system="On Debian or Ubuntu: apt install libgl1 libegl1 libusb-1.0-0",
    )


def mesh_cloud(points: Array, *, resolution: int) -> tuple[Array, Array, Array]:
    """Vertices (v, 3), faces (f, 3) and unit normals (v, 3), without the cloud's stray points.

    Normals point away from the cloud's centre, and faces may overlap.
    """
    points = points[np.isfinite(points).all(axis=1)].astype(np.float64, copy=False)
    points = points[group_rows(points + 0.0)[0]]
    _check_count(points)
    # Open3D's covariances lose their digits far from the origin.
    low, high = np.quantile(points[:: 1 + len(points) // 200_000], [0.02, 0.98], axis=0)
    centre, size = (low + high) / 2, (high - low).max() or 1.0
    points = (points - centre) / size
    points = _thin(points, max(100_000, 6 * resolution**2), cell=0.6 / resolution)
    points = points[~_isolated(points)]
    _check_count(points)

    normals = _fit_normals(points)
    neighbours = _nearest(points, _NEIGHBOURS)[0]
    fans = np.zeros((len(points), _MAX_FAN, 3), np.int32)
    tangents = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    planes = np.stack([tangents, np.cross(normals, tangents), normals], axis=1)
    _join_neighbours(points, planes, neighbours, np.empty((_NEIGHBOURS, 3)), fans)

    faces = drop_strays(points, distinct_faces(fans.reshape(-1, 3)))
    used, faces = drop_unused(faces, len(points))
    points, normals = points[used], normals[used]
    inward = dot(normals, points - np.mean(bounds(points), axis=0)) < 0
    return points * size + centre, faces, np.where(inward[:, None], -normals, normals)


def _check_count(points: Array) -> None:
    if len(points) < 100:
        raise InputError(f"the scan has no faces and only {len(points)} points. Export it again")


def _thin(points: Array, most: int, *, cell: float) -> Array:
    """Average the points in cells of at least this size, until at most `most` are left."""
    if len(points) <= most:
        return points
    while True:
        first, groups = group_rows(np.floor(points / cell).astype(np.float32) + 0.0)
        if len(first) <= most:
            return mean_by(groups, points)
        cell *= 1.05 * (len(first) / most) ** 0.4


def _nearest(points: Array, count: int) -> tuple[Array, Array]:
    """The indices (n, count) of each point's nearest others, and their distances."""
    core = import_open3d().core
    search = core.nns.NearestNeighborSearch(core.Tensor(points))
    search.knn_index()
    indices, squares = search.knn_search(core.Tensor(points), count + 1)
    return indices.numpy()[:, 1:].astype(np.int32), np.sqrt(squares.numpy()[:, 1:])


def _isolated(points: Array) -> Array:
    """Points with far more room than their neighbours. Density may vary over the surface."""
    neighbours, distances = _nearest(points, 8)
    room = distances.mean(axis=1)
    return (room > 2 * np.median(room[neighbours], axis=1)) | (room > 10 * np.median(room))


def _fit_normals(points: Array) -> Array:
    """Fit each tangent plane to as few points as the cloud's noise allows."""
    open3d = import_open3d()
    cloud: Any = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    probes = slice(None, None, 1 + len(points) // 2000)
    tree = open3d.geometry.KDTreeFlann(cloud)
    most = min(_FIT_SIZES[-1], len(points))
    patches = points[[tree.search_knn_vector_3d(point, most)[1] for point in points[probes]]]
    errors = []
    for count in _FIT_SIZES:
        patch = patches[:, :count] - patches[:, :count].mean(axis=1, keepdims=True)
        spread = np.linalg.eigvalsh(patch.transpose(0, 2, 1) @ patch)
        # The standard error of a fitted slope.
        errors.append(np.median(spread[:, 0] / np.maximum(spread[:, 1], 1e-30)) / (count - 3))
        if errors[-1] < _FIT_NOISE**2:
            break
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(_FIT_SIZES[np.argmin(errors)]))
    return np.array(cloud.normals)


@kernel
def _join_neighbours(
    points: Array, planes: Array, neighbours: Array, flat: Array, fans: Array
) -> None:
    """Walk round each point from its nearest neighbour, both ways if a border is in the way."""
    count = neighbours.shape[1]
    for point in range(len(points)):
        start, reach, farthest = -1, 0.0, np.inf
        for k in range(count):
            for axis in range(3):
                flat[k, axis] = 0.0
                for i in range(3):
                    offset = points[neighbours[point, k], i] - points[point, i]
                    flat[k, axis] += planes[point, axis, i] * offset
            square = flat[k, 0] ** 2 + flat[k, 1] ** 2 + flat[k, 2] ** 2
            if k == 7:
                farthest = 25 * square  # or a small clump of strays would reach the object
            reach = min(square, farthest)
            if square > farthest or 2 * flat[k, 2] ** 2 > square:  # on another sheet
                flat[k, 0] = flat[k, 1] = 0.0
            elif start < 0:
                start = k
        made, way, a = 0, 1.0, start
        while start >= 0 and made < fans.shape[1]:
            ax, ay = flat[a, 0], flat[a, 1]
            best, lowest = -1, np.inf
            for b in range(count):
                bx, by = flat[b, 0], flat[b, 1]
                area = way * (ax * by - ay * bx)
                if area > 1e-9 * reach:
                    cotangent = (bx * (bx - ax) + by * (by - ay)) / area  # of the angle at b
                    if cotangent < lowest:
                        best, lowest = b, cotangent
            # A circle wider than the neighbourhood spans a gap.
            if best < 0 or (ax * ax + ay * ay) * (1 + lowest * lowest) > 1.2 * reach:
                if way < 0:
                    break
                way, a = -1.0, start
                continue
            fans[point, made, 0] = point
            fans[point, made, 1] = neighbours[point, a]
            fans[point, made, 2] = neighbours[point, best]
            made, a = made + 1, best
            if a == start:
                break
