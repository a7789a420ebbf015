"""Render a surface, in colour, under the lighting that best explains one photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specrec.relight.correction import fit_correction
from specrec.relight.curve import pooled
from specrec.relight.lamps import Readings, fit_lamps
from specrec.relight.photo import GREY, Observation
from specrec.relight.reflectance import directions_of, lamps_of, shade
from specrec.scene import Array

_MOST_SAMPLES = 768
_TINT_STIFFNESS = 0.003  # holds each source near the common white balance


@dataclass(frozen=True)
class Rendering:
    lighting: Array  # as in `reflectance`
    main_lamp: Array  # (5,) the lamp that sheds most light on the surface
    shading: Array  # (3, n): times the albedo, this is the diffuse radiance
    specular: Array  # (3, n)


@dataclass(frozen=True)
class Relit:
    """An object as it would look under a photo's light, in the units of the observation."""

    diffuse: Array  # (3, n)
    specular: Array  # (3, n)
    logs: Array  # (3, n) grey: the photo, the rendering with a plain albedo, what markings add
    lighting: Array  # as in `reflectance`
    light: Array  # (3,) towards the main lamp


def relight(
    seen: Observation,
    normals: Array,
    albedo: Array,
    finishes: Sequence[Array],
    *,
    lamps: int,
    correct: bool,
) -> Relit:
    """`fit_rendering`, followed by `fit_correction` if `correct`."""
    fit = fit_rendering(seen, normals, albedo, finishes, lamps=lamps)
    diffuse = albedo * fit.shading
    observed = seen.log(seen.radiance)
    plain = seen.log(albedo.mean(axis=1, keepdims=True) * fit.shading + fit.specular)
    markings = seen.log(diffuse + fit.specular) - plain
    error = observed - plain - markings
    correction = np.zeros_like(error)
    if correct:
        correction = fit_correction(error, normals, markings, ~seen.clipped)
    gain = np.exp(correction)
    logs = np.stack([observed, plain + correction, markings])
    light = directions_of(fit.main_lamp[None])[0].astype(np.float32)
    return Relit(gain * diffuse, gain * fit.specular, logs, fit.lighting, light)


def fit_rendering(
    seen: Observation, normals: Array, albedo: Array, finishes: Sequence[Array], *, lamps: int
) -> Rendering:
    """Fit up to `lamps` lamps in grey, on means of neighbouring pixels, then give each its colour.

    `normals` and `albedo` are (3, n). `finishes` are as in `fit_lamps`.
    """
    run = -(-normals.shape[1] // _MOST_SAMPLES)
    radiance, paint, facing = (pooled(each, run) for each in (seen.radiance, albedo, normals))
    facing = facing / (np.linalg.norm(facing, axis=0) + 1e-6)
    clipped = pooled(seen.clipped[None], run)[0] > 0
    samples = Readings(facing, GREY @ paint, GREY @ radiance, clipped, seen.floor)
    lighting = fit_lamps(samples, finishes, most=lamps)

    diffuse, specular = shade(facing, lighting)
    sources = paint[:, None] * diffuse + specular
    colours = _colours(sources, radiance, samples)
    main_lamp = lamps_of(lighting)[sources[:, 1:].sum(axis=(0, 2)).argmax()]
    diffuse, specular = shade(normals, lighting)
    return Rendering(lighting, main_lamp, colours @ diffuse, colours @ specular)


def _colours(sources: Array, radiance: Array, samples: Readings) -> Array:
    """The (3, sources) tints that best turn (3, sources, n) white renderings into the photo."""
    rendered = sources.sum(axis=1)
    balance = (radiance.sum(axis=1) + 1e-3) / (rendered.sum(axis=1) + 1e-3)
    rendered *= balance[:, None]
    grey = GREY @ rendered + samples.floor
    # Only hue is fitted here: errors of brightness were the lamps' business.
    error = radiance * (grey / (samples.radiance + samples.floor)) - rendered
    error -= rendered * (GREY @ error / grey)
    weight = ~samples.clipped / (rendered + samples.floor)
    design = sources * (balance[:, None] * weight)[:, None]
    ridge = _TINT_STIFFNESS * len(grey) * np.eye(sources.shape[1])
    tints = np.linalg.solve(design @ design.mT + ridge, design @ (error * weight)[..., None])
    return balance[:, None] * np.maximum(1 + tints[..., 0], 0.05, dtype=np.float32)
