"""Find the lamps that explain a photo, adding one at a time for as long as it pays.

Shadows, interreflections and errors of albedo spoil whole regions, so the fit looks mostly at how
the log residual changes from one sample to the next along a path over the surface, and does so
through a Cauchy loss.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from specrec.compiled import kernel
from specrec.relight.curve import CARRY
from specrec.relight.photo import median
from specrec.relight.reflectance import (
    AMBIENT_TERMS,
    GLOSS,
    LAMP_TERMS,
    POWER,
    ROUGHNESS,
    lamps_of,
    render_with_slopes,
    shade,
)
from specrec.scene import Array


@dataclass(frozen=True)
class Readings:
    """Pixels in the order of a path that keeps neighbours together."""

    normals: Array  # (3, n)
    albedo: Array  # (n,) grey, about 1
    radiance: Array  # (n,) grey, about 1
    clipped: Array  # (n,) bool
    floor: float  # added before taking logarithms: radiance below it is mostly noise


def _candidate_slopes(count: int) -> Array:
    """Half-vector slopes of directions spread evenly to 145 degrees from the view, front first."""
    index = np.arange(count) + 0.5
    z = 1 - 1.82 * index / count
    turn = index * np.pi * (3 - np.sqrt(5))
    return np.sqrt((1 - z) / (1 + z))[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])


_CANDIDATES = _candidate_slopes(128)
_CANDIDATE_ROUGHNESS = math.log(0.2)  # or more, so that the lobes of neighbours overlap
_AMBIENT = 0.1  # of a candidate that is tried alone
_WORTH_A_LAMP = 0.01  # fall in the mean loss
_CONVERGED = 0.002
_PRIOR_WEIGHT = 0.005


def fit_lamps(samples: Readings, finishes: Sequence[Array], *, most: int) -> Array:
    """The lighting vector, with 1 to `most` lamps, that best explains the samples.

    A finish is what may be believed of the surface: log gloss, log roughness, and their
    uncertainty. The one that does best with a single lamp is kept.
    """
    start = min(
        (_first_lamp(samples, finish, most) for finish in finishes), key=lambda each: each.best.cost
    )
    best, problem, finish, candidates, images, sizes = start
    for _ in range(most - 1):
        wanted = (images @ best.pull / sizes).argmax()
        lamp = candidates[wanted].copy()
        lamp[POWER] += math.log(0.1 / (images[wanted].mean() + 0.05))
        trial = problem.descend(np.append(best.lighting, lamp), steps=4)
        if not trial.cost < best.cost - _WORTH_A_LAMP:
            break
        best = trial
    if (flipped := _brought_round(best.lighting, finish)) is not None:
        best = min(best, problem.descend(flipped, steps=8), key=lambda point: point.cost)
    return best.lighting


class _Start(NamedTuple):
    best: _Point
    problem: _Problem
    finish: Array
    candidates: Array  # (k, 5) lamps that may be added
    images: Array  # (k, n) under each
    sizes: Array  # (k,) of their steps


def _first_lamp(samples: Readings, finish: Array, most: int) -> _Start:
    problem = _Problem(samples, finish, most)
    candidates = np.zeros((len(_CANDIDATES), LAMP_TERMS))
    candidates[:, :POWER] = _CANDIDATES
    candidates[:, GLOSS] = finish[0]
    candidates[:, ROUGHNESS] = max(finish[1], _CANDIDATE_ROUGHNESS)
    ambient = np.log([_AMBIENT, 0.03 * _AMBIENT])
    diffuse, specular = shade(samples.normals, np.append(ambient, candidates))
    images = diffuse[1:]
    images *= samples.albedo
    images += specular[1:]
    images *= np.float32(share := 1 / max(1.0, math.exp(finish[0])))  # a metal's lamps are fainter
    misfits, sizes = np.empty((2, len(images)), np.float32)
    inverse = 1 / (samples.radiance + samples.floor)
    _try_alone(images, _AMBIENT * samples.albedo, inverse, problem.tolerance, misfits, sizes)

    first = misfits.argmin()
    power = -math.log(images[first].mean() + _AMBIENT)
    candidates[:, POWER] = math.log(share)
    lighting = np.append(ambient + power, candidates[first])
    lamps_of(lighting)[0, POWER] += power
    return _Start(problem.descend(lighting, steps=8), problem, finish, candidates, images, sizes)


def _brought_round(lighting: Array, finish: Array) -> Array | None:
    """A second start, with the lamps behind the object moved to its front. None if they are faint.

    Since max(n.l, 0) = n.l + max(-n.l, 0), lamps in front shade as one mean lamp does together with
    their opposites. A greedy search falls for that, and only the highlights show it to be wrong.
    """
    flipped = lighting.copy()
    lamps = lamps_of(flipped)
    tangents = (lamps[:, :POWER] ** 2).sum(axis=1, keepdims=True)
    behind = np.flatnonzero(tangents[1:, 0] > 1) + 1
    if not (lamps[behind, POWER] > lamps[0, POWER] - 1.5).any():
        return None
    lamps[behind, :POWER] /= -tangents[behind]
    lamps[[0, *behind], GLOSS:] = finish[:2]
    lamps[0, POWER] -= 2
    return flipped


class _Point(NamedTuple):
    lighting: Array
    cost: float
    products: Array  # of the weighted slopes and, last, the weighted residual
    pull: Array  # (n,) how much each sample wants to be brighter


class _Problem:
    """Levenberg-Marquardt on the mean Cauchy loss, with weak Gaussian priors on the terms."""

    def __init__(self, samples: Readings, finish: Array, most: int) -> None:
        self._samples = samples
        self._target = np.log(samples.radiance + samples.floor)
        self.tolerance = np.float32(0.5 * median(np.abs(np.diff(self._target))) + 1e-3)
        gloss, roughness, certainty = finish[0], finish[1], finish[2] ** -2
        self._centre = np.array([-2.5, -6] + [0, 0, 0, gloss, roughness] * most)
        stiffness = [0.1, 0.1] + [1, 1, 0, certainty, 2 * certainty] * most
        self._stiffness = _PRIOR_WEIGHT * np.array(stiffness)
        self._rows = np.empty((len(self._centre) + 1, len(self._target)), np.float32)

    def descend(self, lighting: Array, *, steps: int) -> _Point:
        point, damping = self._linearise(lighting), 0.01
        for _ in range(steps):
            moved = _step(point.products, point.lighting, self._centre, self._stiffness, damping)
            trial = self._linearise(moved)
            gain = point.cost - trial.cost
            if gain > 0:
                point, damping = trial, 0.3 * damping
                if gain < _CONVERGED:
                    break
            else:
                damping = 10 * damping + 0.01
        return point

    def _linearise(self, lighting: Array) -> _Point:
        samples, terms = self._samples, len(lighting)
        rows = self._rows[: terms + 1]
        rendered, pull = np.empty((2, len(self._target)), np.float32)
        render_with_slopes(samples.normals, samples.albedo, lighting, rendered, rows)
        rendered += samples.floor
        np.subtract(self._target, np.log(rendered), out=rows[terms])
        loss = _whiten(rows, rendered, samples.clipped, self.tolerance, pull)
        prior = self._stiffness[:terms] @ (lighting - self._centre[:terms]) ** 2
        return _Point(lighting, loss + prior, rows @ rows.T, pull)


@kernel
def _try_alone(
    images: Array, ambient: Array, inverse: Array, tolerance: float, misfits: Array, sizes: Array
) -> None:
    """How badly each candidate fits alone, at any exposure, and how large its steps are.

    `inverse` is one over the photo.
    """
    for k in range(len(images)):
        misfit, size = np.float32(0), np.float32(1e-3)
        for i in range(len(inverse) - 1):
            here = (images[k, i] + ambient[i]) * inverse[i]
            there = (images[k, i + 1] + ambient[i + 1]) * inverse[i + 1]
            change = abs(here - there)
            misfit += change / (change + tolerance * (here + there))
            step = images[k, i + 1] * inverse[i + 1] - CARRY * images[k, i] * inverse[i]
            size += step * step
        misfits[k] = misfit
        sizes[k] = math.sqrt(size)


@kernel
def _whiten(rows: Array, rendered: Array, clipped: Array, tolerance: float, pull: Array) -> float:
    """Turn slopes, and the log residual in the last row, into weighted steps along the path.

    Returns the mean loss, and leaves in `pull` its downhill gradient in the rendered radiance.
    """
    count, last = len(rendered), len(rows) - 1
    scale, weight, scratch = np.empty_like(pull), np.empty_like(pull), np.empty_like(pull)
    for i in range(count):
        satisfied = clipped[i] and rows[last, i] < 0  # a clipped pixel is only a lower bound
        scale[i] = np.float32(0) if satisfied else np.float32(1) / rendered[i]
        scratch[i] = np.float32(0) if satisfied else rows[last, i]
    loss, product = 0.0, 1.0
    rows[last, 0] = weight[0] = pull[0] = 0
    for i in range(1, count):
        step = scratch[i] - CARRY * scratch[i - 1]
        spread = step * step + tolerance * tolerance
        weight[i] = 1 / math.sqrt(spread * count)
        rows[last, i] = step * weight[i]
        pull[i] = step / spread
        pull[i - 1] = (pull[i - 1] - CARRY * pull[i]) * scale[i - 1]
        product *= spread
        if i % 32 == 0:  # one logarithm serves many samples
            loss += math.log(product)
            product = 1.0
    pull[count - 1] *= scale[count - 1]
    for k in range(last):
        for i in range(count):
            scratch[i] = rows[k, i] * scale[i]
        rows[k, 0] = 0
        for i in range(count - 1):
            rows[k, i + 1] = (scratch[i + 1] - CARRY * scratch[i]) * weight[i + 1]
    return (loss + math.log(product)) / count


@kernel
def _step(
    products: Array, lighting: Array, centre: Array, stiffness: Array, damping: float
) -> Array:
    """Solve the damped normal equations by elimination, and limit how far each term moves."""
    terms = len(lighting)
    system = np.empty((terms, terms + 1))
    for i in range(terms):
        for j in range(terms + 1):
            system[i, j] = products[i, j]
        system[i, i] += stiffness[i] + damping * (products[i, i] + 0.1) + 1e-4
        system[i, terms] -= stiffness[i] * (lighting[i] - centre[i])
    for i in range(terms):
        for j in range(i + 1, terms):
            factor = system[i, j] / system[i, i]
            for k in range(j, terms + 1):
                system[j, k] -= factor * system[i, k]
    moved = np.empty(terms)
    for i in range(terms - 1, -1, -1):
        step = system[i, terms] / system[i, i]
        for j in range(i):
            system[j, terms] -= system[j, i] * step
        is_slope = i >= AMBIENT_TERMS and (i - AMBIENT_TERMS) % LAMP_TERMS < POWER
        limit = 0.3 if is_slope else 1.0
        moved[i] = lighting[i] + max(-limit, min(limit, step))
        if i >= AMBIENT_TERMS and (i - AMBIENT_TERMS) % LAMP_TERMS == ROUGHNESS:
            moved[i] = max(-3.5, min(-0.3, moved[i]))
    return moved
