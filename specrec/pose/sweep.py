"""Slide an object over a table, on each of its resting sides and at every turn.

The table fixes an object's size and tilt wherever it stands, so few enough poses remain to try them
all, and no mask is needed. Within a small cell of the photo a pose's points keep their offsets, so
its score at every pixel there is a sum of shifted maps (as in Hinterstoisser et al., 2012).
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from specrec.compiled import kernel
from specrec.pose.atlas import UNIT, Atlas
from specrec.pose.edges import NORMAL_X, NORMAL_Y, OFFSET, SLOPE, find_edges
from specrec.pose.palette import INKS, palette_of, sort_inks
from specrec.pose.samples import LENGTH, TANGENT
from specrec.pose.scenery import Scenery
from specrec.pose.steps import locate, single
from specrec.scene import Array, Camera

_RADIUS, _FARTHEST = 22, 0.45  # the object's, in the maps' pixels; and the least share of that
_CELL, _PAD = 16, 48
_CELLS, _TURNS = 80, 32
_POINTS = 32, 20, 32  # on the outline, on creases and inside
# The maps: edges in each of some directions for the outline, the same for creases, each ink's odds,
# and the price of the object's colour just outside it.
_WAYS = 8
_INK_MAPS, _SPILL_MAP = 2 * _WAYS, 2 * _WAYS + INKS
_OUTLINE, _CREASES, _SPILL = 5.0, 5.0, 0.3  # in log odds of colour
_ON_BORDERS = 0.6  # of an edge's worth to the outline depends on a region's border being there
_FAINT_SLOPE = 0.025
_SPILL_GAP = 3  # pixels
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def sweep(
    scenery: Scenery,
    atlas: Atlas,
    sides: Array,
    table: tuple[Array, float],
    distance: float,
    prior: Callable[[Array], Array],
) -> tuple[Array, Array, Array]:
    """The rotation, translation and score of each attitude's best place in each likely cell.

    `table` is its normal and the camera's height. That, the `distance` of what stands on it and the
    translations that `prior` scores are in the object's radii.
    """
    (up, height), zoom = table, min(1.0, _RADIUS * distance / scenery.cues.camera.fx)
    camera = scenery.cues.camera.resized(np.full(2, -_PAD / zoom), (zoom, zoom))
    outlines, creases, inside = (
        np.ascontiguousarray(points[:, :count, :7]) / np.float32(UNIT)
        for points, count in zip(
            (atlas.outlines, atlas.creases, atlas.pairs[:, 0].swapaxes(1, 2)), _POINTS, strict=True
        )
    )
    paint = atlas.paint(_POINTS[2])
    inks = sort_inks(paint)
    inside[..., LENGTH] = inks.reshape(len(inside), -1)
    maps = _maps(scenery, zoom, paint, inks)

    turns = Rotation.from_rotvec(np.arange(_TURNS)[:, None] * 2 * np.pi / _TURNS * up)
    upright = (turns * Rotation.align_vectors(up, side[:3])[0] for side in sides)
    rotations = Rotation.concatenate(list(upright)).as_matrix()
    drops = height - sides[:, 3].repeat(_TURNS)
    cells = _likely_cells(maps, camera, up, drops.mean(), prior)
    found = np.full((len(cells), len(rotations), 4), -np.inf)
    views = (
        atlas.rotations[:, 2].T.copy(),
        outlines,
        creases,
        atlas.pair_directions.T.copy(),
        inside,
    )
    _slide(maps, np.array(camera), cells, rotations.reshape(-1, 9), drops, up, *views, found)
    is_tried = np.isfinite(found[..., 3])
    translations, scores = found[is_tried, :3], found[is_tried, 3]
    return rotations[np.nonzero(is_tried)[1]], translations, scores + prior(translations)


def _maps(scenery: Scenery, zoom: float, paint: Array, inks: Array) -> Array:
    def small(image: Array) -> Array:
        return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

    roots = cv2.GaussianBlur(small(scenery.roots), (0, 0), 0.3 + 0.3 * (1 - zoom))
    grey = roots @ np.full(3, 1 / 3, np.float32)
    edges = find_edges(cv2.merge([grey, roots - grey[..., None]]))
    slopes = np.square(edges[..., SLOPE] / (0.5 + cv2.blur(grey, (5, 5))))
    strength = slopes / (slopes + _FAINT_SLOPE**2) * (np.abs(edges[..., OFFSET]) < 0.7)
    bordered = 1 - _ON_BORDERS * np.maximum(1 - small(scenery.borders) / zoom, 0)

    maps = np.zeros((_SPILL_MAP + 1, *grey.shape), np.float32)
    for way, angle in enumerate(np.linspace(0, np.pi, _WAYS, endpoint=False, dtype=np.float32)):
        along = edges[..., NORMAL_X] * np.cos(angle) + edges[..., NORMAL_Y] * np.sin(angle)
        along = strength * np.square(np.square(np.square(along)))
        for place, image in ((way, _OUTLINE * bordered * along), (_WAYS + way, _CREASES * along)):
            maps[place] = cv2.GaussianBlur(cv2.dilate(image, _CROSS), (5, 5), 0.8)
    for part in (maps[:_WAYS], maps[_WAYS:_INK_MAPS]):  # in clutter, any outline finds some edges
        chance = part.mean(axis=0)
        part -= (cv2.blur(chance, (_RADIUS, _RADIUS)) + chance.mean()) / 2
    if paint.any():
        for ink in np.unique(inks):
            maps[_INK_MAPS + ink] = small(scenery.colours.odds(palette_of(paint[inks == ink])))
            maps[_SPILL_MAP] -= _SPILL * np.float32(np.mean(inks == ink)) * maps[_INK_MAPS + ink]
        maps[_SPILL_MAP] = np.minimum(maps[_SPILL_MAP], 0)
    margins = _PAD, _PAD + _CELL
    return np.pad(maps * (1 - small(scenery.cues.hidden)), [(0, 0), margins, margins])


def _likely_cells(
    maps: Array, camera: Camera, up: Array, drop: float, prior: Callable[[Array], Array]
) -> Array:
    """The corners of the cells that have the object's colours or edges, and lie on the table."""
    appeal = maps[_INK_MAPS:_SPILL_MAP].mean(axis=0) + 0.3 * maps[:_WAYS].max(axis=0)
    appeal = cv2.dilate(cv2.blur(appeal, (_RADIUS, _RADIUS)), np.ones((_CELL, _CELL), np.uint8))
    last_row, last_column = np.array(appeal.shape) - _PAD - _CELL
    corners = np.mgrid[_PAD:last_column:_CELL, _PAD:last_row:_CELL].reshape(2, -1).T
    middles = corners + _CELL // 2
    rays = np.column_stack([middles - np.array(camera[2:]), np.full(len(middles), camera.fx)])
    radii = -(rays @ up) / drop
    near = np.flatnonzero(radii > _FARTHEST * _RADIUS)
    merits = appeal[middles[near, 1], middles[near, 0]] + prior(rays[near] / radii[near, None])
    return corners[near[np.argsort(-merits, kind="stable")[:_CELLS]]]


@kernel
def _slide(
    maps: Array,
    camera: Array,
    cells: Array,
    rotations: Array,
    drops: Array,
    up: Array,
    directions: Array,
    outlines: Array,
    creases: Array,
    inside_directions: Array,
    inside: Array,
    found: Array,
) -> None:
    """Fill `found`, (cells, rotations, 4), with the best translation and its score."""
    focal, cx, cy = camera[0], camera[2], camera[3]
    count = 2 * outlines.shape[1] + creases.shape[1] + inside.shape[1]
    taps, weights = np.zeros((count, 3), np.float32), np.zeros(count, np.float32)
    placed, sums = np.full(13, focal), np.zeros(_CELL * _CELL // 2, np.float32)
    for cell in range(len(cells)):
        left, top = cells[cell]
        x, y = (left + _CELL / 2 - cx) / focal, (top + _CELL / 2 - cy) / focal
        for n in range(len(rotations)):
            depth = -drops[n] / (x * up[0] + y * up[1] + up[2])
            if not 2 < depth < 1e4:
                continue
            for k in range(9):
                placed[k] = rotations[n, k]
            placed[9], placed[10], placed[11] = x * depth, y * depth, depth
            pose = single(placed)
            view, wide = _nearest(directions, pose), _nearest(inside_directions, pose)
            _place_taps(pose, outlines[view], creases[view], inside[wide], taps, weights)
            best = _best_place(maps, taps, weights, left - focal * x, top - focal * y, sums)
            row, column = divmod(best, _CELL)
            found[cell, n, 0] = (left + column - cx) / focal * depth
            found[cell, n, 1] = (top + 2 * row - cy) / focal * depth
            found[cell, n, 2], found[cell, n, 3] = depth, sums[best]


@kernel
def _nearest(directions: Array, pose: tuple) -> int:
    """Which of (3, n) directions in the object's axes is most nearly that of the line of sight."""
    x = pose[0] * pose[9] + pose[3] * pose[10] + pose[6] * pose[11]
    y = pose[1] * pose[9] + pose[4] * pose[10] + pose[7] * pose[11]
    z = pose[2] * pose[9] + pose[5] * pose[10] + pose[8] * pose[11]
    best, view = np.float32(-np.inf), 0
    for k in range(directions.shape[1]):
        value = directions[0, k] * x + directions[1, k] * y + directions[2, k] * z
        if value > best:
            best, view = value, k
    return view


@kernel
def _place_taps(
    pose: tuple, outline: Array, creases: Array, inside: Array, taps: Array, weights: Array
) -> None:
    """Each point's map, its place from the principal point, and its weight."""
    inner = creases[0, LENGTH] / (creases[0, LENGTH] + outline[0, LENGTH] / 2 + 1e-6)
    tap = 0
    for kind, points in enumerate((outline, creases, inside)):
        weight = (inner if kind == 1 else 1.0) / len(points)
        for i in range(len(points)):
            place = locate(pose, points[i, 0], points[i, 1], points[i, 2])
            u, v, channel = pose[12] * place[3], pose[12] * place[4], _INK_MAPS + points[i, LENGTH]
            if kind < 2:
                t = locate(pose, points[i, TANGENT], points[i, TANGENT + 1], points[i, TANGENT + 2])
                nx, ny = t[1] - place[4] * t[2], place[3] * t[2] - t[0]
                inverse = 1 / (abs(nx) + abs(ny) + 1e-9)
                angle = ny * inverse * np.sign(nx)  # in right angles, to within 4 degrees
                channel = kind * _WAYS + int((angle + 2) * _WAYS / 2 + 0.5) % _WAYS
                if kind == 0:
                    out = 1.25 * _SPILL_GAP * inverse
                    taps[tap, 0], taps[tap, 1], taps[tap, 2] = (
                        _SPILL_MAP,
                        u - out * nx,
                        v - out * ny,
                    )
                    weights[tap] = weight
                    tap += 1
            taps[tap, 0], taps[tap, 1], taps[tap, 2], weights[tap] = channel, u, v, weight
            tap += 1


@kernel
def _best_place(maps: Array, taps: Array, weights: Array, x: float, y: float, sums: Array) -> int:
    """Score every pixel of every other row of a cell, for taps that are shifted by (x, y)."""
    flat, (_, rows, columns) = maps.ravel(), maps.shape
    sums[:] = 0
    for i in range(len(taps)):
        column = min(max(int(x + taps[i, 1] + 0.5), 0), columns - _CELL)
        row = min(max(int(y + taps[i, 2] + 0.5), 0), rows - _CELL)
        weight, first = weights[i], (int(taps[i, 0]) * rows + row) * columns + column
        for r in range(_CELL // 2):
            start = np.uint64(first + 2 * r * columns)
            for c in range(_CELL):
                sums[r * _CELL + c] += weight * flat[start + np.uint64(c)]
    place, best = 0, sums[0]
    for k in range(len(sums)):
        if sums[k] > best:
            place, best = k, sums[k]
    return place
