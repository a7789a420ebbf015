"""A glossy surface under a few distant lamps and ambient light, seen from +z.

A lamp is five numbers, all free of constraints: the slopes (u, v) of its half vector h, and the
logarithms of its power, gloss and roughness. With l the direction of the lamp, it adds

    power * max(n.l, 0) * (albedo + gloss * pi * GGX(n.h, roughness) * F(h_z) / (4 F(1) h_z^2)),

which is Lambert's law and a microfacet lobe with Kelemen's visibility term. Lighting is one flat
vector: the logarithms of the diffuse and the mirrored ambient light, then lamp after lamp.
"""

import math

import numpy as np

from specrec.compiled import kernel
from specrec.lighting.harmonics import real_harmonics
from specrec.scene import Array

AMBIENT_TERMS = 2
LAMP_TERMS = 5
POWER, GLOSS, ROUGHNESS = 2, 3, 4

_F0 = 0.04  # a dielectric's reflectance at normal incidence
_PENUMBRA = 0.04  # rounds the terminator, so that a fit can move it


def lamps_of(lighting: Array) -> Array:
    """A writable (lamps, 5) view of a lighting vector."""
    return lighting[AMBIENT_TERMS:].reshape(-1, LAMP_TERMS)


def directions_of(lamps: Array) -> Array:
    """Unit vectors towards the lamps, (lamps, 3)."""
    half = np.column_stack([lamps[:, :2], np.ones(len(lamps))])
    return 2 * half / (half**2).sum(axis=1, keepdims=True) - (0, 0, 1)


def harmonics_of(lighting: Array, *, order: int) -> Array:
    """The lighting's coefficients in real harmonics, for a surface of unit albedo."""
    lamps = lamps_of(lighting)
    coefficients = np.pi * np.exp(lamps[:, POWER]) @ real_harmonics(directions_of(lamps), order)
    coefficients[0] += math.sqrt(4 * np.pi) * math.exp(lighting[0])
    return coefficients


def shade(normals: Array, lighting: Array) -> tuple[Array, Array]:
    """Diffuse shading and specular radiance per source, each (1 + lamps, n), ambient first.

    `normals` is (3, n).
    """
    diffuse, specular = np.empty((2, 1 + len(lamps_of(lighting)), normals.shape[1]), np.float32)
    _shade(normals, lighting, diffuse, specular)
    return diffuse, specular


@kernel
def _lamp(lighting: Array, index: int) -> tuple:
    """Half vector, power, lobe height, its logarithm's slope in h_z, and squared roughness."""
    at = AMBIENT_TERMS + LAMP_TERMS * index
    u, v = lighting[at], lighting[at + 1]
    hz = 1 / math.sqrt(1 + u * u + v * v)
    edge = (1 - hz) * (1 - hz) * (1 - hz) * (1 - hz)
    fresnel = 1 + (1 / _F0 - 1) * edge * (1 - hz)
    alpha2 = math.exp(2 * lighting[at + ROUGHNESS])
    height = math.exp(lighting[at + GLOSS]) * fresnel * alpha2 / (4 * hz * hz)
    slope = -5 * (1 / _F0 - 1) * edge / fresnel - 2 / hz
    f = np.float32
    power = math.exp(lighting[at + POWER])
    return f(u * hz), f(v * hz), f(hz), f(power), f(height), f(slope), f(alpha2)


@kernel
def _sheen(nz: np.float32) -> np.float32:
    """How much of a uniform surround a surface mirrors, relative to normal incidence."""
    edge = np.float32(1) - nz
    return np.float32(1) + np.float32(12) * edge * edge * edge * edge * edge


@kernel
def _shade(normals: Array, lighting: Array, diffuse: Array, specular: Array) -> None:
    one, half = np.float32(1), np.float32(0.5)
    ambient, mirrored = np.float32(math.exp(lighting[0])), np.float32(math.exp(lighting[1]))
    for i in range(normals.shape[1]):
        diffuse[0, i] = ambient
        specular[0, i] = mirrored * _sheen(normals[2, i])
    for k in range(len(diffuse) - 1):
        hx, hy, hz, power, height, _, alpha2 = _lamp(lighting, k)
        for i in range(normals.shape[1]):
            nh = normals[0, i] * hx + normals[1, i] * hy + normals[2, i] * hz
            nl = (hz + hz) * nh - normals[2, i]
            lit = power * half * (nl + math.sqrt(nl * nl + np.float32(_PENUMBRA**2)))
            width = one + nh * nh * (alpha2 - one)
            diffuse[k + 1, i] = lit
            specular[k + 1, i] = lit * height / (width * width)


@kernel
def render_with_slopes(
    normals: Array, albedo: Array, lighting: Array, radiance: Array, slopes: Array
) -> None:
    """Fill in grey `radiance` (n,) and its derivatives in the lighting, `slopes` (terms, n)."""
    one, half, two = np.float32(1), np.float32(0.5), np.float32(2)
    ambient, mirrored = np.float32(math.exp(lighting[0])), np.float32(math.exp(lighting[1]))
    count = len(albedo)
    for i in range(count):
        slopes[0, i] = ambient * albedo[i]
    for i in range(count):
        slopes[1, i] = mirrored * _sheen(normals[2, i])
    for i in range(count):
        radiance[i] = slopes[0, i] + slopes[1, i]
    # The loops are split so that each touches few arrays, or they would not vectorise.
    for k in range((len(lighting) - AMBIENT_TERMS) // LAMP_TERMS):
        hx, hy, hz, power, height, height_slope, alpha2 = _lamp(lighting, k)
        at = AMBIENT_TERMS + LAMP_TERMS * k
        by_u, by_v, by_power = slopes[at], slopes[at + 1], slopes[at + POWER]
        by_gloss, by_roughness = slopes[at + GLOSS], slopes[at + ROUGHNESS]
        for i in range(count):
            by_u[i] = normals[0, i] * hx + normals[1, i] * hy + normals[2, i] * hz
        for i in range(count):
            nh = by_u[i]
            nl = two * hz * nh - normals[2, i]
            root = math.sqrt(nl * nl + np.float32(_PENUMBRA**2))
            lit = power * half * (nl + root)
            narrow = one / (one + nh * nh * (alpha2 - one))
            shine = lit * height * narrow * narrow
            total = lit * albedo[i] + shine
            by_nl = total / root
            by_nh = two * hz * by_nl + two * two * shine * narrow * nh * (one - alpha2)
            by_hz = two * nh * by_nl + shine * height_slope
            by_power[i] = total
            by_gloss[i] = shine
            by_roughness[i] = shine * (two - two * two * narrow * nh * nh * alpha2)
            by_v[i] = hz * by_nh
            by_u[i] = hz * (by_nh * nh + by_hz * hz)
        for i in range(count):
            along_normal, along_half = by_v[i], by_u[i]
            by_u[i] = along_normal * normals[0, i] - along_half * hx
            by_v[i] = along_normal * normals[1, i] - along_half * hy
        for i in range(count):
            radiance[i] += by_power[i]
