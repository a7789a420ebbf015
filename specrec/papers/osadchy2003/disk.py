"""The highlight as a disk on the Gaussian sphere: section 2 of the 2003 paper.

Distances on the sphere are chords, which obey the triangle inequality and need no arc cosine.
"""

from dataclasses import dataclass

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array

STEPS_PER_UNIT = 128  # radii are tried in steps of 0.45°
_STEPS = 2 * STEPS_PER_UNIT + 2  # the longest chord is 2


@dataclass(frozen=True)
class Disks:
    """One disk for each of q photos, and a list of the k pixels in them, photo by photo."""

    centres: Array  # (q, 3) the normal at the specular peak
    radii: Array  # (q,) chord; 0 where no disk does better than none
    starts: Array  # (q + 1,) where each photo's part of the list begins
    pixels: Array  # (k,)
    reach: Array  # (k,) distance from the centre as a share of the radius, below 1

    @property
    def photos(self) -> Array:
        """The photo that each listed pixel belongs to, (k,)."""
        return np.repeat(np.arange(len(self.radii)), self.starts[1:] - self.starts[:-1])

    @property
    def angles(self) -> Array:
        """The radii in degrees, (q,)."""
        return np.degrees(2 * np.arcsin(np.minimum(self.radii / 2, 1)))


def find_disks(normals: Array, candidates: Array, centres: Array) -> Disks:
    """The disks that misclassify the fewest pixels (equation 1).

    `normals` is (sides, 3, p). A pixel lies in a disk if the normal of any of its sides does:
    opaque objects have one side and glass has two. `candidates` (q, p) marks the pixels that look
    like highlights, and `centres` (q, c, 3) holds the unit vectors to try. The search is exact
    over those centres and all radii. It is quickest if the first centre lies amid the rest.
    """
    centres = np.ascontiguousarray(centres, np.float32)
    candidates = np.ascontiguousarray(candidates, bool)
    count = len(candidates)
    chosen, radii = np.zeros(count, np.int64), np.zeros(count, np.float32)
    starts = np.zeros(count + 1, np.int64)
    # A disk that beats having none is more than half candidates.
    room = 2 * np.count_nonzero(candidates) + 1
    pixels, reach = np.empty(room, np.int64), np.empty(room, np.float32)
    normals = np.ascontiguousarray(normals, np.float32)
    _search(normals, candidates.view(np.uint8), centres, chosen, radii, starts, pixels, reach)
    end = starts[-1]
    return Disks(centres[np.arange(count), chosen], radii, starts, pixels[:end], reach[:end])


@kernel
def _search(
    normals: Array,
    candidates: Array,
    centres: Array,
    chosen: Array,
    radii: Array,
    starts: Array,
    pixels: Array,
    reach: Array,
) -> None:
    """Maximise a disk's gain, its candidates less its other pixels, and so minimise equation 1."""
    sides, _, size = normals.shape
    distances, steps = np.empty(size, np.float32), np.empty(size, np.uint32)
    near, near_normals = np.empty(size, np.uint32), np.empty_like(normals)
    votes, gains = np.empty(size, np.int32), np.empty(_STEPS, np.int32)
    for photo in range(len(candidates)):
        marked, tried = candidates[photo], centres[photo]
        _measure(normals, size, tried[0], distances, steps)
        spread = _spread(tried)
        widest = _widest_useful_step(steps, marked, spread)

        count = 0
        for pixel in range(size if widest >= 0 else 0):
            if steps[pixel] <= widest + spread:
                near[np.uint32(count)] = pixel
                count += 1
        for index in range(count):
            votes[index] = 2 * np.int32(marked[near[index]]) - 1
        for side in range(sides):
            for axis in range(3):
                source, target = normals[side, axis], near_normals[side, axis]
                for index in range(count):
                    target[index] = source[near[index]]

        best, radius = 0, 0
        for centre in range(len(tried)):
            _measure(near_normals, count, tried[centre], distances, steps)
            for step in range(_STEPS):
                gains[step] = 0
            for index in range(count):
                gains[steps[index]] += votes[index]
            gain = 0
            for step in range(widest + 1):
                gain += gains[step]
                if gain > best:
                    best, radius, chosen[photo] = gain, step + 1, centre

        radii[photo] = radius / STEPS_PER_UNIT
        _measure(near_normals, count, tried[chosen[photo]], distances, steps)
        end = starts[photo]
        for index in range(count):
            if steps[index] < radius:
                pixels[end], reach[end] = near[index], distances[index] / radius
                end += 1
        starts[photo + 1] = end


@kernel
def _measure(normals: Array, count: int, centre: Array, distances: Array, steps: Array) -> None:
    """The distance of the first `count` pixels from a centre, in steps and in whole steps."""
    x, y, z = centre[0], centre[1], centre[2]
    for side in range(len(normals)):
        xs, ys, zs = normals[side, 0], normals[side, 1], normals[side, 2]
        for index in range(count):
            square = (xs[index] - x) ** 2 + (ys[index] - y) ** 2 + (zs[index] - z) ** 2
            distance = np.sqrt(square) * np.float32(STEPS_PER_UNIT)
            limit = distances[index] if side else np.float32(_STEPS - 1)
            distance = distance if distance < limit else limit
            distances[index], steps[index] = distance, np.int32(distance)


@kernel
def _spread(centres: Array) -> int:
    """By how many whole steps a pixel's distances from the first centre and another can differ."""
    farthest = 0.0
    for centre in range(len(centres)):
        square = 0.0
        for axis in range(3):
            square += (centres[centre, axis] - centres[0, axis]) ** 2
        farthest = max(farthest, square)
    return int(np.sqrt(farthest) * STEPS_PER_UNIT + 1.001)


@kernel
def _widest_useful_step(steps: Array, marked: Array, spread: int) -> int:
    """The radius past which no centre can do as well as the first one does; -1 if none can gain.

    `steps` are distances from the first centre. A disk of radius r about any centre holds every
    pixel within r - spread of the first, and no pixel beyond r + spread.
    """
    within = np.zeros(2 * _STEPS, np.int32)  # other pixels and candidates, interleaved
    for pixel in range(len(steps)):
        within[np.uint32(2 * steps[pixel] + marked[pixel])] += 1
    to_match = max(1, within[1] - within[0])
    for step in range(1, _STEPS):
        within[2 * step] += within[2 * step - 2]
        within[2 * step + 1] += within[2 * step - 1]
        to_match = max(to_match, within[2 * step + 1] - within[2 * step])
    for step in range(_STEPS - 1, -1, -1):
        most = within[2 * min(step + spread, _STEPS - 1) + 1]
        if most - (within[2 * (step - spread)] if step >= spread else 0) >= to_match:
            return step
    return -1
