"""A scan's colours, wherever its file keeps them, as coloured points on its surface."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from specrec.files.images import MAX_PIXELS
from specrec.files.images_colour import colour_space
from specrec.files.refusals import raise_machine_fault
from specrec.files.scans_parts import Layer, Part
from specrec.geometry.polygons import face_areas, spread_samples
from specrec.scene import Array, Paint

SAMPLES = 200_000
_TEXTURE_SIDE = 2048  # finer detail falls between the samples
_FLAT = 0.02  # the range, about as displayed, within which a scan has one colour


class Soup(NamedTuple):
    """A part's polygons, cut up."""

    faces: Array  # (f, 3) vertices
    corners: Array | None  # (f, 3) places in the part's `corners`; None if it held only triangles


class _Samples(NamedTuple):
    """Where samples lie, in each of the ways that a `Layer` may be indexed, all (n, k)."""

    weights: Array
    vertex: Array
    corner: Array
    face: Array


def read_paint(
    parts: Sequence[Part], triangles: Sequence[Soup], warnings: list[str]
) -> Paint | None:
    """None for a scan of one colour or none. Textures that cannot be used add to `warnings`."""
    materials = [material for part in parts for material in part.materials]
    tints = {tuple(material.tint) for material in materials if material.tint is not None}
    textures = list(dict.fromkeys(each.texture for each in materials if each.texture is not None))
    if not textures and len(tints) < 2 and all(part.colours is None for part in parts):
        return None

    samples = _spread(parts, triangles)
    points = np.concatenate(
        [_blend(part.vertices[at.vertex], at) for part, at in zip(parts, samples, strict=True)]
    )
    columns = zip(*map(_look_up, parts, samples, strict=True), strict=True)
    albedo, tint, uv, used = map(np.concatenate, columns)
    offsets = np.cumsum([0, *(len(part.materials) for part in parts)])[:-1]
    used += np.repeat(offsets, [len(at.weights) for at in samples])
    for texture in textures:  # one at a time, as a scan may have dozens
        chosen = np.array([material.texture == texture for material in materials])[used]
        pixels = _read_texture(texture, warnings) if chosen.any() else None
        mapped = chosen & np.isfinite(uv).all(axis=1)
        if pixels is not None:
            albedo[mapped] = _texels(pixels, uv[mapped])
        tint[chosen & np.isnan(albedo[:, 0])] = np.nan
    albedo = np.where(np.isnan(albedo), tint, albedo * np.nan_to_num(tint, nan=1))

    placed = np.isfinite(points).all(axis=1)
    points, albedo = points[placed], albedo[placed].clip(0, 1)
    known = np.isfinite(albedo).all(axis=1)
    if not known.any() or np.ptp(np.sqrt(albedo[known]), axis=0).max() < _FLAT:
        return None
    albedo[~known] = albedo[known].mean(axis=0)
    return Paint(points.astype(np.float32), albedo.astype(np.float32))


def _spread(parts: Sequence[Part], triangles: Sequence[Soup]) -> list[_Samples]:
    """Samples of each part: by area on a mesh, and its own points in a cloud."""
    random = np.random.default_rng(0)
    if not any(len(each.faces) for each in triangles):
        share = min(1, SAMPLES / max(1, sum(len(part.vertices) for part in parts)))
        counts = (len(part.vertices) for part in parts)
        chosen = (np.sort(random.choice(n, int(share * n), replace=False))[:, None] for n in counts)
        return [_Samples(np.ones(pick.shape), pick, pick, pick) for pick in chosen]

    pairs = list(zip(parts, triangles, strict=True))
    areas = [np.nan_to_num(face_areas(part.vertices, cut.faces), posinf=0) for part, cut in pairs]
    total = sum(each.sum() for each in areas) or 1.0
    samples = []
    for (part, cut), area in zip(pairs, areas, strict=True):
        picks, weights = spread_samples(area, int(SAMPLES * (area.sum() / total)), random)
        if cut.corners is None:
            corners, polygons = 3 * picks[:, None] + np.arange(3), picks[:, None]
        else:
            corners = cut.corners[picks]
            polygons = np.searchsorted(np.cumsum(part.sides), corners[:, :1], side="right")
        samples.append(_Samples(weights, cut.faces[picks], corners, polygons))
    return samples


def _look_up(part: Part, at: _Samples) -> tuple[Array, Array, Array, Array]:
    """Each sample's linear colour, tint, texture coordinates and material, or else NaN."""
    count = len(at.weights)
    colours, uv = np.full((count, 3), np.nan), np.full((count, 2), np.nan)
    if part.colours is not None and count:
        top = np.nanmax(part.colours.values)
        white = next((level for level in (1, 255) if top <= 1.001 * level), 65535)
        space = colour_space("linear" if part.linear else "srgb")
        colours = space.linearise(_blend(_gather(part.colours, at), at), white)
    if part.uv is not None:
        uv = _blend(_gather(part.uv, at), at)
    used = np.zeros(count, np.int64)
    if part.face_materials is not None and len(part.face_materials):
        used = part.face_materials[at.face[:, 0]].astype(np.int64) % len(part.materials)
    tints = [(np.nan,) * 3 if each.tint is None else each.tint for each in part.materials]
    return colours, np.array(tints, float)[used], uv, used


def _gather(layer: Layer, at: _Samples) -> Array:
    index = getattr(at, layer.per)
    if layer.indices is not None:
        index = layer.indices[index]
    values = layer.values.take(index, axis=0, mode="clip").astype(np.float64)
    values[(index < 0) | (index >= len(layer.values))] = np.nan
    return values


def _blend(values: Array, at: _Samples) -> Array:
    """From values (n, k, c) at the corners round each sample, or (n, 1, c) for all of them."""
    return np.einsum("nk,nkc->nc", at.weights, values)


def _read_texture(texture: Path | bytes, warnings: list[str]) -> Array | None:
    try:
        with Image.open(texture if isinstance(texture, Path) else BytesIO(texture)) as image:
            image.draft("RGB", (_TEXTURE_SIDE, _TEXTURE_SIDE))
            if image.width * image.height > MAX_PIXELS:
                raise ValueError("it is too large")
            grey = image.point(lambda level: level / 257) if image.mode == "I;16" else image
            colour = grey if grey.mode == "RGB" else grey.convert("RGB")
            return np.asarray(colour.reduce(max(1, max(colour.size) // _TEXTURE_SIDE)))
    except Exception as error:  # each decoder has exceptions of its own
        raise_machine_fault(error)
        name = f"its texture {texture.name}" if isinstance(texture, Path) else "a texture in it"
        fault = "is missing" if isinstance(error, FileNotFoundError) else "cannot be read"
        warnings.append(f"{name} {fault}, so it is used without it")
        return None


def _texels(pixels: Array, uv: Array) -> Array:
    """The nearest pixels in linear light. A texture repeats beyond its edges."""
    uv = np.where((uv < -1e-6) | (uv > 1 + 1e-6), uv % 1, uv)
    size = np.array(pixels.shape[1::-1])
    columns, rows = np.clip(((uv * [1, -1] + [0, 1]) * size).astype(int), 0, size - 1).T
    return colour_space("srgb").linearise(pixels[rows, columns] / 255, 1)
