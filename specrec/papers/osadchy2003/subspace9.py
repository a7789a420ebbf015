"""Basri and Jacobs's 9D subspace: section 3.1 of the 2003 paper, and a row of its Table 1."""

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
from specrec.papers.osadchy2003.diffuse import harmonic_subspace
from specrec.scene import Array, GalleryObject, Photos


class Subspace9(GreyComparison):
    """The share of a photo's energy outside the span of the nine harmonic images.

    Without a measured albedo, the reference photo stands in for it, shading and all.
    """

    needs = "albedo or reference"
    seconds_per_pair = 4e-6

    def prepare(self, item: GalleryObject) -> Model:
        mask = inner_mask(item.surface.mask)
        if item.albedo is not None:
            albedo = item.albedo[mask].mean(axis=-1)
        else:
            grey, seen = first_reference(item, mask)
            albedo = np.where(seen, grey / grey[seen].mean(), 1)[mask] if seen.any() else mask[mask]
        basis, to_lighting = harmonic_subspace(item.surface.normals[mask], albedo)
        return {"mask": mask, "basis": basis, "to_lighting": to_lighting}

    def errors(self, models: Sequence[Model], grey: Array, views: Array) -> Array:
        by_pixel = np.ascontiguousarray(grey.reshape(len(grey), -1).T)
        return np.stack([_error(m, by_pixel)[0] for m in models], axis=1)

    def explain(self, model: Model, photo: Photos) -> Explanation:
        grey, mask = photo.grey(), model["mask"]
        error, coordinates = _error(model, grey.reshape(-1, 1))
        diffuse = paint(mask, coordinates[:, 0] @ model["basis"])
        return Explanation(
            score_of(error[0], model, grey, photo),
            residual=grey[0] * mask - diffuse,
            diffuse=diffuse,
            lighting=coordinates[:, 0] @ model["to_lighting"],
        )


def _error(model: Model, by_pixel: Array) -> tuple[Array, Array]:
    """The errors, (q,), and the fits' coordinates, (9, q), of photos as (H * W, q) columns."""
    images = by_pixel.take(np.flatnonzero(model["mask"]), axis=0)
    coordinates = model["basis"] @ images
    energy = np.maximum(np.einsum("pq,pq->q", images, images), 1e-30)
    return 1 - np.square(coordinates).sum(axis=0) / energy, coordinates
