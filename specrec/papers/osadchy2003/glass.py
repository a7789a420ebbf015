"""Recognition of transparent objects by highlights alone: sections 2 and 4.1 of the 2003 paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specrec.methods.base import Explanation, Method, Model, Scores
from specrec.papers.osadchy2003.cone import allowed_centres, implied_lights
from specrec.papers.osadchy2003.disk import Disks, find_disks
from specrec.scene import Array, GalleryObject, Photos

_CENTRES = 96  # about 1° apart within the paper's 10° cone, as highlights on glass are sharp
_CENTRES_WITHOUT_LIGHT = 1500  # about 3.5° apart over all lights
_FARTHEST_LIGHT = 150.0  # degrees from the camera


class Glass(Method):
    """One less the overlap (equation 7) of the brightest pixels with their best disk."""

    material = "glass"
    needs = "nothing"
    seconds_per_pair = 7e-5

    @dataclass(frozen=True)
    class Settings:
        threshold: float = 0.3  # of the object's brightest pixel
        light_tolerance: float = 10.0  # degrees

        def __post_init__(self) -> None:
            if not 0 < self.threshold < 1:
                raise ValueError("threshold must be between 0 and 1")
            if not 0 <= self.light_tolerance <= 90:
                raise ValueError("light_tolerance must be from 0 to 90 degrees")

    def prepare(self, item: GalleryObject) -> Model:
        surface = item.surface
        sides = [surface.normals[surface.mask]]
        if surface.back_normals is not None:
            back = surface.back_normals[surface.mask]
            sides.append(np.where(back.any(axis=-1, keepdims=True), back, sides[0]))
        return {"mask": surface.mask, "normals": np.stack([side.T for side in sides])}

    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        grey = photos.grey()
        overlaps = [self._fit(model, grey, photos)[0] for model in models]
        return Scores.exact(1 - np.stack(overlaps, axis=1))

    def explain(self, model: Model, photo: Photos) -> Explanation:
        overlap, disk, candidates = self._fit(model, photo.grey(), photo)
        highlights = np.zeros_like(model["mask"])
        highlights.flat[np.flatnonzero(model["mask"])[disk.pixels]] = True
        return Explanation(
            float(1 - overlap[0]),
            residual=candidates[0].astype(np.float32) - highlights,
            highlights=highlights,
            light=implied_lights(disk.centres, photo.views)[0],
            details={"candidates": candidates[0], "disk": (disk.centres[0], float(disk.angles[0]))},
        )

    def _fit(self, model: Model, grey: Array, photos: Photos) -> tuple[Array, Disks, Array]:
        """The overlaps, (q,), the disks, and the candidates, shaped like `grey`.

        A lamp in the backdrop does not set the threshold, but candidates off the object count
        against it, so that it cannot win by covering only a part of the highlights.
        """
        on_object = grey.reshape(len(grey), -1).take(np.flatnonzero(model["mask"]), axis=1)
        levels = self.settings.threshold * on_object.max(axis=1, initial=0, keepdims=True)
        marked, candidates = on_object > levels, grey > levels[..., None]
        lights, views = photos.lights.copy(), photos.views
        unknown = np.isnan(lights).any(axis=1)
        if unknown.any():
            view = views[unknown]
            anywhere = allowed_centres(
                view, view, tolerance=_FARTHEST_LIGHT, count=_CENTRES_WITHOUT_LIGHT
            )
            rough = find_disks(model["normals"], marked[unknown], anywhere)
            lights[unknown] = implied_lights(rough.centres, view)

        tolerance = self.settings.light_tolerance
        centres = allowed_centres(lights, views, tolerance=tolerance, count=_CENTRES)
        disks = find_disks(model["normals"], marked, centres)
        both = np.bincount(disks.photos, marked[disks.photos, disks.pixels], len(photos))
        either = np.count_nonzero(candidates, axis=(1, 2)) + np.diff(disks.starts) - both
        return both / np.maximum(either, 1), disks, candidates
