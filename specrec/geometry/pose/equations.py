"""Normal equations for a step in pose, from the outline and from the shading.

A pose here is eight numbers (p, q, tx, ty, a, b, k, d). It takes a point (x, y, z) of a view to

    (p + iq) (x + az + i (y + bz)) / (1 - kz) + tx + i ty

in the evidence: a similarity, a small turn a and tilt b, and perspective k. Edges are expected d
pixels outside the outline, since shading and a scan's own rim both move them all one way.
"""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array

POSE_TERMS = 8
LIGHT_TERMS = 16
_COLUMNS = POSE_TERMS + LIGHT_TERMS + 1  # the last is the right-hand side
_ONE = np.float32(1)


@kernel
def outline_equations(
    poses: Array, outlines: Array, readings: Array, edges: Array, reach: float, tolerance: float
) -> tuple[Array, Array]:
    """Pull each outline point towards the best edge within `reach` pixels along its normal.

    Returns [JᵀJ | Jᵀr], (n, 8, 9), and each outline's support: 1 if it lies on strong edges
    throughout, and a half if it is everywhere `tolerance` pixels from them.
    """
    count, points = len(poses), outlines.shape[2]
    equations = np.zeros((count, POSE_TERMS, POSE_TERMS + 1))
    support = np.zeros(count)
    rows = np.empty((POSE_TERMS + 1, points), np.float32)
    steps = int(reach)
    for n in range(count):
        p, q, tx, ty = poses[n, 0], poses[n, 1], poses[n, 2], poses[n, 3]
        scale = math.sqrt(p * p + q * q)
        for i in range(points):
            z = outlines[n, 2, i]
            near = 1 / (1 - poses[n, 6] * z)
            x = (outlines[n, 0, i] + poses[n, 4] * z) * near
            y = (outlines[n, 1, i] + poses[n, 5] * z) * near
            out_x, out_y = outlines[n, 3, i], outlines[n, 4, i]
            nx, ny = (p * out_x - q * out_y) / scale, (q * out_x + p * out_y) / scale
            u = p * x - q * y + tx + poses[n, 7] * nx
            v = q * x + p * y + ty + poses[n, 7] * ny
            best = gap = strength = 0.0
            for step in range(-steps, steps + 1):
                column, row = u + step * nx + 0.5, v + step * ny + 0.5
                if not (1 <= column < edges.shape[1] - 1 and 1 <= row < edges.shape[0] - 1):
                    continue
                r, c = np.uint32(row), np.uint32(column)
                ex, ey = edges[r, c, 0], edges[r, c, 1]
                along = ex * nx + ey * ny
                free = edges[r, c, np.uint32(4 + 2 * readings[n] + (along < 0))]
                along *= along
                agreement = free * along * (along / (ex * ex + ey * ey + 1e-9)) ** 3
                distance = (edges[r, c, 2] - u) * nx + (edges[r, c, 3] - v) * ny
                merit = agreement / (1 + (distance / reach) ** 2 * 2)
                better = merit > best
                best = merit if better else best
                gap = distance if better else gap
                strength = agreement if better else strength
            closeness = 1 / (1 + (gap / tolerance) ** 2)
            support[n] += strength * closeness / points
            weight = math.sqrt(strength * closeness / points)
            rows[0, i] = weight * (nx * x + ny * y)
            rows[1, i] = weight * (ny * x - nx * y)
            rows[2, i] = weight * nx
            rows[3, i] = weight * ny
            weight_z = weight * scale * near * z
            rows[4, i] = weight_z * out_x
            rows[5, i] = weight_z * out_y
            rows[6, i] = weight_z * (out_x * x + out_y * y)
            rows[7, i] = weight
            rows[8, i] = weight * gap
        _products(rows, equations[n])
    return equations, support


@kernel
def shading_equations(
    poses: Array,
    pairs: Array,
    shading: Array,
    lamps: Array,
    weights: Array,
    noise: Array,
    GM: float,
    RT: bool,
) -> tuple[Array, Array, Array, Array]:
    """Explain the step in log grey across each pair by the step in a function of the normal.

    Steps ignore albedo, cast shadows and interreflection, except at their borders. The function
    is a sum of LIGHT_TERMS terms: harmonics to order 2, the shading from one lamp, and lobes
    around the normal of the brightest spot. `lamps` (n, 4) holds that lamp and the ambient
    level; it, the terms' `weights` and the `noise` level come from the previous step.

    Returns [JᵀJ | Jᵀr] for the pose's step and the weights; the equations for the next `lamps`;
    the typical residual; and the typical step, which is the residual with no model at all.
    """
    count, size = len(poses), pairs.shape[3]
    equations = np.zeros((count, _COLUMNS - 1, _COLUMNS))
    lamp_equations = np.zeros((count, 4, 5))
    residual, contrast = np.zeros(count), np.zeros(count)
    ends = np.zeros((_COLUMNS, 2 * size), np.float32)
    grey = np.empty(2 * size, np.float32)
    lamp_rows = np.empty((5, 2 * size), np.float32)
    rows = np.empty((_COLUMNS, size), np.float32)
    trust = np.zeros(2 * size, np.float32)
    errors = np.empty(size, np.float32)
    for n in range(count):
        points = pairs[n].reshape(6, 2 * size)
        _sample(poses[n], points, shading, ends, grey, trust)
        _light_terms(points, grey, lamps[n], ends, lamp_rows)
        _products(lamp_rows, lamp_equations[n])

        for i in range(size):
            errors[i] = ends[_COLUMNS - 1, i] - ends[_COLUMNS - 1, size + i]
        for term in range(LIGHT_TERMS):
            weight, column = np.float32(weights[n, term]), POSE_TERMS + term
            for i in range(size):
                errors[i] -= weight * (ends[column, i] - ends[column, size + i])
        seen = total_error = total_step = np.float32(1e-6)
        level = np.float32(noise[n])
        for i in range(size):
            valid = np.float32((grey[i] > 0) & (grey[size + i] > 0)) * min(
                trust[i], trust[size + i]
            )
            step = ends[_COLUMNS - 1, i] - ends[_COLUMNS - 1, size + i]
            seen += valid
            total_error += valid * (
                np.sqrt(np.sqrt(abs(errors[i]) + np.float32(0.002)))
                if RT
                else np.sqrt(abs(errors[i]) + np.float32(0.002))
            )
            total_step += valid * (
                np.sqrt(np.sqrt(abs(step) + np.float32(0.002)))
                if RT
                else np.sqrt(abs(step) + np.float32(0.002))
            )
            errors[i] = np.sqrt(
                valid
                / (
                    (level * level + errors[i] * errors[i])
                    * (_ONE + np.float32(GM) * (errors[i] / level) ** 2)
                )
            )
        residual[n], contrast[n] = (
            (total_error / seen) ** (4 if RT else 2),
            (total_step / seen) ** (4 if RT else 2),
        )
        for column in range(_COLUMNS):
            for i in range(size):
                rows[column, i] = errors[i] * (ends[column, i] - ends[column, size + i])
        _products(rows, equations[n])
        equations[n] /= seen + 1
    return equations, lamp_equations, residual, contrast


@kernel
def _sample(
    pose: Array, points: Array, shading: Array, ends: Array, grey: Array, trust: Array
) -> None:
    """Read log grey at each point, and how it falls with each term of the pose."""
    p, q, tx, ty = (
        np.float32(pose[0]),
        np.float32(pose[1]),
        np.float32(pose[2]),
        np.float32(pose[3]),
    )
    a, b, k = np.float32(pose[4]), np.float32(pose[5]), np.float32(pose[6])
    for i in range(len(grey)):
        z = points[2, i]
        near = _ONE / (_ONE - k * z)
        x, y = (points[0, i] + a * z) * near, (points[1, i] + b * z) * near
        u, v = p * x - q * y + tx, q * x + p * y + ty
        if not (0 <= u < shading.shape[1] - 1 and 0 <= v < shading.shape[0] - 1):
            grey[i] = -1
            continue
        c, r = np.uint32(u), np.uint32(v)
        c1, r1 = np.uint32(c + 1), np.uint32(r + 1)
        u, v = u - np.float32(c), v - np.float32(r)
        w00, w01, w10, w11 = (_ONE - v) * (_ONE - u), (_ONE - v) * u, v * (_ONE - u), v * u
        s = shading
        value = w00 * s[r, c, 0] + w01 * s[r, c1, 0] + w10 * s[r1, c, 0] + w11 * s[r1, c1, 0]
        gx = -(w00 * s[r, c, 1] + w01 * s[r, c1, 1] + w10 * s[r1, c, 1] + w11 * s[r1, c1, 1])
        gy = -(w00 * s[r, c, 2] + w01 * s[r, c1, 2] + w10 * s[r1, c, 2] + w11 * s[r1, c1, 2])
        grey[i] = w00 * s[r, c, 3] + w01 * s[r, c1, 3] + w10 * s[r1, c, 3] + w11 * s[r1, c1, 3]
        along_x, along_y = (p * gx + q * gy) * near * z, (p * gy - q * gx) * near * z
        trust[i] = s[r, c, 4] * w00 + s[r, c1, 4] * w01 + s[r1, c, 4] * w10 + s[r1, c1, 4] * w11
        ends[0, i] = gx * x + gy * y
        ends[1, i] = gy * x - gx * y
        ends[2, i] = gx
        ends[3, i] = gy
        ends[4, i] = along_x
        ends[5, i] = along_y
        ends[6, i] = along_x * x + along_y * y
        ends[_COLUMNS - 1, i] = value


@kernel
def _light_terms(points: Array, grey: Array, lamp: Array, ends: Array, lamp_rows: Array) -> None:
    """Evaluate the functions of the normal, and set up grey = ambient + max(lamp · normal, 0)."""
    size = len(grey)
    brightest, mean = 0, np.float32(0)
    for i in range(size):
        mean += max(grey[i], np.float32(0)) / np.float32(size)
    peak = grey[0]
    for i in range(size):
        if grey[i] > peak:
            brightest, peak = i, grey[i]
    px, py, pz = points[3, brightest], points[4, brightest], points[5, brightest]
    hx = hy = hz = np.float32(1e-9)
    for i in range(size):
        nx, ny, nz = points[3, i], points[4, i], points[5, i]
        excess = max(grey[i] - np.float32(0.6) * peak, np.float32(0))
        weight = excess * excess * max(nx * px + ny * py + nz * pz - np.float32(0.9), np.float32(0))
        hx, hy, hz = hx + weight * nx, hy + weight * ny, hz + weight * nz
    length = np.sqrt(hx * hx + hy * hy + hz * hz)
    hx, hy, hz = hx / length, hy / length, hz / length

    power = math.sqrt(lamp[0] ** 2 + lamp[1] ** 2 + lamp[2] ** 2) + 1e-9
    lx, ly, lz = (
        np.float32(lamp[0] / power),
        np.float32(lamp[1] / power),
        np.float32(lamp[2] / power),
    )
    ambient = np.float32(min(max(lamp[3] / power, 0.05), 1.0))
    nx_, ny_, nz_ = points[3], points[4], points[5]
    t = POSE_TERMS
    for i in range(size):
        ends[t, i], ends[t + 1, i], ends[t + 2, i] = nx_[i], ny_[i], nz_[i]
    for term in range(5):
        first, second = points[3 + (term + 1) // 4], points[3 + (term + term // 3) % 3]
        for i in range(size):
            ends[t + 3 + term, i] = first[i] * second[i]
    for i in range(size):
        facing = nx_[i] * lx + ny_[i] * ly + nz_[i] * lz
        lit = np.float32(0.5) * (facing + np.sqrt(facing * facing + np.float32(0.003)))
        ends[t + 8, i] = lit / (lit + ambient)
        ends[t + 9, i] = lit
        ends[t + 10, i] = lit / (lit + np.float32(3) * ambient)
    for lobe in range(3):
        sharpness = np.float32(12 * 4**lobe)
        for i in range(size):
            fall = _ONE + sharpness * (_ONE - nx_[i] * hx - ny_[i] * hy - nz_[i] * hz)
            ends[t + 11 + lobe, i] = _ONE / (fall * fall)
    for axis in range(2):  # these two let the highlight's centre move
        centre = hy if axis else hx
        for i in range(size):
            ends[t + 14 + axis, i] = ends[t + 12, i] * (points[3 + axis, i] - centre)
    for i in range(size):
        # Highlights would pull the lamp towards the camera, so bright pixels count for less.
        weight = np.float32(grey[i] > 0) * mean / (mean + abs(grey[i]) + np.float32(1e-9))
        lamp_rows[3, i], lamp_rows[4, i] = weight, weight * min(grey[i], np.float32(3) * mean)
    for axis in range(3):
        for i in range(size):
            lit = np.float32(nx_[i] * lx + ny_[i] * ly + nz_[i] * lz > 0)
            lamp_rows[axis, i] = lamp_rows[3, i] * lit * points[3 + axis, i]


@kernel
def _products(rows: Array, out: Array) -> None:
    """`out = rows[:-1] @ rows.T`."""
    for i in range(out.shape[0]):
        for j in range(i, out.shape[1]):
            total = np.float32(0)
            for k in range(rows.shape[1]):
                total += rows[i, k] * rows[j, k]
            out[i, j] = total
            if j < out.shape[0]:
                out[j, i] = total
