"""Explain the photo with one physical scene, and judge the explanation where objects differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specrec.methods.base import Explanation, Method, Model, Scores, Verdict
from specrec.relighting.curve import along_curve, curve_through, pyramid, read, scatter
from specrec.relighting.evidence import compare
from specrec.relighting.fitting import correction, fit_rendering
from specrec.relighting.glance import describe_object, describe_photo, glance
from specrec.relighting.material import UNKNOWN_FINISH, estimate_material
from specrec.relighting.photo import GREY, OPPONENTS, observe
from specrec.relighting.reflectance import POWER, directions_of, lamps_of
from specrec.relighting.tune import T
from specrec.scene import Array, GalleryObject, Photos

W = np.array([[1, 0.12, 0.06], [0.77, 0.06, 0.13], [1.2, 0.02, 0], [0.2, 0.08, 0.08]])


def _interior(mask: Array) -> Array:
    padded = np.pad(mask, 1, mode="edge")
    return mask & padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]


def total(sums, hue, rendered=0):
    counts = np.maximum(sums[..., 3:4, :], 1)
    z = counts[..., 0] / 576
    parts = np.concatenate([sums[..., :3, :], np.zeros_like(counts) + rendered], axis=-2) / counts
    v = parts * W
    v[..., 3, :] *= z**0.56
    v[..., 0] *= z**-0.78
    shift = ((sums[..., 4, :2] / (sums[..., 4, 2:] + 1e-9) - hue) ** 2).sum(axis=-1)
    return v.sum(axis=(-1, -2)) - 0.12 * np.log1p(np.nan_to_num(shift) / 0.16), parts, shift


class Relight(Method):
    needs = "nothing"
    seconds_per_pair = 1.5e-4

    @dataclass(frozen=True)
    class Settings:
        shortlist: int = 10
        lamps: int = 10

    @property
    def shortlist(self) -> int:
        return self.settings.shortlist

    def prepare(self, item: GalleryObject) -> Model:
        grid = item.surface.mask.shape
        places = np.flatnonzero(
            along_curve(_interior(item.surface.mask) if T.get("erode", 1) else item.surface.mask)
        )
        pixels = curve_through(*grid)[places]
        normals = read(item.surface.normals, pixels)
        material = None
        if item.references is not None:
            material = estimate_material(
                normals, pixels, item.references, lamps=self.settings.lamps
            )
        albedo, finish = material or (np.ones_like(normals), UNKNOWN_FINISH)
        weight = np.minimum(GREY @ albedo, 1) ** 2
        hue = OPPONENTS @ np.log(albedo) @ weight / weight.sum() if material else np.full(2, np.nan)
        return {
            "places": places,
            "normals": normals,
            "albedo": albedo,
            "finish": finish,
            "hue": hue,
            **describe_object(normals, albedo, places, grid),
        }

    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        sums = np.zeros((len(photos), len(models), 5, 3))
        for index, row in enumerate(sums):
            described = describe_photo(photos[index])
            for model, out in zip(models, row, strict=True):
                glance(model, described, out)
        return Scores.exact(np.exp(-total(sums, np.array([m["hue"] for m in models]))[0]))

    def explain(self, model: Model, photo: Photos) -> Explanation:
        shape = photo.valid.shape[1:]
        curve = curve_through(*shape)
        shown = np.flatnonzero(photo.valid.ravel()[curve[model["places"]]])
        places = model["places"][shown]
        pixels = curve[places]
        seen = observe(photo, pixels)
        if seen is None:
            black = np.zeros((*shape, 3), np.float32)
            return Explanation(
                2.0,
                black[..., 0],
                black,
                black,
                np.zeros(shape, bool),
                np.zeros(9),
                np.float32([0, 0, 1]),
            )
        normals, albedo = model["normals"].take(shown, axis=1), model["albedo"].take(shown, axis=1)
        fit = fit_rendering(
            seen, normals, albedo, model["finish"], lamps=T.get("lamps", self.settings.lamps)
        )
        diffuse = albedo * fit.shading
        full = diffuse + fit.specular
        plain = albedo.mean(axis=1, keepdims=True) * fit.shading + fit.specular
        t, s, a = seen.log(seen.radiance), seen.log(plain), seen.log(full)
        a -= s
        c, x = correction(t - s - a, normals, a[None], ~seen.clipped)
        s += c
        images = pyramid(scatter(np.stack([t, s, a, ~seen.clipped]), places, len(curve)))
        rendered, sums = np.zeros(3), np.zeros((5, 3))
        compare(
            model["tiles"],
            images,
            rendered,
            T.get("l1", 0.1),
            T.get("l2", 0.01),
            T.get("m2", 0.3),
            T.get("c2", 1e-5),
            T.get("cr2", 0.001),
            T.get("cap", 2.0),
        )
        glance(model, describe_photo(photo), sums)
        evidence, parts, shift = total(sums, model["hue"], rendered)
        out = scatter(
            np.vstack([diffuse, fit.specular, GREY @ (seen.radiance - full)]) * seen.exposure,
            pixels,
            shape[0] * shape[1],
        ).reshape(-1, *shape)
        lamps = lamps_of(fit.lighting)
        main = lamps[:, POWER].argmax()
        return Explanation(
            float(np.exp(-evidence)),
            out[6],
            np.moveaxis(out[:3], 0, -1),
            np.moveaxis(out[3:6], 0, -1),
            out[3:6].sum(axis=0) > 0.5 * out[:3].sum(axis=0),
            np.zeros(9),
            directions_of(lamps)[main].astype(np.float32),
            {
                "x": np.append(
                    parts, [shift, sums[3, 0], len(lamps), lamps[main, :2] @ lamps[main, :2]]
                )
            },
        )

    def judge(self, leaders: Sequence[Explanation], scores: Array) -> Verdict:
        best = leaders[0].score
        gap = float(np.log((leaders[1].score if len(leaders) > 1 else 1) / best))
        if best > 0.8:
            return Verdict("unknown", 0.0)
        return Verdict("match" if gap > 0.1 else "ambiguous", gap)
