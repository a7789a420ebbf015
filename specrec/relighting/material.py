"""Albedo, gloss and roughness of an object, from its reference photos."""

import numpy as np

from specrec.relighting.fitting import fit_rendering
from specrec.relighting.photo import GREY, observe
from specrec.relighting.reflectance import GLOSS, POWER, ROUGHNESS, lamps_of
from specrec.relighting.tune import T
from specrec.scene import Array, Photos

UNKNOWN_FINISH = np.array([np.log(0.08), np.log(0.2), 2.0])


def _facing(view: Array) -> Array:
    """A rotation that takes `view` to +z."""
    across = np.cross((0, 1, 0), view) + (1e-6, 0, 0)
    across /= np.linalg.norm(across)
    return np.array([across, np.cross(view, across), view], np.float32)


def estimate_material(
    normals: Array, pixels: Array, references: Photos, *, lamps: int
) -> tuple[Array, Array] | None:
    """The (3, n) albedo at `pixels`, with a mean near 1, and the finish.

    None if no reference shows the surface.
    """
    total, trust = np.zeros((3, len(pixels)), np.float32), np.zeros(len(pixels), np.float32)
    finishes = []
    for index in range(len(references)):
        turned = _facing(references.views[index]) @ normals
        shown = np.flatnonzero(references.valid[index].ravel()[pixels] & (turned[2] > 0))
        seen = observe(references[index], pixels[shown])
        if seen is None:
            continue
        plain = np.repeat(seen.radiance.mean(axis=1, keepdims=True), len(shown), axis=1)
        fit = fit_rendering(
            seen, turned.take(shown, axis=1), plain, UNKNOWN_FINISH, lamps=T.get("ref_lamps", 2)
        )
        diffuse = plain * fit.shading
        ratio = np.log((seen.radiance + seen.floor) / (diffuse + fit.specular + seen.floor))
        matte, shine = GREY @ diffuse, GREY @ fit.specular
        doubt = T.get("d_dark", 2) * seen.floor + T.get("d_spec", 1) * shine
        weight = ~seen.clipped * (matte / doubt) ** 2
        colour = np.log(diffuse.mean(axis=1, keepdims=True) / matte.mean() + 1e-3)
        total[:, shown] += weight * (ratio + colour)
        trust[shown] += weight
        found = lamps_of(fit.lighting)
        finishes.append(found[found[:, POWER].argmax(), [GLOSS, ROUGHNESS]])
    if not trust.any():
        return None
    mean = total.sum(axis=1, keepdims=True) / trust.sum()
    albedo = np.exp((total + mean) / (trust + 1) - mean.mean())
    return albedo / albedo.mean(), np.append(np.mean(finishes, axis=0), T.get("fin", 1.0))
