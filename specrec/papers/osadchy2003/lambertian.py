"""Lambertian recognition with an unknown albedo: section 3.7 of the 2003 paper."""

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
    unit_rows,
)
from specrec.papers.osadchy2003.diffuse import harmonic_subspace, light_estimator, shared_albedo
from specrec.scene import Array, GalleryObject, Photos

_VALUES_AT_ONCE = 2**18  # photos times pixels; keeps the working arrays in the processor's cache


class Lambertian(GreyComparison):
    """The share of a photo's energy that 9D shading, times one albedo, leaves unexplained.

    The albedo is the measured one, or else the best compromise between photo and reference.
    """

    needs = "albedo or reference"
    seconds_per_pair = 1e-5

    def prepare(self, item: GalleryObject) -> Model:
        mask = inner_mask(item.surface.mask)
        normals = item.surface.normals[mask]
        if item.albedo is not None:
            albedo = item.albedo[mask].mean(axis=-1)
            return {"mask": mask, "albedo": albedo, **self.geometry(normals, albedo)}

        geometry = self.geometry(normals, np.ones(len(normals)))
        # Where the reference shows nothing, the albedo is taken to be plain.
        reference, shading = np.full((2, len(normals)), max(len(normals), 1) ** -0.5, np.float32)
        grey, seen = first_reference(item, mask)
        if item.references is not None and seen.any():
            part = seen[mask]
            shown = geometry if part.all() else self.geometry(normals[part], np.ones(part.sum()))
            image = unit(grey[seen]) * np.float32(np.sqrt(part.mean()))
            view = item.references.views[:1]
            reference[part], shading[part] = self.fit_reference(shown, image[None], view)
        return {"mask": mask, "reference": reference, "reference_shading": shading, **geometry}

    def geometry(self, normals: Array, albedo: Array) -> Model:
        """The part of a model that fits shading to (p, 3) normals."""
        basis, to_lighting = harmonic_subspace(normals, albedo)
        to_light = light_estimator(normals, to_lighting)
        return {"basis": basis, "to_lighting": to_lighting, "to_light": to_light}

    def fit_reference(self, geometry: Model, image: Array, view: Array) -> tuple[Array, Array]:
        """The diffuse part of a (1, p) reference, and its shading (equations 3 and 4)."""
        return image[0], geometry["basis"] @ image[0] @ geometry["basis"]

    def residuals(self, model: Model, images: Array, views: Array) -> Array:
        """What the model leaves of (q, p) unit images, which it may overwrite."""
        images -= self.render(model, images, images @ model["basis"].T @ model["basis"])
        return images

    def render(self, model: Model, images: Array, fits: Array) -> Array:
        """Paint the albedo on the 9D `fits` to diffuse `images`, both (q, p)."""
        if "albedo" in model:
            return fits
        albedo = shared_albedo(images, fits, model["reference"], model["reference_shading"])
        albedo *= fits
        return albedo

    def errors(self, models: Sequence[Model], grey: Array, views: Array) -> Array:
        errors = np.empty((len(grey), len(models)))
        covered = [np.flatnonzero(model["mask"]) for model in models]
        parts = 1 + len(grey) * max(map(len, covered)) // _VALUES_AT_ONCE
        at_once = -(-len(grey) // parts)
        for start in range(0, len(grey), at_once):
            part = slice(start, start + at_once)
            for column, (model, pixels) in enumerate(zip(models, covered, strict=True)):
                images, norms = unit_rows(grey[part], pixels)
                errors[part, column] = _error(self.residuals(model, images, views[part]), norms)
        return errors

    def explain(self, model: Model, photo: Photos) -> Explanation:
        grey = photo.grey()
        images, norms = unit_rows(grey, np.flatnonzero(model["mask"]))
        return self.describe(model, photo, grey, images, norms[0], images @ model["basis"].T)

    def describe(
        self,
        model: Model,
        photo: Photos,
        grey: Array,
        images: Array,
        norm: float,
        coordinates: Array,
    ) -> Explanation:
        """Explain the (1, p) diffuse part of a photo, which was divided by `norm` and fitted."""
        mask, fits = model["mask"], coordinates @ model["basis"]
        rendering = self.render(model, images, fits)[0]
        residual = images[0] - rendering
        return Explanation(
            score_of(float(_error(residual, norm)), model, grey, photo),
            residual=paint(mask, norm * residual),
            diffuse=paint(mask, norm * rendering),
            lighting=norm * coordinates[0] @ model["to_lighting"],
            light=unit(coordinates[0] @ model["to_light"]),
            details={"albedo": paint(mask, _albedo(model, images, fits))},
        )


def _error(residuals: Array, norms: Array | float) -> Array:
    """The sum of squared differences (section 3.6). Black pixels fit exactly, but show nothing."""
    return np.where(norms > 0, np.vecdot(residuals, residuals), 1)


def _albedo(model: Model, images: Array, fits: Array) -> Array:
    if "albedo" in model:
        return model["albedo"]
    return shared_albedo(images, fits, model["reference"], model["reference_shading"])[0]
