"""Find the lamps that explain a photo, adding one at a time for as long as it pays.

Shadows, interreflections and errors of albedo spoil whole regions, so the fit looks mostly at how
the log residual changes from one sample to the next along a path over the surface, and does so
through a Cauchy loss.
"""

import math
from dataclasses import dataclass

import numpy as np

from specrec.compiled import kernel
from specrec.relighting.reflectance import (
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
from specrec.relighting.tune import T


@dataclass(frozen=True)
class Samples:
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


_CANDIDATES = _candidate_slopes(T.get("cands", 128))


def fit_lamps(samples: Samples, finish: Array, *, most: int) -> Array:
    """The lighting vector, with 1 to `most` lamps, that best explains the samples.

    `finish` is what is believed of the surface: log gloss, log roughness, and their uncertainty.
    """
    problem = _Problem(samples, finish, most)
    candidates = np.zeros((len(_CANDIDATES), LAMP_TERMS))
    candidates[:, :2] = _CANDIDATES
    candidates[:, GLOSS] = finish[0]
    candidates[:, ROUGHNESS] = max(finish[1], math.log(T.get("cand_rough", 0.2)))
    ambient = np.log([T.get("amb0", 0.1), 0.003])
    diffuse, specular = shade(samples.normals, np.append(ambient, candidates))
    images = diffuse[1:]
    images *= samples.albedo
    images += specular[1:]
    target = samples.radiance + np.float32(samples.floor)
    misfits, sizes = np.empty((2, len(images)), np.float32)
    _try_alone(images, samples.albedo, target, np.float32(problem.tolerance), misfits, sizes)

    first = misfits.argmin()
    power = -math.log(images[first].mean() + 0.1)
    lighting = np.append(ambient + power, candidates[first])
    lamps_of(lighting)[0, POWER] = power
    lighting, cost, pull = problem.descend(lighting, steps=T.get("steps1", 8))
    for _ in range(most - 1):
        gains = images @ pull / sizes
        best = gains.argmax()
        lamp = candidates[best].copy()
        lamp[POWER] = math.log(T.get("p0", 0.1) / (images[best].mean() + 0.05))
        trial = problem.descend(np.append(lighting, lamp), steps=T.get("steps2", 4))
        if trial[1] > cost - T.get("pay", 0.01):
            break
        lighting, cost, pull = trial
    return lighting


class _Problem:
    """Levenberg-Marquardt on the mean Cauchy loss, with weak priors on every term."""

    def __init__(self, samples: Samples, finish: Array, most: int) -> None:
        self.samples = samples
        self.target = np.log(samples.radiance + np.float32(samples.floor))
        steps = np.abs(np.diff(self.target))
        self.tolerance = (
            T.get("tol", 0.5) * float(np.partition(steps, len(steps) // 2)[len(steps) // 2]) + 1e-3
        )
        weight = T.get("prior", 0.005)
        lamp_centre = [0, 0, 0, finish[0], finish[1]]
        lamp_stiffness = [
            T.get("sl", 1.0),
            T.get("sl", 1.0),
            0,
            finish[2] ** -2,
            T.get("sr", 2) * finish[2] ** -2,
        ]
        self.centre = np.array([-2.5, -6] + lamp_centre * most)
        self.stiffness = weight * np.array([0.1, 0.1] + lamp_stiffness * most)
        self.rows = np.empty((len(self.centre) + 1, len(self.target)), np.float32)

    def descend(self, lighting: Array, *, steps: int) -> tuple[Array, float, Array]:
        """Improved lighting, its cost, and how much each sample wants to be brighter."""
        terms = len(lighting)
        damping = T.get("damp", 0.01)
        cost, products, pull = self._linearise(lighting)
        for _ in range(steps):
            trial = _step(products, lighting, self.centre, self.stiffness, damping)
            trial_cost, trial_products, trial_pull = self._linearise(trial)
            gain = cost - trial_cost
            if gain > 0:
                lighting, cost, products, pull = trial, trial_cost, trial_products, trial_pull
                damping *= 0.3
                if gain < T.get("conv", 0.002):
                    break
            else:
                damping = 10 * damping + 0.01
        return lighting, cost, pull

    def _linearise(self, lighting: Array) -> tuple[float, Array, Array]:
        samples, terms = self.samples, len(lighting)
        rows = self.rows[: terms + 1]
        rendered, pull = np.empty((2, len(self.target)), np.float32)
        render_with_slopes(samples.normals, samples.albedo, lighting, rendered, rows)
        rendered += np.float32(samples.floor)
        np.subtract(self.target, np.log(rendered), out=rows[terms])
        cost = _whiten(
            rows, rendered, samples.clipped, self.tolerance, pull, np.float32(T.get("rho", 0.8))
        )
        offset = lighting - self.centre[:terms]
        return cost + self.stiffness[:terms] @ offset**2, rows @ rows.T, pull


@kernel
def _try_alone(
    images: Array, albedo: Array, target: Array, tolerance: float, misfits: Array, sizes: Array
) -> None:
    """How badly each candidate lamp fits alone, at any exposure, and how much detail it has."""
    ambient = np.float32(0.1)
    inverse = np.empty_like(target)
    for i in range(len(target)):
        inverse[i] = np.float32(1) / target[i]
    for k in range(len(images)):
        misfit, size = np.float32(0), np.float32(1e-3)
        for i in range(len(target) - 1):
            here = (images[k, i] + ambient * albedo[i]) * inverse[i]
            there = (images[k, i + 1] + ambient * albedo[i + 1]) * inverse[i + 1]
            change = abs(here - there)
            misfit += change / (change + tolerance * (here + there))
            detail = images[k, i + 1] * inverse[i + 1] - np.float32(0.8) * images[k, i] * inverse[i]
            size += detail * detail
        misfits[k] = misfit
        sizes[k] = math.sqrt(size)


@kernel
def _whiten(
    rows: Array, rendered: Array, clipped: Array, tolerance: float, pull: Array, carry
) -> float:
    """Turn slopes, and the log residual in the last row, into weighted steps along the path.

    Returns the mean loss, and leaves in `pull` its downhill gradient in the rendered radiance.
    """
    count, last = len(rendered), len(rows) - 1
    scale, weight, scratch = np.empty_like(pull), np.empty_like(pull), np.empty_like(pull)
    for i in range(count):
        satisfied = clipped[i] and rows[last, i] < 0
        scale[i] = np.float32(0) if satisfied else np.float32(1) / rendered[i]
        scratch[i] = np.float32(0) if satisfied else rows[last, i]
    loss, product = 0.0, 1.0
    rows[last, 0] = weight[0] = pull[0] = 0
    for i in range(1, count):
        step = scratch[i] - carry * scratch[i - 1]
        spread = step * step + tolerance * tolerance
        weight[i] = 1 / math.sqrt(spread * count)
        rows[last, i] = step * weight[i]
        pull[i] = step / spread
        pull[i - 1] = (pull[i - 1] - carry * pull[i]) * scale[i - 1]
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
            rows[k, i + 1] = (scratch[i + 1] - carry * scratch[i]) * weight[i + 1]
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
