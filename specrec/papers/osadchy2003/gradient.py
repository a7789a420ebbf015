"""Gradient direction, after Chen, Belhumeur and Jacobs: a row of the 2003 paper's Table 1."""

from collections.abc import Sequence

import numpy as np

from specrec.methods.base import Explanation, Model
from specrec.methods.comparison import (
    GreyComparison,
    first_reference,
    inner_mask,
    paint,
    score_of,
)
from specrec.scene import Array, GalleryObject, Photos

# Half a turn fills an int16, so that subtraction wraps modulo π by itself.
_RADIANS = np.pi / 2**16
_CHANCE = np.pi**2 / 12  # the mean squared angle between unrelated directions
_PHOTOS_AT_ONCE, _PIXELS_AT_ONCE = 8, 1024  # keep the working arrays in the processor's cache


class Gradient(GreyComparison):
    """The mean squared angle, modulo π, between the gradients of photo and reference.

    A pixel where either has no gradient counts as a chance agreement.
    """

    seconds_per_pair = 4e-6

    def prepare(self, item: GalleryObject) -> Model:
        mask = inner_mask(item.surface.mask)
        grey, seen = first_reference(item, item.surface.mask)
        directions, sloped = _directions(grey[None])
        compared = mask & inner_mask(seen) & sloped.reshape(mask.shape).astype(bool)
        return {"mask": mask, "compared": compared, "directions": directions[compared.ravel()]}

    def errors(self, models: Sequence[Model], grey: Array, views: Array) -> Array:
        directions, sloped = _directions(grey)
        return np.stack([_mean_square(model, directions, sloped) for model in models], axis=1)

    def explain(self, model: Model, photo: Photos) -> Explanation:
        grey = photo.grey()
        directions, sloped = _directions(grey)
        error = _mean_square(model, directions, sloped)[0]
        pixels = np.flatnonzero(model["compared"])
        angles = (directions[pixels] - model["directions"]) * sloped[pixels] * np.float32(_RADIANS)
        residual = paint(model["compared"], angles[:, 0])
        return Explanation(score_of(error, model, grey, photo), residual)


def _directions(grey: Array) -> tuple[Array, Array]:
    """Gradient directions of (q, H, W) images, and 1 where there is one: both (H * W, q) int16."""
    directions, sloped = np.zeros((2, *grey.shape[1:], len(grey)), np.int16)
    if min(grey.shape[1:]) > 1:
        for start in range(0, len(grey), _PHOTOS_AT_ONCE):
            part = slice(start, start + _PHOTOS_AT_ONCE)
            down, across = np.gradient(grey[part], axis=(1, 2))
            sloped[..., part] = ((across != 0) | (down != 0)).transpose(1, 2, 0)
            steps = np.arctan2(down, across) * np.float32(1 / _RADIANS)
            directions[..., part] = steps.astype(np.int32).transpose(1, 2, 0)
    return directions.reshape(-1, len(grey)), sloped.reshape(-1, len(grey))


def _mean_square(model: Model, directions: Array, sloped: Array) -> Array:
    pixels = np.flatnonzero(model["compared"])
    below_chance = np.zeros(directions.shape[1])
    for start in range(0, len(pixels), _PIXELS_AT_ONCE):
        part = slice(start, start + _PIXELS_AT_ONCE)
        angles, counted = directions.take(pixels[part], axis=0), sloped.take(pixels[part], axis=0)
        angles -= model["directions"][part]
        angles *= counted
        squares = angles.astype(np.float32)
        below_chance += _CHANCE * counted.sum(axis=0, dtype=np.int16)
        below_chance -= _RADIANS**2 * np.einsum("pq,pq->q", squares, squares)
    return _CHANCE - below_chance / max(int(np.count_nonzero(model["mask"])), 1)
