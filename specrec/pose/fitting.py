"""Robust Gauss-Newton on SE(3) and the focal length, for many poses at once.

Edges, the region's outline and the shading all pull in the same equations, since a turn can mimic a
change of light.
"""

from dataclasses import dataclass

import numpy as np

from specrec.compiled import kernel
from specrec.pose.cues import FORGIVEN, Cues
from specrec.pose.edges import NORMAL_X, NORMAL_Y, OFFSET, SLOPE
from specrec.pose.lamp import lamp_rows
from specrec.pose.least_squares import accumulate, solve
from specrec.pose.samples import ALBEDO, LENGTH, NORMAL, TANGENT, Samples
from specrec.pose.shading import (
    LIGHT_TERMS,
    TERMS,
    compare_colours,
    light_rows,
    pose_rows,
    read_ends,
    weigh_pairs,
)
from specrec.pose.steps import POSE_TERMS, locate, move, single, slopes
from specrec.scene import Array

_DAMPING = np.array([1e-6] * POSE_TERMS + [0.01] * LIGHT_TERMS)
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_PRIOR = 0.01  # neighbours err alike, so all the edges are worth about a hundred points
_FIXED_TILT = 0.005  # radians
_TABLE_TILT, _TABLE_RISE = 0.03, 0.006  # radians, and a share of the distance

MEASURES = (
    "outline",  # the share of the outline that lies on an edge
    "in_region",  # the share of it that lies on the region's outline
    "outline_length",  # in pixels
    "creases",  # the share of the creases that lie on an edge
    "crease_length",
    "shading",  # the log of the typical step in the shading over its residual
    "hue",  # the typical difference of hue from the albedo's, or zero if that is unknown
    "paint",  # the correlation of steps in brightness and hue with the albedo's
    "outline_near",  # the share of the outline that has an edge within reach
    "creases_near",
)
(
    _OUTLINE,
    _IN_REGION,
    _OUTLINE_LENGTH,
    _CREASES,
    _CREASE_LENGTH,
    _SHADING,
    _HUE,
    _PAINT,
    _OUTLINE_NEAR,
    _CREASES_NEAR,
) = range(10)


@dataclass(frozen=True)
class Schedule:
    """How a fit proceeds. There is one step for each reach."""

    reaches: tuple[float, ...]  # how far to look for an edge, in pixels
    region: float  # the pull of the region's outline, relative to that of edges
    shading: float  # likewise; zero leaves the shading out
    tolerance: float  # pixels from an edge at which a point counts a half, when measuring


@dataclass(frozen=True)
class Priors:
    """What is known of n poses besides the photo."""

    is_fixed: Array  # (n,) bool: the object faces the camera
    landmarks: Array  # (n, k, 3), which were clicked at the cues' landmarks; k may be 0
    # (n, 7): a table's normal in the object's axes and in the camera's, and the camera's height
    # above the object's centre. Zero for an object that is not known to rest on one.
    rests: Array


def fit_poses(
    cues: Cues, poses: Array, samples: Samples, priors: Priors, schedule: Schedule
) -> tuple[Array, Array]:
    """Refine (n, 13) poses: a rotation, a translation in radii and a focal length.

    Returns the new poses and their (n, 10) `MEASURES`.
    """
    poses, measures = poses.copy(), np.zeros((len(poses), len(MEASURES)))
    weights = np.array([schedule.region, schedule.shading, schedule.tolerance, cues.focal_error])
    images = cues.edges, cues.distance, cues.hidden, cues.shading
    views = samples.outline, samples.creases, samples.pairs
    known = priors.is_fixed, priors.rests, priors.landmarks, np.ascontiguousarray(cues.landmarks)
    reaches = np.array(schedule.reaches, float)
    _fit(poses, *views, *known, *images, np.array(cues.camera), reaches, weights, measures)
    return poses, measures


@kernel
def _fit(
    poses: Array,
    outlines: Array,
    creases: Array,
    pairs: Array,
    is_fixed: Array,
    rests: Array,
    landmarks: Array,
    clicks: Array,
    edges: Array,
    distance: Array,
    hidden: Array,
    shading: Array,
    camera: Array,
    reaches: Array,
    weights: Array,
    measures: Array,
) -> None:
    region, shaded, tolerance, focal_error = weights
    system, solution = np.zeros((TERMS, TERMS + 1)), np.zeros(TERMS)
    edge_rows, pulls = (
        np.zeros((POSE_TERMS + 1, outlines.shape[1]), np.float32),
        np.zeros(outlines.shape[1], np.float32),
    )
    count = pairs.shape[3]
    rows, seen = np.zeros((TERMS + 1, count), np.float32), np.zeros((2, 6, count), np.float32)
    trust, shares = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for n in range(len(poses)):
        ends, measure = pairs[n], measures[n]
        has_shading = shaded > 0 and np.abs(ends[0, NORMAL:ALBEDO, 0]).sum() > 0
        if has_shading:
            light_rows(ends, rows)
        solution[:] = 0
        for step in range(len(reaches) + 1):
            pose, is_last = single(poses[n]), step == len(reaches)
            system[:] = 0
            if has_shading:
                read_ends(pose, ends, shading, camera, seen)
                pose_rows(pose, ends, seen, rows, trust)
                if step == 0:
                    lamp_rows(ends, seen[:, 0], seen[:, 3], rows[POSE_TERMS + 9 : TERMS - 1])
                for _ in range(3 * (step == 0) + 2 * is_last):  # the lighting alone
                    weigh_pairs(rows, trust, solution, shares)
                    accumulate(rows, shares, 1.0, POSE_TERMS, system)
                    solve(system, POSE_TERMS, TERMS, _DAMPING, solution)
                    system[:] = 0
                measure[_SHADING] = weigh_pairs(rows, trust, solution, shares)
                if not is_last:
                    accumulate(rows, shares, shaded, 0, system)

            reach = max(2.0, 2 * tolerance) if is_last else reaches[step]
            width, scale = tolerance if is_last else reach / 3, pose[12] / pose[11]
            outline, inner = outlines[n, 0, LENGTH] * scale, creases[n, 0, LENGTH] * scale
            photo = edges, distance, hidden, camera
            found = _pull_edges(pose, outlines[n], photo, reach, width, region, edge_rows, pulls)
            measure[_OUTLINE], measure[_OUTLINE_NEAR], measure[_IN_REGION], shown = found
            measure[_OUTLINE_LENGTH] = shown * outline
            accumulate(edge_rows, pulls, 1.0, 0, system)
            if inner > 0:
                found = _pull_edges(pose, creases[n], photo, reach, width, -1.0, edge_rows, pulls)
                measure[_CREASES], measure[_CREASES_NEAR], _, shown = found
                measure[_CREASE_LENGTH] = shown * inner
                accumulate(edge_rows, pulls, min(inner / (outline + 1e-6), 1.5), 0, system)
            if not is_last:
                # What the photo does not fix, such as the turn of a round pot, stays as it is.
                for k in range(3):
                    system[k, k] += 0.002 * scale * scale / (width * width + 1)
                _add_priors(pose, is_fixed[n], landmarks[n], clicks, camera, focal_error, system)
                _add_table(poses[n], rests[n], system)
                solve(system, 0, TERMS if has_shading else POSE_TERMS, _DAMPING, solution)
                move(poses[n], solution)
        if ends[0, ALBEDO + 1, 0] > 0:
            read_ends(single(poses[n]), ends, shading, camera, seen)
            measure[_HUE], measure[_PAINT] = compare_colours(ends, seen)


@kernel
def _add_priors(
    pose: tuple,
    is_fixed: bool,
    landmarks: Array,
    clicks: Array,
    camera: Array,
    focal_error: float,
    system: Array,
) -> None:
    """Hold the lens near the camera's, a fixed object square-on, and landmarks near their clicks.

    All have heavy tails, so that clear evidence overrules them, unless the lens is known.
    """
    strength = camera[0] / pose[12]  # of the perspective; it falls by this for a unit of the term
    pull = _PRIOR / (focal_error**2 + (strength - 1) ** 2 / 4 + 1e-12)
    system[6, 6] += pull * strength * strength
    system[6, TERMS] += pull * strength * (strength - 1)
    if is_fixed:
        for k, miss in enumerate((-pose[5], pose[2])):
            pull = _PRIOR / (_FIXED_TILT**2 + miss * miss / 4)
            system[k, k] += pull
            system[k, TERMS] += pull * miss
    for i in range(len(clicks)):
        place = locate(pose, landmarks[i, 0], landmarks[i, 1], landmarks[i, 2])
        for axis in range(2):
            miss = clicks[i, axis] - pose[12] * place[3 + axis] - camera[2 + axis]
            pull, terms = (
                _PRIOR / (1 + miss * miss / 4),
                slopes(pose, place, 1.0 - axis, 1.0 * axis),
            )
            for a in range(POSE_TERMS):
                system[a, TERMS] += pull * terms[a] * miss
                for b in range(a, POSE_TERMS):
                    system[a, b] += pull * terms[a] * terms[b]


@kernel
def _add_table(pose: Array, rest: Array, system: Array) -> None:
    """Hold an object's side level with the table, and at its height."""
    if rest[6] == 0:
        return
    x = y = z = height = 0.0
    for k in range(3):
        x, y, z = x + pose[k] * rest[k], y + pose[3 + k] * rest[k], z + pose[6 + k] * rest[k]
        height += pose[9 + k] * rest[3 + k]
    up = rest[3], rest[4], rest[5]
    turn = y * up[2] - z * up[1], z * up[0] - x * up[2], x * up[1] - y * up[0]
    pull = _PRIOR / (_TABLE_TILT**2 + (turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2) / 4)
    for a in range(3):
        system[a, TERMS] += pull * turn[a]
        for b in range(a, 3):
            system[a, b] += pull * ((a == b) - up[a] * up[b])
    miss, pixel = -rest[6] - height, pose[11] / pose[12]
    pull = _PRIOR / ((_TABLE_RISE * pose[11]) ** 2 + miss * miss / 4)
    terms = up[0] * pixel, up[1] * pixel, -height
    for a in range(3):
        system[3 + a, TERMS] += pull * terms[a] * miss
        for b in range(a, 3):
            system[3 + a, 3 + b] += pull * terms[a] * terms[b]


@kernel
def _pull_edges(
    pose: tuple,
    points: Array,
    photo: tuple,
    reach: float,
    tolerance: float,
    region: float,
    rows: Array,
    pulls: Array,
) -> tuple:
    """Pull each point to the best edge along its normal, and to the region unless that is negative.

    Fills in weighted `rows`. Returns the shares of the points in view that lie within `tolerance`
    of an edge, within reach of one, and near the region's outline; then the share that is in view.
    """
    edges, distance, hidden, camera = photo
    steps, cx, cy = int(reach), np.float32(camera[2]), np.float32(camera[3])
    last_row, last_column = edges.shape[0] - steps - 2, edges.shape[1] - steps - 2
    falloff, variance = np.float32(2 / (reach * reach)), np.float32(tolerance * tolerance)
    slack, nearness = max(variance, np.float32(1.5**2)), np.float32(0.1 * (region >= 0))
    support = within = agreement = unseen = _ZERO
    for i in range(len(points)):
        pulls[i] = 0
        place = locate(pose, points[i, 0], points[i, 1], points[i, 2])
        u, v = pose[12] * place[3] + cx, pose[12] * place[4] + cy
        is_hidden = hidden[
            np.uint32(min(max(_ZERO, v), np.float32(len(hidden) - 1))),
            np.uint32(min(max(_ZERO, u), np.float32(hidden.shape[1] - 1))),
        ]
        unseen += is_hidden
        if is_hidden > 0 or not (steps + 1 < u < last_column and steps + 1 < v < last_row):
            continue
        turned = locate(pose, points[i, TANGENT], points[i, TANGENT + 1], points[i, TANGENT + 2])
        tx, ty = turned[0] - place[3] * turned[2], turned[1] - place[4] * turned[2]
        inverse = _ONE / np.sqrt(tx * tx + ty * ty + np.float32(1e-12))
        nx, ny = ty * inverse, -tx * inverse
        best = strength = gap = _ZERO
        # An edge shows in the pixels on both sides of it, so a long reach can skip some.
        for step in range(-steps, steps + 1, 1 + (steps > 4)):
            c, r = (
                np.uint32(u + np.float32(step) * nx + _HALF),
                np.uint32(v + np.float32(step) * ny + _HALF),
            )
            along = edges[r, c, NORMAL_X] * nx + edges[r, c, NORMAL_Y] * ny
            parallel = (along * along) * (along * along)
            here = edges[r, c, SLOPE] * parallel * parallel
            away = (np.float32(c) - u) * nx + (np.float32(r) - v) * ny + edges[r, c, OFFSET] * along
            astray = min(nearness * distance[r, c] * distance[r, c], np.float32(2))
            merit = here / ((_ONE + falloff * away * away) * (_ONE + astray))
            is_better = merit > best
            best = merit if is_better else best
            strength, gap = here if is_better else strength, away if is_better else gap
        closeness = strength * variance / (variance + gap * gap)
        support, within = support + closeness, within + strength
        pull = closeness / (variance + np.float32(0.25))
        target = pull * gap
        if region >= 0:
            c, r = np.uint32(u + _HALF), np.uint32(v + _HALF)
            across, down = (
                distance[r, c + 1] - distance[r, c - 1],
                distance[r + 1, c] - distance[r - 1, c],
            )
            rise = _HALF * (across * nx + down * ny)
            off = distance[r, c] + rise * ((u - np.float32(c)) * nx + (v - np.float32(r)) * ny)
            near = rise * rise / (slack + off * off)
            agreement += near * slack
            pull, target = (
                pull + np.float32(region) * near,
                target - np.float32(region) * near * off * rise,
            )
        terms = slopes(pose, place, nx, ny)
        for k in range(POSE_TERMS):
            rows[k, i] = terms[k]
        rows[POSE_TERMS, i], pulls[i] = target / (pull + np.float32(1e-9)), pull / len(points)
    # Were hidden points quite free, any object could fit by showing one corner.
    counted = len(points) - FORGIVEN * min(float(unseen), len(points) / 2)
    return support / counted, within / counted, agreement / counted, counted / len(points)
