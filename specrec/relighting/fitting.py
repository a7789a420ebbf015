"""Render a surface, in colour, under the lighting that best explains one photo."""

from dataclasses import dataclass

import numpy as np

from specrec.relighting.curve import pooled
from specrec.relighting.photo import GREY, Observation
from specrec.relighting.lamps import Samples, fit_lamps
from specrec.relighting.reflectance import shade
from specrec.relighting.tune import T
from specrec.scene import Array


@dataclass(frozen=True)
class Rendering:
    lighting: Array  # see `reflectance`
    shading: Array  # (3, n): times the albedo, this is the diffuse radiance
    specular: Array  # (3, n)


def fit_rendering(
    seen: Observation, normals: Array, albedo: Array, finish: Array, *, lamps: int
) -> Rendering:
    """Fit lamps in grey on a sample of the pixels, then give each its colour.

    `normals` and `albedo` are (3, n). `finish` is as in `fit_lamps`.
    """
    run = -(-normals.shape[1] // T.get("samples", 768))
    radiance, some_albedo = pooled(seen.radiance, run), pooled(albedo, run)
    some_normals = pooled(normals, run)
    some_normals /= np.sqrt((some_normals**2).sum(axis=0)) + np.float32(1e-6)
    clipped = pooled(seen.clipped[None], run)[0] > 0
    samples = Samples(some_normals, GREY @ some_albedo, GREY @ radiance, clipped, seen.floor)
    lighting = fit_lamps(samples, finish, most=lamps)
    diffuse, specular = shade(some_normals, lighting)
    colours = _colours(some_albedo[:, None] * diffuse + specular, radiance, samples)
    diffuse, specular = shade(normals, lighting)
    return Rendering(lighting, colours @ diffuse, colours @ specular)


def _waves(x, order):
    return np.cos(np.arange(order, dtype=np.float32)[:, None] * (np.float32(np.pi / 2) * (x + 1)))


def correction(error, normals, extra, usable):
    order = max(1, min(T.get("order", 14), int(np.sqrt(normals.shape[1]) / T.get("per", 6))))
    run = -(-normals.shape[1] // T.get("c_samples", 1400))
    wx, wy = _waves(normals[0], order), _waves(normals[1], order)
    px, py = pooled(wx, run), pooled(wy, run)
    i, j = np.nonzero(np.add.outer(np.arange(order) ** 2, np.arange(order) ** 2) < order**2)
    rows = np.vstack([px[i] * py[j], pooled(np.vstack([extra, error[None]]), run)])
    ok = pooled(usable[None], run)[0] > 0.99
    steps = (rows[:, 1:] - np.float32(T.get("c_rho", 0.9)) * rows[:, :-1]) * (ok[1:] & ok[:-1])
    left = steps[-1]
    prior = np.append(
        T.get("c_ridge", 10) * (1 + i * i + j * j) ** T.get("c_pow", 1.0),
        np.full(len(extra), T.get("c_extra", 30)),
    )
    for _ in range(T.get("c_it", 2)):
        e = left * left
        local = np.convolve(
            e, np.full(T.get("c_win", 9), 1 / T.get("c_win", 9), np.float32), "same"
        )
        w = steps / np.sqrt(
            local + np.float32(T.get("c_c", 0.2)) * np.median(local) + np.float32(1e-7)
        )
        g = (w @ w.T).astype(float)
        x = np.linalg.solve(g[:-1, :-1] + np.diag(prior), g[:-1, -1]).astype(np.float32)
        left = steps[-1] - x @ steps[:-1]
    table = np.zeros((order, order), np.float32)
    table[j, i] = x[: len(i)]
    return ((table @ wx) * wy).sum(axis=0), x[len(i) :]


def _colours(sources: Array, radiance: Array, samples: Samples) -> Array:
    """The (3, sources) tints that best turn (3, sources, n) white renderings into the photo."""
    white = sources.sum(axis=1)
    balance = (radiance.sum(axis=1) + 1e-3) / (white.sum(axis=1) + 1e-3)
    white *= balance[:, None]
    grey = GREY @ white + samples.floor
    # Only hue is fitted here: errors of brightness were the lamps' business.
    error = radiance * (grey / (samples.radiance + samples.floor)) - white
    error -= white * (GREY @ error / grey)
    weight = ~samples.clipped / (white + samples.floor)
    design = sources * (balance[:, None] * weight)[:, None]
    ridge = T.get("tint", 0.003) * len(grey) * np.eye(sources.shape[1], dtype=np.float32)
    tints = np.linalg.solve(design @ design.mT + ridge, design @ (error * weight)[..., None])
    return balance[:, None] * np.maximum(1 + tints[..., 0], 0.05)
