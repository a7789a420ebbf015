"""Small scenes whose light, albedo and highlight are known exactly."""

import numpy as np

from specrec.scene import GalleryObject, Photos, Surface


def unit(vectors):
    vectors = np.asarray(vectors, float)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(np.sum(unit(a) * unit(b), axis=-1), -1, 1)))


def dented_ball(seed, *, size=64, radius=0.9, centre=(0, 0), dents=0.12, glass=False):
    """A surface with dents of its own. Glass has another set of them on its back."""
    rng = np.random.default_rng(seed)
    down, across = (np.indices((size, size)) + 0.5) / size * 2 - 1
    x, y = (across - centre[0]) / radius, (-down - centre[1]) / radius
    mask = x**2 + y**2 < 1
    sphere = np.dstack([x, y, np.sqrt(np.maximum(1 - x**2 - y**2, 0))])

    def dented(normals):
        waves = np.sin(sphere @ rng.normal(0, 4, (3, 3)) + rng.uniform(0, 7, 3)) * [1, 1, 0]
        return (unit(normals + dents * waves) * mask[..., None]).astype(np.float32)

    height = np.zeros(mask.shape, np.float32)
    return Surface(dented(sphere), mask, height, dented(sphere * [-1, -1, 1]) if glass else None)


def pattern(seed, size=64):
    """An albedo too fine to be mistaken for shading."""
    return np.random.default_rng(seed).uniform(0.45, 0.55, (size, size))


def halfway(light):
    return unit(unit(light) + np.array([0, 0, 1]))


def lobe(normals, light, width=8):
    """A highlight of height 1 that falls off over `width` degrees."""
    return np.exp(-((degrees_between(normals, halfway(light)) / width) ** 2))


def shade(surface, light, albedo=0.5, gloss=1.0):
    diffuse = albedo * (0.1 + np.maximum(surface.normals @ unit(light), 0))
    return (diffuse + gloss * lobe(surface.normals, light)) * surface.mask


def photos_of(images, lights=np.nan):
    radiance = np.repeat(np.array(images, np.float32)[..., None], 3, axis=-1)
    valid = np.ones(radiance.shape[:-1], bool)
    lights, views = (np.full((len(valid), 3), each, np.float32) for each in (lights, (0, 0, 1)))
    return Photos(radiance, valid, ~valid, lights, views)


def referenced(surface, albedo=0.5, light=(0.1, 0.1, 1)):
    return GalleryObject(surface, photos_of([shade(surface, light, albedo)]))


def measured(surface, albedo):
    return GalleryObject(surface, albedo=np.repeat(albedo[..., None], 3, -1).astype(np.float32))


def glass_photo(surface, light):
    """Highlights on both walls, before a busy backdrop."""
    backdrop = np.random.default_rng(0).uniform(0, 0.2, surface.mask.shape)
    walls = np.maximum(lobe(surface.normals, light), lobe(surface.back_normals, light))
    return backdrop + walls * surface.mask
