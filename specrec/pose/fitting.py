"""Robust Gauss-Newton on SE(3) and the focal length, for many poses at once.

A step turns the object about its centre (3 terms), moves that centre across the photo (2), scales
it (1), and lengthens the lens while keeping that scale (1). Edges, the region's outline and the
shading all pull in the same equations, since a turn can mimic a change of light.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from specrec.compiled import kernel
from specrec.pose.cues import FORGIVEN, Cues
from specrec.pose.edges import NORMAL_X, NORMAL_Y, OFFSET, SLOPE
from specrec.pose.lamp import LAMP_TERMS, lamp_rows
from specrec.pose.least_squares import accumulate, solve
from specrec.pose.samples import ALBEDO, LENGTH, NORMAL, TANGENT, Samples
from specrec.scene import Array

POSE_TERMS = 7
_LIGHT_TERMS = 9 + LAMP_TERMS + 1  # a quadratic in the normal, a lamp, and the albedo's strength
_TERMS = POSE_TERMS + _LIGHT_TERMS
_DAMPING = np.array([1e-6] * POSE_TERMS + [0.01] * _LIGHT_TERMS)
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_PRIOR = 0.01  # neighbours err alike, so all the edges are worth about a hundred points
_FIXED_TILT = 0.005  # radians
_NEAREST, _FARTHEST = 1.3, 1e4  # radii from the camera to the object's centre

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
    known = priors.is_fixed, priors.landmarks, np.ascontiguousarray(cues.landmarks)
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
    system, solution = np.zeros((_TERMS, _TERMS + 1)), np.zeros(_TERMS)
    edge_rows, pulls = (
        np.zeros((POSE_TERMS + 1, outlines.shape[1]), np.float32),
        np.zeros(outlines.shape[1], np.float32),
    )
    count = pairs.shape[3]
    rows, seen = np.zeros((_TERMS + 1, count), np.float32), np.zeros((2, 6, count), np.float32)
    trust, shares = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for n in range(len(poses)):
        ends, measure = pairs[n], measures[n]
        has_shading = shaded > 0 and np.abs(ends[0, NORMAL:ALBEDO, 0]).sum() > 0
        if has_shading:
            _light_rows(ends, rows)
        solution[:] = 0
        for step in range(len(reaches) + 1):
            pose, is_last = _single(poses[n]), step == len(reaches)
            system[:] = 0
            if has_shading:
                _read_ends(pose, ends, shading, camera, seen)
                _pose_rows(pose, ends, seen, rows, trust)
                if step == 0:
                    lamp_rows(ends, seen[:, 0], seen[:, 3], rows[POSE_TERMS + 9 : _TERMS - 1])
                for _ in range(3 * (step == 0) + 2 * is_last):  # the lighting alone
                    _weigh_pairs(rows, trust, solution, shares)
                    accumulate(rows, shares, 1.0, POSE_TERMS, system)
                    solve(system, POSE_TERMS, _TERMS, _DAMPING, solution)
                    system[:] = 0
                measure[_SHADING] = _weigh_pairs(rows, trust, solution, shares)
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
                solve(system, 0, _TERMS if has_shading else POSE_TERMS, _DAMPING, solution)
                _move(poses[n], solution)
        if ends[0, ALBEDO + 1, 0] > 0:
            _read_ends(_single(poses[n]), ends, shading, camera, seen)
            measure[_HUE], measure[_PAINT] = _compare_colours(ends, seen)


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
    system[6, _TERMS] += pull * strength * (strength - 1)
    if is_fixed:
        for k, miss in enumerate((-pose[5], pose[2])):
            pull = _PRIOR / (_FIXED_TILT**2 + miss * miss / 4)
            system[k, k] += pull
            system[k, _TERMS] += pull * miss
    for i in range(len(clicks)):
        place = _locate(pose, landmarks[i, 0], landmarks[i, 1], landmarks[i, 2])
        for axis in range(2):
            miss = clicks[i, axis] - pose[12] * place[3 + axis] - camera[2 + axis]
            pull, terms = (
                _PRIOR / (1 + miss * miss / 4),
                _slopes(pose, place, 1.0 - axis, 1.0 * axis),
            )
            for a in range(POSE_TERMS):
                system[a, _TERMS] += pull * terms[a] * miss
                for b in range(a, POSE_TERMS):
                    system[a, b] += pull * terms[a] * terms[b]


@kernel
def _move(pose: Array, step: Array) -> None:
    """Apply a step of the seven terms to a pose, in place."""
    angle = math.sqrt(step[0] ** 2 + step[1] ** 2 + step[2] ** 2) + 1e-12
    x, y, z = step[0] / angle, step[1] / angle, step[2] / angle
    cos, sin = math.cos(min(angle, 0.3)), math.sin(min(angle, 0.3))
    for column in range(3):
        a, b, c = pose[column], pose[3 + column], pose[6 + column]
        along = (1 - cos) * (x * a + y * b + z * c)
        pose[column] = cos * a + sin * (y * c - z * b) + along * x
        pose[3 + column] = cos * b + sin * (z * a - x * c) + along * y
        pose[6 + column] = cos * c + sin * (x * b - y * a) + along * z
    farther = max(math.exp(-min(max(step[5], -0.2), 0.2)), _NEAREST / pose[11])
    longer = 1 / (1 - min(max(step[6], -1.0), 0.5))
    pose[9] = (pose[9] + step[3] * pose[11] / pose[12]) * farther
    pose[10] = (pose[10] + step[4] * pose[11] / pose[12]) * farther
    if abs(step[6]) > 1e-6:  # a known lens stays as it is
        longer = min(max(longer, _NEAREST / (pose[11] * farther)), _FARTHEST / (pose[11] * farther))
    else:
        longer = 1.0
    pose[11] *= farther * longer
    pose[12] *= longer


@kernel
def _single(pose: Array) -> tuple:
    """A pose as plain single-precision numbers, which stay in registers and let loops vectorise."""
    p, f = pose, np.float32
    return (
        f(p[0]),
        f(p[1]),
        f(p[2]),
        f(p[3]),
        f(p[4]),
        f(p[5]),
        f(p[6]),
        f(p[7]),
        f(p[8]),
        f(p[9]),
        f(p[10]),
        f(p[11]),
        f(p[12]),
    )


@kernel
def _locate(pose: tuple, px: Any, py: Any, pz: Any) -> tuple:
    """A point turned to the camera's axes, its ray's slopes, and the pixels in a radius there."""
    qx = pose[0] * px + pose[1] * py + pose[2] * pz
    qy = pose[3] * px + pose[4] * py + pose[5] * pz
    qz = pose[6] * px + pose[7] * py + pose[8] * pz
    near = _ONE / (qz + pose[11])
    return qx, qy, qz, (qx + pose[9]) * near, (qy + pose[10]) * near, pose[12] * near


@kernel
def _slopes(pose: tuple, place: tuple, dx: Any, dy: Any) -> tuple:
    """How far a located point moves along (dx, dy) in the photo, for a unit of each term."""
    qx, qy, qz, x, y, scale = place
    gx, gy = scale * dx, scale * dy
    gz = -(gx * x + gy * y)
    across = pose[11] / pose[12]
    return (
        qy * gz - qz * gy,
        qz * gx - qx * gz,
        qx * gy - qy * gx,
        gx * across,
        gy * across,
        gx * qx + gy * qy + gz * qz,
        -gz * qz,
    )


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
        place = _locate(pose, points[i, 0], points[i, 1], points[i, 2])
        u, v = pose[12] * place[3] + cx, pose[12] * place[4] + cy
        is_hidden = hidden[
            np.uint32(min(max(_ZERO, v), np.float32(len(hidden) - 1))),
            np.uint32(min(max(_ZERO, u), np.float32(hidden.shape[1] - 1))),
        ]
        unseen += is_hidden
        if is_hidden > 0 or not (steps + 1 < u < last_column and steps + 1 < v < last_row):
            continue
        turned = _locate(pose, points[i, TANGENT], points[i, TANGENT + 1], points[i, TANGENT + 2])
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
        terms = _slopes(pose, place, nx, ny)
        for k in range(POSE_TERMS):
            rows[k, i] = terms[k]
        rows[POSE_TERMS, i], pulls[i] = target / (pull + np.float32(1e-9)), pull / len(points)
    # Were hidden points quite free, any object could fit by showing one corner.
    counted = len(points) - FORGIVEN * min(float(unseen), len(points) / 2)
    return support / counted, within / counted, agreement / counted, counted / len(points)


@kernel
def _light_rows(ends: Array, rows: Array) -> None:
    """The step across each pair in a quadratic of the normal, and in the log albedo.

    In the object's own axes these do not change as the pose turns, though the light does.
    """
    for k in range(9):
        one, other = NORMAL + k % 3, NORMAL + (k + k // 6) % 3
        for i in range(ends.shape[2]):
            here, there = ends[0, one, i], ends[1, one, i]
            if k >= 3:
                here, there = here * ends[0, other, i], there * ends[1, other, i]
            rows[POSE_TERMS + k, i] = here - there
    for i in range(ends.shape[2]):
        here = there = np.float32(0.05)
        for k in range(ALBEDO, ALBEDO + 3):
            here, there = (
                here + ends[0, k, i] * ends[0, k, i],
                there + ends[1, k, i] * ends[1, k, i],
            )
        rows[_TERMS - 1, i] = np.log(here / there) if here != there else _ZERO


@kernel
def _read_ends(pose: tuple, ends: Array, shading: Array, camera: Array, seen: Array) -> None:
    """Read the cues' shading at both ends of each pair into `seen`, (2, 6, pairs).

    The weight is zero where a point faces away or is out of the window.
    """
    cx, cy = np.float32(camera[2]), np.float32(camera[3])
    last_x, last_y = np.float32(shading.shape[1] - 1.001), np.float32(len(shading) - 1.001)
    channels = 6 if ends[0, ALBEDO + 1, 0] > 0 else 4  # hues matter only beside an albedo
    for end in range(2):
        for i in range(ends.shape[2]):
            place = _locate(pose, ends[end, 0, i], ends[end, 1, i], ends[end, 2, i])
            normal = _locate(
                pose, ends[end, NORMAL, i], ends[end, NORMAL + 1, i], ends[end, NORMAL + 2, i]
            )
            u, v = pose[12] * place[3] + cx, pose[12] * place[4] + cy
            facing = -(normal[0] * place[3] + normal[1] * place[4] + normal[2])
            is_seen = (facing > 0.1) & (u > 0) & (u < last_x) & (v > 0) & (v < last_y)
            u, v = u if is_seen else _ZERO, v if is_seen else _ZERO
            c, r = np.uint32(u), np.uint32(v)
            c1, r1, across, down = (
                np.uint32(c + 1),
                np.uint32(r + 1),
                u - np.float32(c),
                v - np.float32(r),
            )
            for k in range(channels):
                upper = shading[r, c, k] + across * (shading[r, c1, k] - shading[r, c, k])
                lower = shading[r1, c, k] + across * (shading[r1, c1, k] - shading[r1, c, k])
                seen[end, k, i] = upper + down * (lower - upper) if is_seen else _ZERO


@kernel
def _pose_rows(pose: tuple, ends: Array, seen: Array, rows: Array, trust: Array) -> None:
    """The step in log grey across each pair, in the last row, and minus its slopes in the pose.

    Steps ignore cast shadows and interreflection, except at their borders.
    """
    for i in range(len(trust)):
        here = _slopes(
            pose,
            _locate(pose, ends[0, 0, i], ends[0, 1, i], ends[0, 2, i]),
            seen[0, 1, i],
            seen[0, 2, i],
        )
        there = _slopes(
            pose,
            _locate(pose, ends[1, 0, i], ends[1, 1, i], ends[1, 2, i]),
            seen[1, 1, i],
            seen[1, 2, i],
        )
        for k in range(POSE_TERMS):
            rows[k, i] = there[k] - here[k]
        rows[_TERMS, i], trust[i] = seen[0, 0, i] - seen[1, 0, i], min(seen[0, 3, i], seen[1, 3, i])


@kernel
def _weigh_pairs(rows: Array, trust: Array, solution: Array, errors: Array) -> float:
    """Leave Cauchy weights in `errors`. Returns the log of the typical step over its residual."""
    errors[:] = rows[_TERMS]
    for k in range(POSE_TERMS, _TERMS):
        amount = np.float32(solution[k])
        for i in range(len(errors)):
            errors[i] -= amount * rows[k, i]
    # Means of roots: nearly geometric, so paint and highlights weigh little.
    seen = left = steps = np.float32(1e-3)
    for i in range(len(errors)):
        seen += trust[i]
        left += trust[i] * np.sqrt(np.sqrt(abs(errors[i]) + np.float32(0.01)))
        steps += trust[i] * np.sqrt(np.sqrt(abs(rows[_TERMS, i]) + np.float32(0.01)))
    noise = 1.2 * (left / seen) ** 4
    variance, share = np.float32(noise * noise), np.float32(1 / len(errors))
    for i in range(len(errors)):
        errors[i] = share * trust[i] / (variance + errors[i] * errors[i])
    return 4 * math.log(steps / left) * float(seen / (seen + 0.1 * len(errors)))


@kernel
def _compare_colours(ends: Array, seen: Array) -> tuple[float, float]:
    """The measures `hue` and `paint`. A hue is the shares of red and of blue in the roots."""
    total = misfit = both = in_photo = in_model = 1e-6
    model = np.empty((2, 3))
    for i in range(ends.shape[2]):
        for end in range(2):
            grey = ends[end, ALBEDO, i] + ends[end, ALBEDO + 1, i] + ends[end, ALBEDO + 2, i] + 0.1
            red, blue = (
                (ends[end, ALBEDO, i] + 0.1 / 3) / grey,
                (ends[end, ALBEDO + 2, i] + 0.1 / 3) / grey,
            )
            model[end, 0], model[end, 1], model[end, 2] = 0.2 * math.log(grey + 0.1), red, blue
            total += seen[end, 3, i]
            misfit += seen[end, 3, i] * math.sqrt(
                (seen[end, 4, i] - red) ** 2 + (seen[end, 5, i] - blue) ** 2
            )
        trust = min(seen[0, 3, i], seen[1, 3, i])
        for k, (channel, gain) in enumerate(((0, 0.1), (4, 1.0), (5, 1.0))):
            step, expected = (
                gain * (seen[0, channel, i] - seen[1, channel, i]),
                model[0, k] - model[1, k],
            )
            both += trust * step * expected
            in_photo += trust * step * step
            in_model += trust * expected * expected
    noise = 2e-4 * total
    return misfit / total + 1e-6, both / math.sqrt((in_photo + noise) * (in_model + noise))
