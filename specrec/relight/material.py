"""Albedo, gloss and roughness of an object, from its reference photos."""

from dataclasses import dataclass

import numpy as np

from specrec.relight.photo import GREY, OPPONENTS, Observation, observe
from specrec.relight.reflectance import GLOSS, ROUGHNESS
from specrec.relight.rendering import fit_rendering
from specrec.scene import Array, Photos

# A finish is log gloss, log roughness, and how uncertain these are.
UNKNOWN_FINISH = np.array([np.log(0.08), np.log(0.2), 2.0])
METAL_FINISH = np.array([np.log(20.0), np.log(0.25), 1.0])
MATTE_FINISH = np.array([-15.0, np.log(0.5), 0.01])

_REFERENCE_LAMPS = 3
_DARKEST = 0.02  # added to every albedo, whose logarithm would otherwise be all noise


@dataclass(frozen=True)
class Appearance:
    albedo: Array  # (3, n), with a mean of 1
    finish: Array
    is_whole: bool = True  # the albedo is known nearly everywhere, as seen from the front


def measured_material(albedo: Array, mirror: float | None) -> Appearance | None:
    """The material of a measured (3, n) albedo and mirror fraction. None if it is black."""
    if not albedo.any():
        return None
    finish = UNKNOWN_FINISH.copy()
    if mirror is not None:
        finish[0] = np.log((mirror + 1e-3) / ((1 - mirror) * albedo.mean() + 1e-3))
    return Appearance(_normalised(albedo), finish)


def estimate_material(normals: Array, pixels: Array, references: Photos) -> Appearance | None:
    """The material at flat `pixels` with (3, n) `normals`. None if no reference shows them.

    Each reference is divided by its fitted shading. The quotients are averaged by their precision,
    and shrunk towards their mean wherever all references are dark, shiny or blind.
    """
    total, trust = np.zeros_like(normals), np.zeros(len(pixels), np.float32)
    covered, finishes = np.zeros(len(pixels), bool), []
    for index in range(len(references)):
        turned = _facing(references.views[index]) @ normals
        shown = np.flatnonzero(references.valid[index].ravel()[pixels] & (turned[2] > 0))
        if seen := observe(references[index], pixels[shown]):
            albedo, precision, lamp = _unshade(seen, turned.take(shown, axis=1))
            total[:, shown] += precision * albedo
            trust[shown] += precision
            covered[shown] = True
            finishes.append(lamp[[GLOSS, ROUGHNESS]])
    if not trust.any():
        return None
    mean = total.sum(axis=1, keepdims=True) / trust.sum()
    # A painted surface varies more than a plain one, so its quotients are believed sooner.
    variation = np.abs(GREY @ (total - mean * trust)).sum() / total.sum() * 3
    prior = 1 / ((3 * variation) ** 2 + 0.03**2)
    albedo = (total + prior * mean) / (trust + prior)
    is_whole = bool(covered.mean() > 0.9 and (references.views[:, 2] > 1 - 1e-6).all())
    return Appearance(_normalised(albedo), np.append(np.mean(finishes, axis=0), 1.0), is_whole)


def with_own_markings(albedo: Array, seen: Observation) -> Array:
    """Replace a (3, n) albedo by the paint in the photo itself, as far as the photo shows paint.

    Paint changes hue along with brightness, and shading does not. Without this, an object whose
    reference shows its other side would lose to any look-alike whose reference shows this one.
    """
    hue = seen.hue()
    hue -= np.median(hue, axis=1, keepdims=True)
    hue_steps, steps = np.diff(hue), np.diff(seen.log(seen.radiance))
    products = hue_steps @ hue_steps.T
    ridge = (1e-3 * products.trace() + 1e-9) * np.eye(2, dtype=np.float32)
    slopes = np.linalg.solve(products + ridge, hue_steps @ steps)
    unexplained = np.abs(steps - slopes @ hue_steps).sum() / (np.abs(steps).sum() + 1e-9)
    painted = float(np.clip((0.9 - unexplained) / 0.15, 0, 1))
    own = np.exp(np.clip(slopes @ hue + OPPONENTS.T @ hue, -4, 2))
    own *= albedo.mean(axis=1, keepdims=True) / own.mean(axis=1, keepdims=True)
    return (1 - painted) * albedo + painted * own


def _unshade(seen: Observation, normals: Array) -> tuple[Array, Array, Array]:
    """One reference's (3, n) albedo, the (n,) precision of that, and its main lamp."""
    colour = seen.radiance.mean(axis=1, keepdims=True) + 1e-3
    plain = np.repeat(colour, normals.shape[1], axis=1)
    fit = fit_rendering(seen, normals, plain, [UNKNOWN_FINISH], lamps=_REFERENCE_LAMPS)
    diffuse = colour * fit.shading + 1e-6
    quotient = np.clip((seen.radiance - fit.specular) / diffuse, 0.03, 5)
    variance = (0.5 * seen.noise) ** 2 + 0.01**2 + (0.3 * GREY @ fit.specular) ** 2
    precision = ~seen.clipped * (GREY @ diffuse) ** 2 / variance
    # The reference's light is taken to be white.
    return quotient * diffuse.mean(axis=1, keepdims=True) / diffuse.mean(), precision, fit.main_lamp


def _facing(view: Array) -> Array:
    """A rotation that takes `view` to +z."""
    across = np.array([view[2], 0, -view[0] + 1e-6])
    across /= np.linalg.norm(across)
    return np.array([across, np.cross(view, across), view], np.float32)


def _normalised(albedo: Array) -> Array:
    return ((albedo / albedo.mean() + _DARKEST) / (1 + _DARKEST)).astype(np.float32)
