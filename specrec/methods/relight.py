"""Explain the photo with one physical scene, and judge the explanation where objects differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specrec.methods.base import Explanation, Method, Model, Scores, Verdict
from specrec.relighting.evidence import misfit, tile_products
from specrec.relighting.fitting import GREY, fit_rendering, observe, path_through
from specrec.relighting.glance import photo_tiles, tile_subspaces, unexplained
from specrec.relighting.material import UNKNOWN_FINISH, estimate_material
from specrec.relighting.reflectance import POWER, directions_of, lamps_of
from specrec.relighting.tune import T
from specrec.scene import Array, GalleryObject, Photos


def _interior(mask: Array) -> Array:
    padded = np.pad(mask, 1, mode="edge")
    return mask & padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]


def _spread(values: Array, pixels: Array, shape: tuple[int, ...]) -> Array:
    images = np.zeros((len(values), shape[0] * shape[1]), np.float32)
    for image, row in zip(images, values, strict=True):
        image[pixels] = row
    return images.reshape(-1, *shape)


class Relight(Method):
    needs = "nothing"
    seconds_per_pair = 1.5e-4

    @dataclass(frozen=True)
    class Settings:
        shortlist: int = 10
        lamps: int = 6

    @property
    def shortlist(self) -> int:
        return self.settings.shortlist

    def prepare(self, item: GalleryObject) -> Model:
        mask = _interior(item.surface.mask)
        pixels = path_through(mask)
        normals = np.ascontiguousarray(item.surface.normals.reshape(-1, 3)[pixels].T)
        material = None
        if item.references is not None:
            material = estimate_material(
                normals, pixels, item.references, lamps=self.settings.lamps
            )
        albedo, finish = material or (np.ones_like(normals), UNKNOWN_FINISH)
        maps = _spread(np.vstack([normals, np.log(GREY @ albedo)]), pixels, mask.shape)
        tiles, bases = tile_subspaces(maps[:3], maps[3], mask)
        return {
            "pixels": pixels,
            "normals": normals,
            "albedo": albedo,
            "finish": finish,
            "tiles": tiles,
            "bases": bases,
        }

    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        steps = photo_tiles(photos)
        values = np.empty((len(models), len(photos)))
        for model, row in zip(models, values, strict=True):
            unexplained(model["tiles"], model["bases"], steps, row)
        return Scores.exact(np.exp(values.T))

    def explain(self, model: Model, photo: Photos) -> Explanation:
        shape = photo.valid.shape[1:]
        shown = np.flatnonzero(photo.valid.ravel()[model["pixels"]])
        pixels = model["pixels"][shown]
        seen = observe(photo.radiance[0], photo.clipped[0], pixels)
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
        fit = fit_rendering(seen, normals, albedo, model["finish"], lamps=self.settings.lamps)
        diffuse = albedo * fit.shading
        full = diffuse + fit.specular
        plain = albedo.mean(axis=1, keepdims=True) * fit.shading + fit.specular
        if "hook" in T:
            T["hook"](locals())
        logs = np.log(
            np.stack([GREY @ seen.radiance, GREY @ plain, GREY @ full]) + np.float32(seen.floor)
        )
        logs[2] -= logs[1]
        images = _spread(np.vstack([logs, ~seen.clipped]), pixels, shape)
        score = float(np.exp(misfit(tile_products(images[:3], images[3]))))
        out = _spread(
            np.vstack([diffuse, fit.specular, GREY @ (seen.radiance - full)]) * seen.exposure,
            pixels,
            shape,
        )
        lamps = lamps_of(fit.lighting)
        return Explanation(
            score,
            out[6],
            np.moveaxis(out[:3], 0, -1),
            np.moveaxis(out[3:6], 0, -1),
            out[3:6].sum(axis=0) > 0.5 * out[:3].sum(axis=0),
            np.zeros(9),
            directions_of(lamps)[lamps[:, POWER].argmax()].astype(np.float32),
        )

    def judge(self, leaders: Sequence[Explanation], scores: Array) -> Verdict:
        best = leaders[0].score
        gap = float(np.log((leaders[1].score if len(leaders) > 1 else 1) / best))
        if best > 0.8:
            return Verdict("unknown", 0.0)
        return Verdict("match" if gap > 0.1 else "ambiguous", gap)
