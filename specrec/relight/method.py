"""Explain the photo with one physical scene, and judge the explanation where objects differ.

A first look weighs every object without knowing the light. The leaders are then rendered under the
lamps that suit each best, and weighed again. A score is exp(-evidence), so 1 means no evidence.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from specrec.lighting.harmonics import real_harmonics
from specrec.methods.base import Explanation, Method, Model, Scores, Verdict
from specrec.methods.comparison import inner_mask
from specrec.relight.curve import along_curve, curve_through, read, scatter
from specrec.relight.glance import (
    FINE_MARKINGS,
    cue_weights,
    describe_object,
    describe_photo,
    glance,
    mean_hue,
)
from specrec.relight.glass import band_evidence, describe_glass, explain_glints, is_glass
from specrec.relight.likelihood import rendering_evidence
from specrec.relight.material import (
    MATTE_FINISH,
    METAL_FINISH,
    UNKNOWN_FINISH,
    Appearance,
    estimate_material,
    measured_material,
    with_own_markings,
)
from specrec.relight.outline import describe_outline, outline_agreement
from specrec.relight.photo import GREY, Observation, observe
from specrec.relight.reflectance import harmonics_of
from specrec.relight.relief import compare_relief, without_relief
from specrec.relight.rendering import Relit, relight
from specrec.relight.standing import standing_of
from specrec.relight.support import Support, explained_share
from specrec.relight.verdict import decide
from specrec.scene import Array, GalleryObject, Photos

_LIGHTING_ORDER = 2
_NATS = 20  # of evidence from any side, for each e-fold of a score
_TINT_PRICE, _USUAL_TINT = 0.18, 0.4  # of light that is not the reference's colour
_HIGHLIGHT = 0.3  # specular radiance, relative to the diffuse or the photo's mean if that is more
_EVEN_AREA = 24 * 24  # on a larger grid the lamps are surer, and the rendering outweighs the glance


class Relight(Method):
    material = "any"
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

    @property
    def shortlist(self) -> int:
        return self.settings.shortlist

    def prepare(self, item: GalleryObject) -> Model:
        if item.surface.back_normals is not None:
            return describe_glass(item.surface)
        grid = item.surface.mask.shape
        places = np.flatnonzero(along_curve(inner_mask(item.surface.mask)))
        pixels = curve_through(*grid)[places]
        normals = read(item.surface.normals, pixels)
        known = self._material(item, normals, pixels)
        material = known or Appearance(np.ones_like(normals), UNKNOWN_FINISH, is_whole=False)
        return {
            "places": places.astype(np.int32),
            "normals": normals.astype(np.float16),
            "albedo": material.albedo.astype(np.float16),
            "is_whole": np.array(material.is_whole),
            "finish": material.finish if self.settings.highlights else MATTE_FINISH,
            "hue": mean_hue(known.albedo) if known else np.empty(0, np.float32),
            **describe_object(normals, material.albedo, places, grid),
            **describe_outline(item.surface.mask),
        }

    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        if any(map(is_glass, models)):  # it has no quicker look
            rows = (
                [self.explain(model, photos[row]).score for model in models]
                for row in range(len(photos))
            )
            return Scores.exact(np.array(list(rows)))
        cues = self._cues(_area(photos))
        looks = np.empty((len(photos), len(models), 2))
        for index, row in enumerate(looks):
            described = describe_photo(photos[index])
            for column, model in enumerate(models):
                row[column] = _look(model, described, cues)
        sizes = [len(model["places"]) for model in models]
        evidence = self._weigh(looks[..., 0], looks[..., 1], sizes, _area(photos))
        return Scores.exact(np.exp(-evidence))

    def explain(self, model: Model, photo: Photos) -> Explanation:
        found = (self._explain_glass if is_glass(model) else self._explain_opaque)(model, photo)
        if photo.fits is None:
            return found
        # From any side, the outline, edges and colours that gave the pose are evidence too.
        support = replace(found.details["support"], fit=photo.fits[0])
        score = math.exp(-standing_of(support).evidence / _NATS)
        return replace(found, score=score, details={"support": support})

    def _explain_glass(self, model: Model, photo: Photos) -> Explanation:
        glints = explain_glints(model, photo)
        shared = glints.shared * self.settings.highlights
        bands = 0.0 if photo.fits is not None else band_evidence(model, photo)
        support = Support((bands + shared) * math.sqrt(_area(photo)), shared, is_glass=True)
        return Explanation(
            score=math.exp(-bands - shared),
            residual=glints.residual,
            specular=glints.specular[..., None].repeat(3, axis=2),
            highlights=glints.highlights,
            lighting=real_harmonics(glints.light[None], _LIGHTING_ORDER)[0] * glints.specular.max(),
            light=glints.light,
            details={"support": support},
        )

    def _explain_opaque(self, model: Model, photo: Photos) -> Explanation:
        grid, area = photo.valid.shape[1:], _area(photo)
        curve = curve_through(*grid)
        shown = np.flatnonzero(photo.valid.ravel()[curve[model["places"]]])
        places = model["places"][shown]
        seen = observe(photo, curve[places])
        if seen is None:
            return _nothing_seen(grid)
        relit = self._relight(model, shown, seen)

        described, cues = describe_photo(photo), self._cues(area)
        evidence, hue_shift = _look(model, described, cues)
        if self.settings.rendering:
            evidence *= _EVEN_AREA / area
            evidence += rendering_evidence(model, relit.logs, ~seen.clipped, places, grid)
        evidence = float(self._weigh(evidence, hue_shift, len(model["places"]), area))
        support = Support(
            strength=evidence * math.sqrt(area),
            shading=explained_share(relit.logs, ~seen.clipped),
            markings=glance(model, described, FINE_MARKINGS * (cues > 0))[0],
            tint=hue_shift * self.settings.colour,
            outline=_outline(model, described) if len(model["edges"]) else None,
        )

        diffuse, specular = relit.diffuse, relit.specular
        residual = GREY @ (seen.radiance - diffuse - specular)
        shiny = GREY @ specular > _HIGHLIGHT * np.maximum(GREY @ diffuse, 1)
        maps = seen.exposure * np.vstack([diffuse, specular, residual, shiny])
        images = scatter(maps, curve[places], area).T.reshape(*grid, -1)
        return Explanation(
            score=math.exp(-evidence),
            residual=images[..., 6],
            diffuse=images[..., :3],
            specular=images[..., 3:6],
            highlights=images[..., 7] > 0,
            lighting=seen.exposure * harmonics_of(relit.lighting, order=_LIGHTING_ORDER),
            light=relit.light,
            details={
                "support": support,
                "pair": (model, photo),
                "logs": (relit.logs, ~seen.clipped, places),
            },
        )

    def judge(self, leaders: Sequence[Explanation], scores: Array) -> Verdict:
        supports = [leader.details["support"] for leader in leaders]
        if supports[0].fit is None:
            supports[0] = self.with_relief(leaders[0])
        return decide([standing_of(each) for each in supports])

    def with_relief(self, found: Explanation) -> Support:
        """Its support, with what a rendering without the object's slight relief says."""
        support = found.details["support"]
        if "pair" not in found.details:  # glass, or nothing was seen
            return support
        (model, photo), (logs, usable, places) = found.details["pair"], found.details["logs"]
        grid = photo.valid.shape[1:]
        pixels = curve_through(*grid)[model["places"]]
        normals = without_relief(model["normals"].astype(np.float32), pixels, grid)
        evened = self.explain(model | {"normals": normals}, photo).details
        compared = compare_relief(logs, evened["logs"][0], usable, places, grid)
        return replace(support, relief=(support.strength - evened["support"].strength, *compared))

    def _cues(self, area: int) -> Array:
        """On a large grid shape says enough, and the markings of plain objects only add noise."""
        markings = min(1, math.sqrt(_EVEN_AREA / area))
        return cue_weights(markings=markings, hues=markings * self.settings.colour)

    def _relight(self, model: Model, shown: Array, seen: Observation) -> Relit:
        normals, albedo = (
            model[name].take(shown, axis=1).astype(np.float32) for name in ("normals", "albedo")
        )
        if not len(model["hue"]):  # an object of unknown colour takes the photo's
            albedo *= seen.radiance.mean(axis=1, keepdims=True) + 1e-3
        if self.settings.colour and not model["is_whole"]:
            albedo = with_own_markings(albedo, seen)
        lamps, correct = self.settings.lamps, self.settings.correction
        # A bare scan may be of metal, which has no diffuse part.
        may_be_metal = self.settings.highlights and not len(model["hue"])
        finishes = [model["finish"], METAL_FINISH][: 1 + may_be_metal]
        return relight(seen, normals, albedo, finishes, lamps=lamps, correct=correct)

    def _material(self, item: GalleryObject, normals: Array, pixels: Array) -> Appearance | None:
        if not self.settings.albedo:
            return None
        if item.albedo is not None:
            return measured_material(read(item.albedo, pixels), item.mirror)
        if item.references is not None:
            return estimate_material(normals, pixels, item.references)
        return None

    def _weigh(
        self, evidence: ArrayLike, hue_shift: ArrayLike, size: ArrayLike, area: int
    ) -> Array:
        """Charge for the tint that the light would need, and favour evidence from many pixels."""
        price = _TINT_PRICE * self.settings.colour * (_EVEN_AREA / area) ** (1 / 3)
        tint = price * np.log1p(np.divide(hue_shift, _USUAL_TINT**2))
        return (evidence - tint) * np.sqrt(np.divide(size, area))


def _look(model: Model, described: Array, cues: Array) -> tuple[float, float]:
    """The first look's evidence, and the squared shift of hue that the light would need."""
    evidence, hue_shift = glance(model, described, cues)
    return evidence + _outline(model, described), hue_shift


def _outline(model: Model, described: Array) -> float:
    return outline_agreement(model["edge_tiles"], model["edges"], described)


def _area(photos: Photos) -> int:
    return math.prod(photos.valid.shape[1:])


def _nothing_seen(grid: tuple[int, ...]) -> Explanation:
    black = np.zeros((*grid, 3), np.float32)
    lighting = np.zeros((_LIGHTING_ORDER + 1) ** 2)
    light, highlights = np.array([0, 0, 1], np.float32), np.zeros(grid, bool)
    details = {"support": Support()}
    return Explanation(1.0, black[..., 0], black, black, highlights, lighting, light, details)
