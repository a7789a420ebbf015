"""Turn a point cloud into triangles with normals.

Each point is joined to its Delaunay neighbours in its own tangent plane (Gopi, Krishnan and Silva).
Unlike a Poisson surface this invents nothing beyond the points, so a single view keeps its outline
and a handle its hole, and it needs no agreement on which way the normals face.
"""

import numpy as np

from specrec.compiled import kernel
from specrec.errors import InputError
from specrec.geometry.repair import drop_strays
from specrec.geometry.support import SAMPLES, Warn, find_support, ignore
from specrec.geometry.topology import distinct_faces, drop_unused, group_rows, mean_by
from specrec.geometry.vectors import bounds, dot, unit
from specrec.scene import Array

_NEIGHBOURS = 32
_MAX_FAN = 12
_FIT_SIZES = (9, 14, 22, 34, 54, 86, 136)  # points to which a tangent plane may be fitted
_FIT_NOISE = 0.06  # radians of noise in a normal that are worth more points


def mesh_cloud(
    points: Array, *, resolution: int, warn: Warn = ignore, keep_support: bool = False
) -> tuple[Array, Array, Array]:
    """Vertices (v, 3), faces (f, 3) and unit normals (v, 3), without the cloud's stray points.

    Normals point away from the cloud's centre, and faces may overlap. `warn` is told of a table or
    turntable under the object.
    """
    given = points[np.isfinite(points).all(axis=1)].astype(np.float64, copy=False)
    given = given[group_rows(given + 0.0)[0]]
    points, centre, size = _tidy(given, resolution)
    if not keep_support and (support := find_support(_surface_samples(points) * size + centre)):
        support.report(warn, removed=support.sheet)
        if support.sheet:
            points, centre, size = _tidy(given[~support.holds(given)], resolution)

    fitted = _plane_size(points)
    neighbours = _nearest(points, max(fitted, 1 + _NEIGHBOURS))[0]
    normals = _fit_normals(points, neighbours[:, :fitted])
    neighbours = neighbours[:, 1 : 1 + _NEIGHBOURS].copy()
    fans = np.zeros((len(points), _MAX_FAN, 3), np.int32)
    tangents = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    planes = np.stack([tangents, np.cross(normals, tangents), normals], axis=1)
    _join_neighbours(points, planes, neighbours, np.empty((_NEIGHBOURS, 3)), fans)

    faces = drop_strays(points, distinct_faces(fans.reshape(-1, 3)))
    used, faces = drop_unused(faces, len(points))
    points, normals = points[used], normals[used]
    inward = dot(normals, points - np.mean(bounds(points), axis=0)) < 0
    return points * size + centre, faces, np.where(inward[:, None], -normals, normals)


def _tidy(points: Array, resolution: int) -> tuple[Array, Array, float]:
    """Points of about unit extent, thinned and without strays, and the centre and size they had."""
    _check_count(points)
    low, high = np.quantile(points[:: 1 + len(points) // 200_000], [0.02, 0.98], axis=0)
    centre, size, cell = (low + high) / 2, (high - low).max() or 1.0, 0.6 / resolution
    points = _thin((points - centre) / size, max(100_000, 6 * resolution**2), cell=cell)
    _check_count(points)
    points = points[~_isolated(points, cell)]
    _check_count(points)
    return points, centre, size


def _surface_samples(points: Array) -> Array:
    """Some of the points, without any thin haze of strays round them."""
    points = np.random.default_rng(0).permutation(points)
    room = _nearest(points, 9, slice(SAMPLES))[1].mean(axis=1)
    return points[:SAMPLES][room < 3 * np.median(room)]


def _cells(points: Array, cell: float) -> tuple[Array, Array]:
    return group_rows(np.floor(points / cell).astype(np.float32) + 0.0)


def _check_count(points: Array) -> None:
    if len(points) < 100:
        raise InputError(f"the scan has no faces and only {len(points)} points. Export it again")


def _thin(points: Array, most: int, *, cell: float) -> Array:
    """Average the points in cells of at least this size, until at most `most` are left."""
    if len(points) <= most:
        return points
    while True:
        first, groups = _cells(points, cell)
        if len(first) <= most:
            return mean_by(groups, points)
        cell *= 1.05 * (len(first) / most) ** 0.4


def _nearest(points: Array, count: int, probes: slice = slice(None)) -> tuple[Array, Array]:
    """The indices (n, count) of the points nearest to each, itself first, and their distances."""
    from scipy.spatial import KDTree

    distances, indices = KDTree(points, balanced_tree=False).query(points[probes], count)
    return indices.astype(np.int32), distances


def _isolated(points: Array, cell: float) -> Array:
    """Points with far more room than their neighbours. Density may vary over the surface."""
    neighbours, distances = _nearest(points, 9)
    room = distances[:, 1:].mean(axis=1)
    usual = np.median(room[_cells(points, cell)[0]])  # so that a dense speck counts for little
    return (room > 2 * np.median(room[neighbours[:, 1:]], axis=1)) | (room > 10 * usual)


def _plane_size(points: Array) -> int:
    """The fewest points to which the cloud's noise allows a tangent plane to be fitted."""
    probes = slice(None, None, 1 + len(points) // 2000)
    neighbours = _nearest(points, min(_FIT_SIZES[-1], len(points)), probes)[0]
    errors = []
    for count in _FIT_SIZES:
        spread = np.linalg.eigvalsh(_scatter(points[neighbours[:, :count]]))
        # The standard error of a fitted slope.
        errors.append(np.median(spread[:, 0] / np.maximum(spread[:, 1], 1e-30)) / (count - 3))
        if errors[-1] < _FIT_NOISE**2:
            break
    return min(_FIT_SIZES[np.argmin(errors)], len(points))


def _fit_normals(points: Array, neighbours: Array) -> Array:
    blocks = np.array_split(neighbours, 1 + len(points) // 10_000)
    return np.concatenate([np.linalg.eigh(_scatter(points[each]))[1][..., 0] for each in blocks])


def _scatter(patches: Array) -> Array:
    patches = patches - patches.mean(axis=1, keepdims=True)
    return patches.transpose(0, 2, 1) @ patches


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
