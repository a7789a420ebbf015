"""What pairs of points on a surface say of a pose: their steps in brightness, and their hues."""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.pose.lamp import LAMP_TERMS
from specrec.pose.samples import ALBEDO, NORMAL
from specrec.pose.steps import POSE_TERMS, locate, slopes
from specrec.scene import Array

LIGHT_TERMS = 9 + LAMP_TERMS + 1  # a quadratic in the normal, a lamp, and the albedo's strength
TERMS = POSE_TERMS + LIGHT_TERMS

_ZERO = np.float32(0)


@kernel
def light_rows(ends: Array, rows: Array) -> None:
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
        rows[TERMS - 1, i] = np.log(here / there) if here != there else _ZERO


@kernel
def read_ends(pose: tuple, ends: Array, shading: Array, camera: Array, seen: Array) -> None:
    """Read the cues' shading at both ends of each pair into `seen`, (2, 6, pairs).

    The weight is zero where a point faces away or is out of the window.
    """
    cx, cy = np.float32(camera[2]), np.float32(camera[3])
    last_x, last_y = np.float32(shading.shape[1] - 1.001), np.float32(len(shading) - 1.001)
    channels = 6 if ends[0, ALBEDO + 1, 0] > 0 else 4  # hues matter only beside an albedo
    for end in range(2):
        for i in range(ends.shape[2]):
            place = locate(pose, ends[end, 0, i], ends[end, 1, i], ends[end, 2, i])
            normal = locate(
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
def pose_rows(pose: tuple, ends: Array, seen: Array, rows: Array, trust: Array) -> None:
    """The step in log grey across each pair, in the last row, and minus its slopes in the pose.

    Steps ignore cast shadows and interreflection, except at their borders.
    """
    for i in range(len(trust)):
        here = slopes(
            pose,
            locate(pose, ends[0, 0, i], ends[0, 1, i], ends[0, 2, i]),
            seen[0, 1, i],
            seen[0, 2, i],
        )
        there = slopes(
            pose,
            locate(pose, ends[1, 0, i], ends[1, 1, i], ends[1, 2, i]),
            seen[1, 1, i],
            seen[1, 2, i],
        )
        for k in range(POSE_TERMS):
            rows[k, i] = there[k] - here[k]
        rows[TERMS, i], trust[i] = seen[0, 0, i] - seen[1, 0, i], min(seen[0, 3, i], seen[1, 3, i])


@kernel
def weigh_pairs(rows: Array, trust: Array, solution: Array, errors: Array) -> float:
    """Leave Cauchy weights in `errors`. Returns the log of the typical step over its residual."""
    for i in range(len(errors)):
        errors[i] = rows[TERMS, i]
    for k in range(POSE_TERMS, TERMS):
        amount = np.float32(solution[k])
        for i in range(len(errors)):
            errors[i] -= amount * rows[k, i]
    # Means of roots: nearly geometric, so paint and highlights weigh little.
    seen = left = steps = np.float32(1e-3)
    for i in range(len(errors)):
        seen += trust[i]
        left += trust[i] * np.sqrt(np.sqrt(abs(errors[i]) + np.float32(0.01)))
        steps += trust[i] * np.sqrt(np.sqrt(abs(rows[TERMS, i]) + np.float32(0.01)))
    noise = 1.2 * (left / seen) ** 4
    variance, share = np.float32(noise * noise), np.float32(1 / len(errors))
    for i in range(len(errors)):
        errors[i] = share * trust[i] / (variance + errors[i] * errors[i])
    return 4 * math.log(steps / left) * float(seen / (seen + 0.1 * len(errors)))


@kernel
def compare_colours(ends: Array, seen: Array) -> tuple[float, float]:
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
