"""Lambertian shading plus one highlight: section 3 of the 2003 paper."""

from dataclasses import dataclass, replace

import numpy as np

from specrec.methods.base import Explanation, Model
from specrec.methods.comparison import paint, unit_rows
from specrec.papers.osadchy2003.cone import implied_lights
from specrec.papers.osadchy2003.lambertian import Lambertian
from specrec.papers.osadchy2003.profile import PROFILES
from specrec.papers.osadchy2003.separation import Separation, separate
from specrec.scene import Array, Photos


class LambertianSpecular(Lambertian):
    """`Lambertian`, after taking out the highlight that the object's shape and light allow."""

    seconds_per_pair = 3e-5

    @dataclass(frozen=True)
    class Settings:
        profile: str = "rings"  # or "monotone"
        candidate_share: float = 0.05  # of the object's pixels
        light_tolerance: float = 10.0  # degrees

        def __post_init__(self) -> None:
            if self.profile not in PROFILES:
                raise ValueError(f"profile must be one of {list(PROFILES)}, not {self.profile!r}")
            if not 0 < self.candidate_share < 0.5:
                raise ValueError("candidate_share must be between 0 and 0.5")
            if not 0 <= self.light_tolerance <= 90:
                raise ValueError("light_tolerance must be from 0 to 90 degrees")

    def geometry(self, normals: Array, albedo: Array) -> Model:
        return {**super().geometry(normals, albedo), "normals": np.ascontiguousarray(normals.T)}

    def fit_reference(self, geometry: Model, image: Array, view: Array) -> tuple[Array, Array]:
        """A reference says little of the albedo under its own highlight, which is left plain."""
        found = self._separate(geometry, image, view)
        diffuse, shading = image[0].copy(), found.coordinates[0] @ geometry["basis"]
        diffuse[found.disks.pixels] = shading[found.disks.pixels]
        # A reference left dim would yield to any query in equation 6, and so match them all.
        gain = np.linalg.norm(image) / max(float(np.linalg.norm(diffuse)), 1e-30)
        return gain * diffuse, gain * shading

    def residuals(self, model: Model, images: Array, views: Array) -> Array:
        _, fits, _ = self._remove_highlights(model, images, views)
        images -= self.render(model, images, fits)
        return images

    def explain(self, model: Model, photo: Photos) -> Explanation:
        grey, mask = photo.grey(), model["mask"]
        pixels = np.flatnonzero(mask)
        images, (norm,) = unit_rows(grey, pixels)
        found, fits, profile = self._remove_highlights(model, images, photo.views)
        diffuse = self.describe(model, photo, grey, images, norm, found.coordinates)

        disk = found.disks
        inside = pixels[disk.pixels]
        highlights, specular = np.zeros_like(mask), np.zeros_like(grey[0])
        highlights.flat[inside], specular.flat[inside] = True, norm * profile
        albedo = diffuse.details["albedo"]
        matte, fit = images[0, disk.pixels], fits[0, disk.pixels]
        if "albedo" in model:  # section 3.5: what the profile leaves is the albedo's doing
            albedo.flat[inside] *= np.divide(matte, fit, out=np.ones_like(fit), where=fit > 0)
        outwards = np.argsort(disk.reach)
        angles = np.degrees(2 * np.arcsin(disk.reach[outwards] * min(disk.radii[0] / 2, 1)))
        return replace(
            diffuse,
            specular=specular,
            highlights=highlights,
            light=implied_lights(disk.centres, photo.views)[0] if len(inside) else diffuse.light,
            details={
                "albedo": albedo,
                "candidates": paint(mask, found.candidates[0]),
                "disk": (disk.centres[0], float(disk.angles[0])),
                "profile": (angles, norm * profile[outwards]),
                "excess": norm * (matte - fit + profile)[outwards],  # what the profile fits
                "shading_light": found.lights[0],
            },
        )

    def _separate(self, model: Model, images: Array, views: Array) -> Separation:
        return separate(
            images,
            views,
            model["basis"],
            model["to_light"],
            model["normals"],
            share=self.settings.candidate_share,
            tolerance=self.settings.light_tolerance,
        )

    def _remove_highlights(
        self, model: Model, images: Array, views: Array
    ) -> tuple[Separation, Array, Array]:
        """Subtract from (q, p) `images` their highlights' profiles, in place.

        Returns the separation, the (q, p) 9D fits and the profiles at the disks' pixels.
        """
        found = self._separate(model, images, views)
        fits = found.coordinates @ model["basis"]
        inside = found.disks.photos * images.shape[1] + found.disks.pixels
        values = images.take(inside)
        profile = PROFILES[self.settings.profile](values - fits.take(inside), found.disks)
        images.put(inside, values - profile)
        return found, fits, profile
