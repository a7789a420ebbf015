"""What the papers' methods share: their pixels, and a scale that is fair between objects."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from specrec.methods.base import Method, Model, Scores
from specrec.scene import Array, GalleryObject, Photos

_FULL_COVERAGE = 0.8
_LEAST_COVERAGE = 1e-3


class GreyComparison(Method):
    """A method that measures an error between grey images, over the pixels of a model's `mask`."""

    @abstractmethod
    def errors(self, models: Sequence[Model], grey: Array, views: Array) -> Array:
        """The paper's measure for (q, H, W) photos, as (q, objects)."""

    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        grey = photos.grey()
        errors = self.errors(models, grey, photos.views)
        return Scores.exact(weigh_by_coverage(errors, models, grey, photos.valid))


def weigh_by_coverage(errors: Array, models: Sequence[Model], grey: Array, valid: Array) -> Array:
    """Raise the (q, objects) errors of objects that leave much of a photo unaccounted for.

    A small smooth object fits any smooth patch, or the backdrop, better than the true object fits
    the whole. Coverage is the share of the photo's squared contrast with its backdrop that lies
    on the object. Among objects that cover most of it, the paper's ranking stands.
    """
    covered = coverage(contrast_with_backdrop(grey, valid), stack(models, "mask"))
    # The added term keeps a perfect fit to nothing, as on a blank photo, from scoring well.
    return np.maximum(errors, 0) / covered**2 + (_LEAST_COVERAGE / covered) ** 2


def contrast_with_backdrop(grey: Array, valid: Array) -> tuple[Array, Array]:
    """The squared contrast of (q, H, W) photos with their edge, (q, H * W), and its sums (q, 1)."""
    border = np.ones(grey.shape[1:], bool)
    border[1:-1, 1:-1] = False
    seen = np.maximum(valid[:, border].sum(axis=1), 1)
    backdrop = grey[:, border].sum(axis=1, dtype=np.float64) / seen
    contrast = grey - backdrop.astype(np.float32)[:, None, None]
    contrast *= contrast
    contrast *= valid
    contrast = contrast.reshape(len(grey), border.size)
    return contrast, np.maximum(contrast.sum(axis=1, keepdims=True), 1e-30)


def coverage(contrast: tuple[Array, Array], masks: Array) -> Array:
    """(q, objects), rising to 1 where one of the flat `masks` holds most of a photo's contrast."""
    squares, totals = contrast
    return np.clip(squares @ masks.T / totals / _FULL_COVERAGE, _LEAST_COVERAGE, 1)


def score_of(error: float, model: Model, grey: Array, photo: Photos) -> float:
    """The score of one pair, from its error and its (1, H, W) grey photo."""
    return float(weigh_by_coverage(np.array([[error]]), [model], grey, photo.valid)[0, 0])


def inner_mask(mask: Array) -> Array:
    """The mask less its outline, whose pixels are part backdrop, unless that leaves nothing."""
    padded = np.ones(np.add(mask.shape, 2), bool)  # the frame's edge is no outline
    padded[1:-1, 1:-1] = mask
    inner = mask & padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    return inner if inner.any() else mask


def first_reference(item: GalleryObject, mask: Array) -> tuple[Array, Array]:
    """The first reference in grey, (H, W), and the part of `mask` that it shows.

    A reference that is black all over the object shows nothing.
    """
    if item.references is None or not len(item.references):
        return np.zeros(mask.shape, np.float32), np.zeros_like(mask)
    grey = item.references[0].grey()[0]
    seen = mask & item.references.valid[0]
    return grey, seen & grey[seen].any()


def stack(models: Sequence[Model], name: str) -> Array:
    """One image of each model as a row, (objects, H * W) float32."""
    return np.array([model[name].ravel() for model in models], np.float32)


def unit_rows(grey: Array, pixels: Array) -> tuple[Array, Array]:
    """The (p,) flat `pixels` of (q, H, W) photos at unit norm, (q, p), and their norms, (q,)."""
    images = grey.reshape(len(grey), -1).take(pixels, axis=1, mode="wrap")  # skips a bounds check
    norms = np.sqrt(np.vecdot(images, images))
    images *= (1 / np.maximum(norms, 1e-30))[:, None]
    return images, norms


def paint(mask: Array, values: Array) -> Array:
    """An image with the (p,) `values` inside the mask and zero outside."""
    image = np.zeros(mask.shape, values.dtype)
    image[mask] = values
    return image
