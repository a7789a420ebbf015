"""Glossy balls and their photos, for the tests of the 2005 methods."""

import numpy as np

from specrec.scene import GalleryObject, Photos, Surface


def dented_ball(seed, *, side=32, radius=1.0, mirror=0.04):
    """A radius above √2 fills the frame with a cap of the ball."""
    rng = np.random.default_rng(seed)
    x, y = ((np.indices((side, side)) + 0.5) / side * 2 - 1) / radius
    mask = x**2 + y**2 < 1
    sphere = np.dstack([x, y, np.sqrt(np.maximum(1 - x**2 - y**2, 0))])
    waves = np.sin(sphere @ rng.normal(0, 5 * radius, (3, 4)) + rng.uniform(0, 7, 4))
    normals = sphere + 0.05 * waves[..., :3]
    normals *= mask[..., None] / np.linalg.norm(normals, axis=-1, keepdims=True)
    albedo = np.repeat(0.5 + 0.15 * waves[..., 3:], 3, axis=-1)
    return GalleryObject(Surface(normals, mask, np.zeros(mask.shape)), None, albedo, mirror)


def photograph(item, lamp=(0.3, 0.4, 0.866), sharpness=12):
    """Cosine shading and the mirror image of a soft lamp, with no harmonics involved."""
    normals, lamp = item.surface.normals, np.array(lamp)
    reflected = 2 * normals[..., 2:] * normals - [0, 0, 1]
    shine = np.exp(sharpness * (reflected @ lamp - 1)) * sharpness / (2 * np.pi)
    shading = np.maximum(normals @ lamp, 0) / np.pi
    radiance = (1 - item.mirror) * item.albedo * shading[..., None] + item.mirror * shine[..., None]
    radiance = (radiance * item.surface.mask[..., None])[None].astype(np.float32)
    valid = np.ones(radiance.shape[:3], bool)
    return Photos(radiance, valid, ~valid, lamp[None], np.array([[0.0, 0, 1]]))
