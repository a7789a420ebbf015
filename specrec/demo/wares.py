"""Families of look-alike pots, parts and glasses, as closed solids with their scans."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from specrec.demo import parts, solids
from specrec.demo.glazes import Glaze, family_glaze
from specrec.demo.parts import Solid
from specrec.demo.studio import quantise
from specrec.demo.vessels import Triangles, Vessel, glass_family, pot_family, tumbler_family
from specrec.scene import Array
from specrec.srgb import to_srgb

Kind = Literal["pots", "parts", "glasses"]

_FINE = (170, 220)  # vertices along and around a rendered vessel
_RELIEF = np.radians(3)  # which makes bumps of about 0.5% of a pot's height
_METALS = (  # linear R, G, B
    (0.58, 0.57, 0.56),  # steel
    (0.88, 0.89, 0.90),  # aluminium
    (0.88, 0.72, 0.38),  # brass
    (0.66, 0.70, 0.74),  # zinc
    (0.92, 0.60, 0.48),  # copper
)


@dataclass(frozen=True)
class Ware:
    """One object. A vessel stands with y up; a part may lie on any side."""

    noun: str
    solid: Solid
    glaze: Glaze
    scan: Triangles
    colours: Array | None = None  # (v, 3) sRGB bytes of the scan's vertices
    symmetries: tuple[Array, ...] = ()  # 4 x 4, without the identity
    revolved: bool = False  # any turn about y leaves it as it is


def family(
    rng: np.random.Generator, kind: Kind, number: int, size: int, scan_grid: tuple[int, int]
) -> list[Ware]:
    """The `number`th family of its kind."""
    if kind == "parts":
        return list(_parts(rng, number, size))
    return list((_pots if kind == "pots" else _glasses)(rng, number, size, scan_grid))


def _parts(rng: np.random.Generator, number: int, size: int) -> Iterator[Ware]:
    noun, design = list(parts.DESIGNS.items())[number % len(parts.DESIGNS)]
    metal = _METALS[rng.integers(len(_METALS))]
    glaze = Glaze("metal", metal, metal, roughness=rng.uniform(0.08, 0.3))
    dimensions = rng.integers(2**32)
    for member in range(size):
        solid = design(np.random.default_rng(dimensions), member)
        turns = tuple(solids.symmetries(solid))
        yield Ware(noun, solid, glaze, solids.triangles(solid), symmetries=turns)


def _pots(
    rng: np.random.Generator, number: int, size: int, scan_grid: tuple[int, int]
) -> Iterator[Ware]:
    glaze = family_glaze(rng, int(rng.integers(21)), "glossy", painted=number % 2 == 0)
    glaze = replace(glaze, roughness=rng.uniform(0.04, 0.12))
    girth = rng.uniform(0.9, 1.3)
    for pot in pot_family(rng, number, size, relief=_RELIEF, spread=0, fittings=False):
        pot = replace(pot, outline=pot.outline * (girth, 1))
        fine, coarse = (
            vessel_solid(pot, grid, handle=number % 3 == 0) for grid in (_FINE, scan_grid)
        )
        scan = scanned(rng, coarse, noise=0.001)
        x, y, z = scan[0].T
        paint = quantise(to_srgb(glaze.albedo(np.arctan2(x, z), y)), 8)
        yield Ware("pot", fine, glaze, scan, None if glaze.pattern == "plain" else paint)


def _glasses(
    rng: np.random.Generator, number: int, size: int, scan_grid: tuple[int, int]
) -> Iterator[Ware]:
    make = tumbler_family if number % 2 else glass_family
    glaze = family_glaze(rng, 0, "glass", painted=False)
    for glass in make(rng, number // 2, size, relief=np.radians(2), spread=0.04):
        scan = scanned(rng, vessel_solid(glass, scan_grid), noise=0.0004)
        yield Ware("glass", vessel_solid(glass, _FINE), glaze, scan, revolved=True)


def vessel_solid(vessel: Vessel, grid: tuple[int, int], *, handle: bool = False) -> Solid:
    body = _solid(vessel.watertight(*grid))
    if not handle:
        return body
    modeller = parts.modeller()
    section = modeller.CrossSection.circle(0.06, grid[1] // 8).translate((0.36, 0))
    wall = np.interp((-0.2, 0.65), vessel.outline[:, 1], vessel.outline[:, 0])
    lean = np.degrees(np.arctan2(wall[0] - wall[1], 0.85))
    ring = section.revolve(grid[1] // 3).scale((1.1, 1.25, 1)).rotate((0, 0, lean))
    # A little thinner than the pot, so that the handle ends inside its wall.
    core = replace(vessel, outline=vessel.outline - (0.012, 0), floor=None)
    return body + (ring.translate((wall.mean(), 0.22, 0)) - _solid(core.watertight(*grid)))


def _solid(surface: Triangles) -> Solid:
    modeller = parts.modeller()
    vertices, faces = surface
    return modeller.Manifold(modeller.Mesh(vertices.astype(np.float32), faces.astype(np.uint32)))


def scanned(rng: np.random.Generator, solid: Solid, *, noise: float) -> Triangles:
    vertices, faces = solids.triangles(solid)
    return rng.normal(vertices, noise), faces
