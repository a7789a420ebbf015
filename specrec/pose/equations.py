"""Normal equations for a step in the terms of a pose, from the outline and from the shading.

Equations are [JᵀJ | Jᵀr], averaged over the samples. Samples are laid out term by term in single
precision, so that the loops over them vectorise.
"""

import math
from typing import Any

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array

POSE_TERMS = 8
LIGHT_TERMS = 18
_LOG_GREY = POSE_TERMS + LIGHT_TERMS  # the row after the terms
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_LEAST_STEP = np.float32(0.002)  # in log grey; smaller ones are all as good as none


@kernel
def outline_equations(
    poses: Array,
    outlines: Array,
    edges: Array,
    readings: Array,
    which: Array,
    reach: float,
    tolerance: float,
) -> tuple[Array, Array]:
    """Pull each outline point towards the best edge within `reach` pixels along its normal.

    Pose n weighs edges by `readings[which[n]]`. Returns the equations, (n, 8, 9), and each
    outline's support: 1 on strong edges throughout, and a half at `tolerance` pixels from them.
    """
    count, points = len(poses), outlines.shape[2]
    equations = np.zeros((count, POSE_TERMS, POSE_TERMS + 1))
    support = np.zeros(count)
    rows = np.zeros((POSE_TERMS + 1, points), np.float32)
    steps, falloff = int(reach), np.float32(2 / (reach * reach))
    for n in range(count):
        p, q, tx, ty = poses[n, 0], poses[n, 1], poses[n, 2], poses[n, 3]
        scale, reading = math.sqrt(p * p + q * q), readings[which[n]]
        for i in range(points):
            z, out_x, out_y = outlines[n, 2, i], outlines[n, 3, i], outlines[n, 4, i]
            near = 1 / (1 - poses[n, 6] * z)
            x = (outlines[n, 0, i] + poses[n, 4] * z) * near
            y = (outlines[n, 1, i] + poses[n, 5] * z) * near
            nx = np.float32((p * out_x - q * out_y) / scale)
            ny = np.float32((q * out_x + p * out_y) / scale)
            u = np.float32(p * x - q * y + tx + poses[n, 7] * nx)
            v = np.float32(q * x + p * y + ty + poses[n, 7] * ny)
            # Merit and step share one integer, whose maximum needs no unpredictable branch.
            best = 0
            for step in range(2 * steps + 1):
                strength, gap = _edge(edges, reading, u, v, nx, ny, step - steps)
                merit = np.float32(1e6) * strength / (_ONE + falloff * gap * gap)
                best = max(best, int(merit) * 64 + step)
            strength, gap = _edge(edges, reading, u, v, nx, ny, best % 64 - steps)
            share = strength / (points * (1 + (gap / tolerance) * (gap / tolerance)))
            support[n] += share
            weight = math.sqrt(share)
            rows[0, i] = weight * (nx * x + ny * y)
            rows[1, i] = weight * (ny * x - nx * y)
            rows[2, i] = weight * nx
            rows[3, i] = weight * ny
            lever = weight * scale * near * z
            rows[4, i] = lever * out_x
            rows[5, i] = lever * out_y
            rows[6, i] = lever * (out_x * x + out_y * y)
            rows[7, i] = weight
            rows[8, i] = weight * gap
        _products(rows, equations[n], 1.0)
    return equations, support


@kernel
def _edge(edges: Array, reading: Array, u: Any, v: Any, nx: Any, ny: Any, step: int) -> Any:
    """The edge `step` pixels from (u, v) along (nx, ny): its strength that way and its distance."""
    column, row = u + np.float32(step) * nx, v + np.float32(step) * ny
    if not ((column > 1) & (column < edges.shape[1] - 1) & (row > 1) & (row < len(edges) - 1)):
        return _ZERO, _ZERO
    r, c = np.uint32(row + _HALF), np.uint32(column + _HALF)
    along = edges[r, c, 0] * nx + edges[r, c, 1] * ny
    parallel = (along * along) * (along * along)
    strength = reading[r, c, np.uint32(along < 0)] * parallel * parallel
    return strength, (edges[r, c, 2] - u) * nx + (edges[r, c, 3] - v) * ny


@kernel
def shading_equations(
    poses: Array, pairs: Array, shading: Array, lamps: Array, lighting: Array, noise: Array
) -> tuple[Array, Array, Array, Array]:
    """Explain the step in log grey across each pair by the step in a function of the normal.

    Steps ignore albedo, cast shadows and interreflection, except at their borders. The function
    is a weighted sum of `_light_terms`. Those weights (`lighting`), the `lamps` (a vector and an
    ambient level) and the `noise` level of the robust loss come from the previous step.

    Returns the equations for the pose's step and the new lighting together, (n, 26, 27); those
    for the new lamps, (n, 4, 5); the typical residual; and the typical step.
    """
    count, size = len(poses), pairs.shape[2] // 2
    equations = np.zeros((count, _LOG_GREY, _LOG_GREY + 1))
    lamp_equations = np.zeros((count, 4, 5))
    residual, contrast = np.zeros(count), np.zeros(count)
    ends = np.zeros((_LOG_GREY + 3, 2 * size), np.float32)  # terms, log grey, grey, weight
    rows = np.zeros((_LOG_GREY + 1, size), np.float32)
    lamp_rows = np.zeros((5, 2 * size), np.float32)
    grey, trust, errors = ends[_LOG_GREY + 1], ends[_LOG_GREY + 2], np.zeros(size, np.float32)
    for n in range(count):
        _sample(poses[n], pairs[n], shading, ends)
        _light_terms(pairs[n], grey, lamps[n], lighting[n], ends, lamp_rows)
        _products(lamp_rows, lamp_equations[n], 1.0)
        for term in range(_LOG_GREY + 1):
            for i in range(size):
                rows[term, i] = ends[term, i] - ends[term, size + i]
        for i in range(size):
            errors[i] = rows[_LOG_GREY, i]
        for term in range(LIGHT_TERMS):
            amount = np.float32(lighting[n, term])
            for i in range(size):
                errors[i] -= amount * rows[POSE_TERMS + term, i]

        # Means of fourth roots: nearly geometric, so paint and stray glints weigh little.
        seen = error_roots = step_roots = np.float32(1e-3)
        variance = np.float32(noise[n] * noise[n])
        for i in range(size):
            weight = trust[i] if trust[i] < trust[size + i] else trust[size + i]
            seen += weight
            error_roots += weight * np.sqrt(np.sqrt(abs(errors[i]) + _LEAST_STEP))
            step_roots += weight * np.sqrt(np.sqrt(abs(rows[_LOG_GREY, i]) + _LEAST_STEP))
            square = errors[i] * errors[i]
            far = _ONE + np.float32(0.05) * square / variance  # gross errors stop pulling at all
            errors[i] = np.sqrt(weight / ((variance + square) * far))
        residual[n], contrast[n] = (error_roots / seen) ** 4, (step_roots / seen) ** 4
        for term in range(_LOG_GREY + 1):
            for i in range(size):
                rows[term, i] *= errors[i]
        _products(rows, equations[n], 1 / (seen + 1.0))
    return equations, lamp_equations, residual, contrast


@kernel
def _sample(pose: Array, points: Array, shading: Array, ends: Array) -> None:
    """Read the shading at each point, and how log grey rises with each term of the pose."""
    p, q = np.float32(pose[0]), np.float32(pose[1])
    tx, ty = np.float32(pose[2]), np.float32(pose[3])
    a, b, k = np.float32(pose[4]), np.float32(pose[5]), np.float32(pose[6])
    s = shading
    for i in range(points.shape[1]):
        z = points[2, i]
        near = _ONE / (_ONE - k * z)
        x, y = (points[0, i] + a * z) * near, (points[1, i] + b * z) * near
        u, v = p * x - q * y + tx, q * x + p * y + ty
        if not (0 <= u < s.shape[1] - 1 and 0 <= v < s.shape[0] - 1):
            for row in range(len(ends)):
                ends[row, i] = 0
            continue
        c, r = np.uint32(u), np.uint32(v)
        c1, r1 = np.uint32(c + 1), np.uint32(r + 1)
        u, v = u - np.float32(c), v - np.float32(r)
        w00, w01, w10, w11 = (_ONE - v) * (_ONE - u), (_ONE - v) * u, v * (_ONE - u), v * u
        for j in range(5):
            value = w00 * s[r, c, j] + w01 * s[r, c1, j] + w10 * s[r1, c, j] + w11 * s[r1, c1, j]
            ends[(_LOG_GREY, 2, 3, _LOG_GREY + 1, _LOG_GREY + 2)[j], i] = value
        gx, gy = ends[2, i], ends[3, i]
        along_x, along_y = (p * gx + q * gy) * near * z, (p * gy - q * gx) * near * z
        ends[0, i] = gx * x + gy * y
        ends[1, i] = gy * x - gx * y
        ends[4, i] = along_x
        ends[5, i] = along_y
        ends[6, i] = along_x * x + along_y * y


@kernel
def _light_terms(
    points: Array, grey: Array, lamp: Array, lighting: Array, ends: Array, lamp_rows: Array
) -> None:
    """Evaluate harmonics to order 2, the lamp's shading, and lobes round the brightest normal.

    Also set up the least squares of grey = ambient + max(lamp · normal, 0).
    """
    size, first = len(grey), POSE_TERMS
    nx, ny, nz = points[3], points[4], points[5]
    slope = np.empty(size, np.float32)
    brightest, peak, mean = 0, _ZERO, np.float32(1e-9)
    for i in range(size):
        mean += grey[i] / np.float32(size)
    for i in range(size):
        if grey[i] > peak:
            brightest, peak = i, grey[i]
    px, py, pz = nx[brightest], ny[brightest], nz[brightest]
    hx = hy = hz = np.float32(1e-9)
    for i in range(size):
        excess = grey[i] - np.float32(0.6) * peak
        close = nx[i] * px + ny[i] * py + nz[i] * pz - np.float32(0.9)
        weight = excess * excess * close * np.float32((excess > 0) & (close > 0))
        hx, hy, hz = hx + weight * nx[i], hy + weight * ny[i], hz + weight * nz[i]
    length = np.sqrt(hx * hx + hy * hy + hz * hz)
    hx, hy, hz = hx / length, hy / length, hz / length
    power = math.sqrt(lamp[0] * lamp[0] + lamp[1] * lamp[1] + lamp[2] * lamp[2]) + 1e-9
    lx, ly = np.float32(lamp[0] / power), np.float32(lamp[1] / power)
    lz, ambient = np.float32(lamp[2] / power), np.float32(min(max(lamp[3] / power, 0.05), 1.0))

    for i in range(size):
        ends[first, i], ends[first + 1, i], ends[first + 2, i] = nx[i], ny[i], nz[i]
    for term in range(5):
        one, other = points[(3, 3, 3, 4, 4)[term]], points[(3, 4, 5, 4, 5)[term]]
        for i in range(size):
            ends[first + 3 + term, i] = one[i] * other[i]
    # Turning a round object looks much like moving the lamp. Unless the terms can follow that
    # exactly, the equations take the turn for well fixed and barely move it. So the slopes of the
    # lamp's shading and of the lobes, as last fitted, become terms too.
    w0, w1, w2 = np.float32(lighting[8]), np.float32(lighting[9]), np.float32(lighting[10])
    for i in range(size):
        facing = nx[i] * lx + ny[i] * ly + nz[i] * lz
        root = np.sqrt(facing * facing + np.float32(0.003))
        lit = _HALF * (facing + root)
        low, high = ambient / (lit + ambient), ambient / (lit * np.float32(1 / 3) + ambient)
        ends[first + 8, i] = lit
        ends[first + 9, i], ends[first + 10, i] = low, high  # these span a logarithm of `lit`
        slope[i] = (
            (w0 - (w1 * low * low + w2 * high * high * np.float32(1 / 3)) / ambient) * lit / root
        )
    for i in range(size):
        ends[first + 14, i] = slope[i] * (nx[i] * lz - nz[i] * lx)
        ends[first + 15, i] = slope[i] * (ny[i] - ly * (nx[i] * lx + ny[i] * ly + nz[i] * lz))
    for i in range(size):
        slope[i] = 0
    for lobe in range(3):
        sharpness = np.float32((12, 48, 192)[lobe])
        amount = np.float32(lighting[11 + lobe]) * sharpness
        for i in range(size):
            fall = _ONE / (_ONE + sharpness * abs(_ONE - nx[i] * hx - ny[i] * hy - nz[i] * hz))
            ends[first + 11 + lobe, i] = fall * fall
            slope[i] += amount * fall * fall * fall
    for i in range(size):
        ends[first + 16, i] = slope[i] * (nx[i] * hz - nz[i] * hx)
        ends[first + 17, i] = slope[i] * (ny[i] * hz - nz[i] * hy)

    cap = np.float32(3) * mean  # highlights would pull the lamp towards the camera
    for i in range(size):
        weight = np.float32(grey[i] > 0) * mean / (mean + grey[i])
        lamp_rows[3, i], lamp_rows[4, i] = weight, weight * (grey[i] if grey[i] < cap else cap)
    for axis in range(3):
        for i in range(size):
            reached = np.float32(nx[i] * lx + ny[i] * ly + nz[i] * lz > 0)
            lamp_rows[axis, i] = lamp_rows[3, i] * reached * points[3 + axis, i]


@kernel
def _products(rows: Array, out: Array, factor: float) -> None:
    """`out = factor * rows[:-1] @ rows.T`, four columns at a time to save loads."""
    last = len(rows) - 1
    for i in range(last):
        for j in range(i, last + 1, 4):
            j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            a = b = c = d = _ZERO
            for k in range(rows.shape[1]):
                a += rows[i, k] * rows[j, k]
                b += rows[i, k] * rows[j1, k]
                c += rows[i, k] * rows[j2, k]
                d += rows[i, k] * rows[j3, k]
            out[i, j], out[i, j1] = factor * a, factor * b
            out[i, j2], out[i, j3] = factor * c, factor * d
        for j in range(i):
            out[i, j] = out[j, i]
