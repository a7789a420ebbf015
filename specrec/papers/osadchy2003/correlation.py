"""Normalised correlation with a reference photo: the last row of the 2003 paper's Table 1."""

from collections.abc import Sequence

import numpy as np

from specrec.geometry.vectors import unit
from specrec.methods.base import Explanation, Model
from specrec.methods.comparison import (
    GreyComparison,
    first_reference,
    inner_mask,
    paint,
    score_of,
    stack,
)
from specrec.scene import Array, GalleryObject, Photos

_LEAST_VARIANCE = 1e-5  # of the energy; below it lies the rounding of single-precision sums


class Correlation(GreyComparison):
    """One less the correlation coefficient of photo and reference, from 0 to 2."""

    seconds_per_pair = 2e-6

    def prepare(self, item: GalleryObject) -> Model:
        mask = inner_mask(item.surface.mask)
        grey, seen = first_reference(item, mask)
        values = grey[seen].astype(np.float64)
        pattern = unit(values - values.sum() / max(len(values), 1))
        return {"mask": mask, "pattern": paint(seen, pattern.astype(np.float32))}

    def errors(self, models: Sequence[Model], grey: Array, views: Array) -> Array:
        images, masks = grey.reshape(len(grey), -1), stack(models, "mask").T
        energy = np.square(images) @ masks
        variance = energy - np.square(images @ masks) / np.maximum(masks.sum(axis=0), 1)
        spread = np.sqrt(np.maximum(variance, _LEAST_VARIANCE * energy + 1e-30))
        return 1 - images @ stack(models, "pattern").T / spread

    def explain(self, model: Model, photo: Photos) -> Explanation:
        grey, mask = photo.grey(), model["mask"]
        values, pattern = grey[0][mask], model["pattern"][mask]
        values = values - values.sum() / max(len(values), 1)
        error = self.errors([model], grey, photo.views)[0, 0]
        residual = paint(mask, values - np.linalg.norm(values) * pattern)
        return Explanation(score_of(error, model, grey, photo), residual)
