"""Explain the photo with one physical scene, and judge the explanation where objects differ.

A first look weighs every object without knowing the light. The leaders are then rendered under the
lamps that suit each best, and weighed again. A score is exp(-evidence), so 1 means no evidence.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from specrec.methods.base import Explanation, Method, Model, Scores, Verdict
from specrec.methods.comparison import inner_mask
from specrec.relighting.correction import fit_correction
from specrec.relighting.curve import along_curve, curve_through, read, scatter
from specrec.relighting.evidence import rendering_evidence
from specrec.relighting.glance import (
    CUE_WEIGHTS,
    HUES,
    describe_object,
    describe_photo,
    glance,
    mean_hue,
)
from specrec.relighting.material import (
    MATTE_FINISH,
    UNKNOWN_FINISH,
    Material,
    estimate_material,
    measured_material,
)
from specrec.relighting.photo import GREY, observe
from specrec.relighting.reflectance import directions_of, harmonics_of
from specrec.relighting.rendering import fit_rendering
from specrec.scene import Array, GalleryObject, Photos

_LIGHTING_ORDER = 2
_EVEN_AREA = 24 * 24  # on a larger grid the lamps are surer, and the rendering outweighs the glance


class Relight(Method):
    needs = "nothing"
    seconds_per_pair = 4e-5

    @dataclass(frozen=True)
    class Settings:
        shortlist: int = 10  # objects that are rendered for each photo
        lamps: int = 10  # the most that a photo may be given
        albedo: bool = True  # use references and measured albedos; otherwise shape alone
        colour: bool = True  # compare hues
        highlights: bool = True  # render a glossy lobe
        correction: bool = True  # add a smooth function of the normal to the lamps
        rendering: bool = True  # let the rendering count; otherwise the first look is final

        def __post_init__(self) -> None:
            if not 2 <= self.shortlist <= 256:
                raise ValueError(f"shortlist must be from 2 to 256, not {self.shortlist}")
            if not 1 <= self.lamps <= 32:
                raise ValueError(f"lamps must be from 1 to 32, not {self.lamps}")

    def __init__(self, **settings: int | bool) -> None:
        super().__init__(**settings)
        self._cues = CUE_WEIGHTS.copy()
        self._cues[HUES] *= self.settings.colour

    @property
    def shortlist(self) -> int:
        return self.settings.shortlist

    def prepare(self, item: GalleryObject) -> Model:
        grid = item.surface.mask.shape
        places = np.flatnonzero(along_curve(inner_mask(item.surface.mask)))
        pixels = curve_through(*grid)[places]
        normals = read(item.surface.normals, pixels)
        known = self._material(item, normals, pixels)
        material = known or Material(np.ones_like(normals), UNKNOWN_FINISH)
        return {
            "places": places.astype(np.int32),
            "normals": normals.astype(np.float16),
            "albedo": material.albedo.astype(np.float16),
            "finish": material.finish if self.settings.highlights else MATTE_FINISH,
            "hue": mean_hue(known.albedo) if known else np.empty(0, np.float32),
            **describe_object(normals, material.albedo, places, grid),
        }

    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        looks = np.empty((len(photos), len(models), 2))
        for index, row in enumerate(looks):
            described = describe_photo(photos[index])
            for column, model in enumerate(models):
                row[column] = glance(model, described, self._cues)
        coverage = np.array([len(model["places"]) for model in models]) / _area(photos)
        return Scores.exact(np.exp(-self._weigh(looks[..., 0], looks[..., 1], coverage)))

    def explain(self, model: Model, photo: Photos) -> Explanation:
        grid = photo.valid.shape[1:]
        curve = curve_through(*grid)
        shown = np.flatnonzero(photo.valid.ravel()[curve[model["places"]]])
        places = model["places"][shown]
        seen = observe(photo, curve[places])
        if seen is None:
            return _nothing_seen(grid)
        normals, albedo = (
            model[name].take(shown, axis=1).astype(np.float32) for name in ("normals", "albedo")
        )
        if not len(model["hue"]):
            albedo *= seen.radiance.mean(axis=1, keepdims=True) + 1e-3

        fit = fit_rendering(seen, normals, albedo, model["finish"], lamps=self.settings.lamps)
        diffuse = albedo * fit.shading
        plain = albedo.mean(axis=1, keepdims=True) * fit.shading + fit.specular
        observed, rendered = seen.log(seen.radiance), seen.log(diffuse + fit.specular)
        markings = rendered - seen.log(plain)
        correction = np.zeros_like(rendered)
        if self.settings.correction:
            correction = fit_correction(observed - rendered, normals, markings, ~seen.clipped)

        evidence, hue_shift = glance(model, describe_photo(photo), self._cues)
        parts = [evidence]
        if self.settings.rendering:
            logs = np.stack([observed, rendered - markings + correction, markings])
            evidence *= (_EVEN_AREA / _area(photo)) ** 0.75
            parts.append(rendering_evidence(model, logs, ~seen.clipped, places, len(curve)))
            evidence += parts[-1]
        evidence = float(self._weigh(evidence, hue_shift, len(model["places"]) / _area(photo)))

        gain = seen.exposure * np.exp(correction - correction.mean())
        diffuse, specular = gain * diffuse, gain * fit.specular
        residual = GREY @ (seen.exposure * seen.radiance - diffuse - specular)
        shiny = GREY @ specular > 0.3 * np.maximum(GREY @ diffuse, seen.exposure)
        images = scatter(
            np.vstack([diffuse, specular, residual, shiny]), curve[places], _area(photo)
        )
        images = images.T.reshape(*grid, -1)
        return Explanation(
            score=math.exp(-evidence),
            residual=images[..., 6],
            diffuse=images[..., :3],
            specular=images[..., 3:6],
            highlights=images[..., 7] > 0,
            lighting=seen.exposure * harmonics_of(fit.lighting, order=_LIGHTING_ORDER),
            light=directions_of(fit.main_lamp[None])[0].astype(np.float32),
            details={"x": [*parts, hue_shift, len(places)]},
        )

    def judge(self, leaders: Sequence[Explanation], scores: Array) -> Verdict:
        best = leaders[0].score
        gap = float(np.log((leaders[1].score if len(leaders) > 1 else 1) / best))
        if best > 0.8:
            return Verdict("unknown", 0.0)
        return Verdict("match" if gap > 0.05 else "ambiguous", gap)

    def _material(self, item: GalleryObject, normals: Array, pixels: Array) -> Material | None:
        if not self.settings.albedo:
            return None
        if item.albedo is not None:
            return measured_material(read(item.albedo, pixels), item.mirror)
        if item.references is not None:
            return estimate_material(normals, pixels, item.references)
        return None

    def _weigh(self, evidence: ArrayLike, hue_shift: ArrayLike, coverage: ArrayLike) -> Array:
        """Charge for the tint that the light would need, and favour evidence from many pixels."""
        tint = 0.18 * self.settings.colour * np.log1p(np.divide(hue_shift, 0.4**2))
        return (evidence - tint) * np.sqrt(coverage)


def _area(photos: Photos) -> int:
    return math.prod(photos.valid.shape[1:])


def _nothing_seen(grid: tuple[int, ...]) -> Explanation:
    black = np.zeros((*grid, 3), np.float32)
    lighting = np.zeros((_LIGHTING_ORDER + 1) ** 2)
    return Explanation(
        1.0, black[..., 0], black, black, np.zeros(grid, bool), lighting, np.float32([0, 0, 1])
    )
