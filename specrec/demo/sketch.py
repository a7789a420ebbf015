"""Galleries in milliseconds and without Mitsuba, for benchmarks of speed and for tests.

Photos are shaded straight from the normals that recognition itself renders, with no cast shadows
or interreflections. That flatters the recognisers, so do not measure accuracy on them.
"""

from functools import partial
from pathlib import Path

import numpy as np

from specrec.demo import generator
from specrec.demo.glazes import Glaze
from specrec.demo.recipes import Recipe
from specrec.demo.studio import Lighting, Viewpoint
from specrec.demo.vessels import Vessel
from specrec.geometry.render import render_mesh
from specrec.scene import Array, Mesh, Registration

_REFLECTANCE = 0.04  # of a glaze, seen head on


def generate(
    folder: Path,
    *,
    objects: int = 200,
    photos: int = 5000,
    size: int = 128,
    registration: Registration = "rig",
    seed: int = 0,
) -> None:
    """Write a dataset of plain glossy pots, in families of four, into a new folder.

    It has the protocols `frontal` and `side`, so `photos` is at least twice `objects`. Scans have
    17,000 triangles, or fewer where photos are under 128 pixels.
    """
    detail = min(size / 128, 1)
    recipe = Recipe(
        seed=seed,
        objects=objects,
        photos=photos,
        size=size,
        relief=6.0,
        registration=registration,
        scan_grid=(round(72 * detail), round(120 * detail)),
    )
    generator.generate(Path(folder), recipe, renderer=partial(Sketcher, grid=recipe.scan_grid))


class Sketcher:
    """Shades one plain pot under one distant lamp, for an orthographic camera."""

    def __init__(self, vessel: Vessel, glaze: Glaze, grid: tuple[int, int]) -> None:
        self._vertices, self._faces = vessel.triangles(*grid)
        self._normals = _vertex_normals(self._vertices, self._faces)
        self._glaze = glaze
        self._seen: dict[
            Viewpoint, tuple[Array, Array]
        ] = {}  # on a rig every photo has the same view

    def photograph(
        self,
        view: Viewpoint,
        lighting: Lighting,
        backdrop: Array,
        *,
        lit: bool,
        samples: int,
        seed: int,
    ) -> Array:
        if view not in self._seen:
            self._seen = {view: self._visible(view)}
        pixels, normals = self._seen[view]
        radiance = backdrop.copy()
        radiance.reshape(-1, 3)[pixels] = _shade(normals, self._glaze, lighting)
        return radiance

    def _visible(self, view: Viewpoint) -> tuple[Array, Array]:
        """The flat indices of the pot's pixels, and their normals."""
        mesh = Mesh(
            (view.place(self._vertices) / view.pixel_size).astype(np.float32),
            self._faces.astype(np.int32),
            (self._normals @ view.placement()[:3, :3].T).astype(np.float32),
        )
        surface = render_mesh(mesh, (view.height, view.width))
        return np.flatnonzero(surface.mask), surface.normals[surface.mask]


def _shade(normals: Array, glaze: Glaze, lighting: Lighting) -> Array:
    """Radiance (n, 3): a diffuse part, and a GGX lobe with Kelemen's visibility term."""
    half = lighting.direction + np.array([0, 0, 1])
    half /= np.linalg.norm(half)
    facing = lighting.strength * np.maximum(normals @ lighting.direction, 0)
    alpha2 = glaze.roughness**2
    lobe = alpha2 / ((normals @ half) ** 2 * (alpha2 - 1) + 1) ** 2
    gloss = _REFLECTANCE * facing * lobe / (4 * half[2] ** 2)
    return np.outer(facing + lighting.ambient, glaze.ground) + gloss[:, None]


def _vertex_normals(vertices: Array, faces: Array) -> Array:
    first, second, third = vertices[faces.T]
    sums = np.zeros_like(vertices)
    np.add.at(sums, faces.T, np.cross(second - first, third - first))
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)
