"""Galleries of look-alike objects, with noisy scans and photos whose poses are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_lowercase
from typing import Protocol

import numpy as np

from specrec.demo.glazes import Glaze, family_glaze
from specrec.demo.path_tracer import PathTracer, find_panoramas
from specrec.demo.recipes import Recipe
from specrec.demo.studio import (
    FIELD,
    Lighting,
    Viewpoint,
    develop,
    direction,
    paint_backdrop,
    quantise,
)
from specrec.demo.vessels import Triangles, Vessel, glass_family, pot_family
from specrec.demo.writer import DatasetWriter
from specrec.scene import Array

_REFERENCES = ("frontal", "side")
_SLANTS = ((3, 12), (40, 50), (20, 35), (55, 70))  # of the lamp, for each object's photos in turn
_GLASS_SLANTS = (20, 60)
_CLICK_ERROR = 0.4 / 128  # as a share of the frame
_LAMP_ERROR = np.radians(4)  # in each of two directions, so 5 degrees on average
_HOLES = 4


class Renderer(Protocol):
    def photograph(
        self,
        view: Viewpoint,
        lighting: Lighting,
        backdrop: Array,
        *,
        lit: bool,
        samples: int,
        seed: int,
    ) -> Array: ...


@dataclass(frozen=True)
class _Subject:
    name: str
    member: int  # its place in its family
    vessel: Vessel
    glaze: Glaze


def generate(
    folder: Path, recipe: Recipe, *, renderer: Callable[[Vessel, Glaze], Renderer] = PathTracer
) -> None:
    """Write a dataset into a new folder. The same recipe always gives the same dataset.

    Off a rig, truth.csv holds each photo's turn and tilt, and the matrix m00 to m23 from its scan's
    coordinates to homogeneous (column, row, 1).
    """
    panoramas = find_panoramas(recipe.panoramas)
    rng = np.random.default_rng(recipe.seed)
    writer = DatasetWriter(folder, rng, photos=recipe.photos)
    for index, subject in enumerate(list(_subjects(rng, recipe))):
        rng = np.random.default_rng([recipe.seed, 1, index])
        camera = renderer(subject.vessel, subject.glaze)
        to_scan = _scanner_frame(rng, recipe)
        _add_scan(writer, rng, recipe, subject, to_scan)
        for shot in range(len(range(index, recipe.photos, recipe.objects))):
            view, lighting = _view(rng, recipe), _lighting(rng, recipe, shot, panoramas)
            kind = recipe.backdrops[rng.integers(len(recipe.backdrops))]
            radiance = camera.photograph(
                view,
                lighting,
                paint_backdrop(rng, kind, view.height, view.width),
                lit=kind == "cloth",
                samples=recipe.samples,
                seed=int(rng.integers(2**24)),
            )
            photo = writer.photo(develop(rng, radiance), recipe.suffix)
            notes = _photo_notes(rng, recipe, shot, lighting)
            writer.row("photos", photo=photo, object=subject.name, **notes)
            if recipe.registration == "landmarks":
                for name, point in subject.vessel.landmarks().items():
                    click = rng.normal(view.project(point), _CLICK_ERROR * recipe.size)
                    writer.row("landmarks", file=photo, landmark=name, **_cells("xy", click, 1))
            if recipe.registration != "rig":
                matrix = view.camera() @ np.linalg.inv(to_scan)
                entries = {f"m{r}{c}": f"{entry:.9g}" for (r, c), entry in np.ndenumerate(matrix)}
                writer.row("truth", photo=photo, turn=view.turn, tilt=view.tilt, **entries)
    writer.finish(
        registration=recipe.registration,
        material="glass" if recipe.finish == "glass" else "opaque",
        **({"pixel_size": FIELD / recipe.size} if recipe.registration == "rig" else {}),
    )


def _subjects(rng: np.random.Generator, recipe: Recipe) -> Iterator[_Subject]:
    likeness = {"relief": np.radians(recipe.relief), "spread": recipe.spread}
    for kind, first in enumerate(range(0, recipe.objects, recipe.family_size)):
        size = min(recipe.family_size, recipe.objects - first)
        if recipe.finish == "glass":
            noun, family = "glass", glass_family(rng, kind, size, **likeness)
        else:
            noun, family = "pot", pot_family(rng, kind, size, fittings=recipe.fittings, **likeness)
        painted = np.ceil((kind + 1) * recipe.painted) > np.ceil(kind * recipe.painted)
        glaze = family_glaze(rng, kind, recipe.finish, painted=painted)
        for member, vessel in enumerate(family):
            letters = ascii_lowercase[member % 26] * (member // 26 + 1)
            yield _Subject(f"{noun}{kind + 1:02d}{letters}", member, vessel, glaze)


def _scanner_frame(rng: np.random.Generator, recipe: Recipe) -> Array:
    """The 4 x 4 matrix from a vessel's coordinates to those of its scan."""
    frame = np.eye(4)
    if recipe.registration != "rig" and recipe.framing == "loose":
        frame[:3, 3] = rng.uniform(-5, 5, 3)
        frame[:3] *= rng.uniform(0.08, 0.2) * rng.choice([1, 1000])
    return frame


def _add_scan(
    writer: DatasetWriter,
    rng: np.random.Generator,
    recipe: Recipe,
    subject: _Subject,
    to_scan: Array,
) -> None:
    if recipe.finish == "glass" and recipe.registration == "rig" and subject.member == 1:
        _, _, covered = PathTracer(subject.vessel, subject.glaze).survey(Viewpoint.rig(recipe.size))
        scan = writer.image(f"scans/{subject.name}.png", quantise(covered, 8))
        writer.row("objects", object=subject.name, scan=scan, kind="silhouette")
        return
    vertices, faces = _scan(rng, subject.vessel, recipe)
    rotation, origin = to_scan[:3, :3].T, to_scan[:3, 3]
    scan = writer.mesh(f"scans/{subject.name}.ply", (vertices @ rotation + origin, faces))
    writer.row("objects", object=subject.name, scan=scan)
    if recipe.registration == "landmarks":
        for name, point in subject.vessel.landmarks().items():
            click = rng.normal(point, _CLICK_ERROR * FIELD / 2) @ rotation + origin
            writer.row("landmarks", file=scan, landmark=name, **_cells("xyz", click, 5))


def _scan(rng: np.random.Generator, vessel: Vessel, recipe: Recipe) -> Triangles:
    """The outer wall with noise, and with small holes where a scanner would be dazzled."""
    vertices, faces = vessel.triangles(*recipe.scan_grid)
    lost = np.zeros(len(vertices), bool)
    for centre in vertices[rng.integers(len(vertices), size=_HOLES)]:
        lost |= np.linalg.norm(vertices - centre, axis=1) < rng.uniform(0.01, 0.03)
    renumbered = np.cumsum(~lost) - 1
    return (
        rng.normal(vertices[~lost], recipe.scan_noise),
        renumbered[faces[~lost[faces].any(axis=1)]],
    )


def _view(rng: np.random.Generator, recipe: Recipe) -> Viewpoint:
    view = Viewpoint.rig(recipe.size)
    if recipe.registration == "rig":
        return view
    if recipe.framing == "tidy":
        zoom, roll = rng.uniform(0.84, 0.96), rng.uniform(-6, 6)
        room = np.full(2, 0.03 * recipe.size)
    else:
        height, width = np.rint(recipe.size * rng.uniform(1, 1.4, 2)).astype(int).tolist()
        distance = rng.uniform(10, 20) if rng.random() < 0.3 else np.inf
        view = replace(view, height=height, width=width, distance=distance)
        zoom, roll = rng.uniform(0.65, 1), rng.uniform(-1, 1) * rng.choice([15, 15, 180])
        room = (np.array([width, height]) - zoom * recipe.size) / 2
    view = replace(
        view,
        pixel_size=view.pixel_size / zoom,
        roll=roll,
        shift=tuple(rng.uniform(-1, 1, 2) * room),
    )
    if recipe.registration == "turntable":
        turn, tilt = rng.uniform(0, (360, recipe.tilt)).round(2).tolist()
        view = replace(view, turn=turn, tilt=tilt)
    return view


def _lighting(
    rng: np.random.Generator, recipe: Recipe, shot: int, panoramas: list[Path]
) -> Lighting:
    elevation = rng.uniform(-5, 30)
    azimuth = elevation if rng.random() < 0.5 else 180 - elevation
    strength = rng.uniform(0.85, 1.15) * {"metal": 0.4, "glass": 0.65}.get(recipe.finish, 1)
    slants = _GLASS_SLANTS if recipe.finish == "glass" else _SLANTS[shot % len(_SLANTS)]
    lighting = Lighting(
        direction(rng.uniform(*slants), azimuth),
        strength,
        strength * recipe.ambient,
        radius=12.0 if recipe.finish == "glass" else 0.0,
    )
    if panoramas and shot >= len(_REFERENCES):
        panorama = panoramas[rng.integers(len(panoramas))]
        return replace(lighting, panorama=panorama, panorama_turn=rng.uniform(0, 360))
    return lighting


def _photo_notes(
    rng: np.random.Generator, recipe: Recipe, shot: int, lighting: Lighting
) -> dict[str, str]:
    """What a photographer would note: the lamp's rough direction for glass, else the protocol."""
    if recipe.finish != "glass":
        return {"reference": _REFERENCES[shot] if shot < len(_REFERENCES) else ""}
    guess = rng.normal(lighting.direction, _LAMP_ERROR)
    return {
        f"light_{k}": cell for k, cell in _cells("xyz", guess / np.linalg.norm(guess), 2).items()
    }


def _cells(names: str, values: Array, decimals: int) -> dict[str, str]:
    return {name: f"{value:.{decimals}f}" for name, value in zip(names, values, strict=True)}
