"""Normalised correlation with a reference photo: the first baseline of the 2003 paper."""

from collections.abc import Sequence

import numpy as np

from specrec.methods.base import Explanation, Method, Model, Scores
from specrec.scene import Array, GalleryObject, Photos


class Correlation(Method):
    """One less the normalised correlation of photo and reference, from 0 to 2."""

    def prepare(self, item: GalleryObject) -> Model:
        assert item.references is not None
        mask = item.surface.mask & item.references.valid[0]
        return {"mask": mask, "reference": item.references[0].grey()[0] * mask}

    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        grey = photos.grey()
        return Scores.exact(np.stack([1 - _correlate(model, grey) for model in models], axis=1))

    def explain(self, model: Model, photo: Photos) -> Explanation:
        grey = photo.grey()
        return Explanation(
            float(1 - _correlate(model, grey)[0]), (grey[0] - model["reference"]) * model["mask"]
        )


def _correlate(model: Model, grey: Array) -> Array:
    photos, reference = grey[:, model["mask"]], model["reference"][model["mask"]]
    photos, reference = photos - photos.mean(1, keepdims=True), reference - reference.mean()
    lengths = np.linalg.norm(photos, axis=1) * np.linalg.norm(reference)
    return photos @ reference / np.maximum(lengths, 1e-30)
