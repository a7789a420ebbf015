"""Families of objects that differ a little, in more ways than the demo's, each in one frame.

Here a ware's `colours` are linear albedos.
"""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
import trimesh
from features import reworked_solids
from scipy.spatial.transform import Rotation

from specrec.demo import parts, solids, wares
from specrec.demo.glazes import Glaze
from specrec.demo.vessels import glass_family, pot_family, tumbler_family
from specrec.demo.wares import Ware

_SIZE = 4


def machined(rng):
    """A design's own members, or a jumble of primitives, and those with one more cut or boss."""
    if rng.random() < 0.6:
        design, seed = rng.choice(list(parts.DESIGNS.values())), rng.integers(2**32)
        members = [design(np.random.default_rng(seed), k) for k in rng.permutation(_SIZE)[:3]]
    else:
        members = [reduce(lambda solid, _: _edited(rng, solid), range(3), _jumble(rng))]
    while len(members) < 6:
        members.append(_edited(rng, members[rng.integers(len(members))]))
    return _finished(rng, "part", members)


def faceted(rng):
    """Parts whose bore, boss or body is round in one and has flats in another, or is wider."""
    body, cut = rng.integers(2**32, size=2)
    kinds, (radius, length) = parts.modeller().Manifold, rng.uniform((0.3, 0.3), (0.6, 1.2))

    def member(flats, sides, width):
        shaper = np.random.default_rng(body)
        hub = kinds.cylinder(length, radius, radius, flats).translate(shaper.normal(0, 0.2, 3))
        plate = kinds.cube(shaper.uniform((1.2, 0.5, 0.12), (2, 1.4, 0.5)), center=True)
        solid = _edited(shaper, plate) if shaper.random() < 0.7 else _jumble(shaper)
        bore = kinds.cylinder(6, *[width * radius * shaper.uniform(0.4, 0.62)] * 2, sides, True)
        middle = np.reshape(hub.bounding_box(), (2, 3)).mean(axis=0)
        return max((solid + hub - bore.translate(middle)).decompose(), key=kinds.volume)

    flats, sides = rng.choice([6, 8, 8]), rng.choice([6, 6, 8])
    variants = (64, 48, 1), (flats, 48, 1), (64, sides, 1.05), (64, 48, 1.3), (flats, 4, 1.15)
    members = [member(*each) for each in variants]
    return _finished(rng, "fitting", [*members, _edited(np.random.default_rng(cut), members[0])])


def reworked(rng):
    return _finished(rng, "casting", reworked_solids(rng), metal=0.85)


def _finished(rng, noun, members, *, metal=0.7):
    if rng.random() < metal:
        tint = rng.uniform(0.5, 0.95) * np.array([1, *np.cumprod(rng.uniform(0.6, 1.05, 2))])
        glaze = Glaze("metal", tuple(tint), tuple(tint), roughness=rng.uniform(0.07, 0.4))
    else:
        glaze = _glaze(rng, painted=False, roughness=0.5)
    return [Ware(noun, each, glaze, solids.triangles(each)) for each in members]


def thrown(rng, dents=(0.3, 1.2)):
    """Pots of one outline and paint, with relief of their own. `dents` scales its depth."""
    glaze, number = _glaze(rng, painted=rng.random() < 0.35, roughness=0.25), rng.integers(21)
    relief, noise = np.radians(rng.uniform(1.5, 5)), rng.uniform(0.0003, 0.002)
    girth, handle = rng.uniform(0.9, 1.5), rng.random() < 0.3
    is_coloured = rng.random() < (0.2 if glaze.pattern == "plain" else 0.6)
    family, depth = [], rng.uniform(*dents)
    pots = pot_family(rng, number, _SIZE, relief=relief, spread=0, fittings=False)
    for pot in pots:
        pot = replace(pot, outline=pot.outline * (girth, 1), waves=pot.waves * (1, depth, 1, 1, 1))
        solid = wares.vessel_solid(pot, (72, 96), handle=handle)
        scan = wares.scanned(rng, solid, noise=noise)
        x, y, z = scan[0].T
        paint = glaze.albedo(np.arctan2(x, z), y)
        family.append(Ware("pot", solid, glaze, scan, paint if is_coloured else None))
    return family


def blown(rng):
    make, spread = rng.choice([glass_family, tumbler_family]), rng.uniform(0.02, 0.05)
    glaze, family = Glaze("glass", (1, 1, 1), (1, 1, 1)), []
    for glass in make(rng, rng.integers(3), _SIZE, relief=np.radians(2), spread=spread):
        solid = wares.vessel_solid(glass, (72, 72))
        family.append(Ware("glass", solid, glaze, wares.scanned(rng, solid, noise=0.0004)))
    return family


def moulded(rng):
    """Toys and tools."""
    glaze = _glaze(rng, painted=rng.random() < 0.4, roughness=0.6)
    return _poorly_scanned(rng, _jumble(rng, rounded=True), glaze, coloured=0.7, edge=0.07)


def packaged(rng):
    """Cartons, tins and bottles, covered in print."""
    plain = _glaze(rng, painted=False, roughness=0.5)
    glaze = _Print(**vars(replace(plain, pattern="bands")), seed=int(rng.integers(2**31)))
    kinds, (width, depth) = parts.modeller().Manifold, rng.uniform(0.3, 0.8, 2)
    tin = kinds.cylinder(2, 1, rng.choice([1, 1, 0.7]), 64, center=True).rotate((90, 0, 0))
    base = tin if rng.random() < 0.5 else kinds.cube((2, 2, 2), center=True)
    base = base.scale((width, rng.uniform(0.5, 1), depth))
    return _poorly_scanned(rng, base, glaze, coloured=1.0, edge=0.03)


@dataclass(frozen=True)
class _Print(Glaze):
    seed: int = 0

    def albedo(self, around, height):
        """Panels of a few inks, some of which hold rows of lettering."""
        rng = np.random.default_rng(self.seed)
        inks = np.vstack([self.ground, self.paint, rng.uniform(0.15, 0.95, (3, 3)) ** 2])
        across, height = np.broadcast_arrays(around / 2, height)
        ink = np.zeros(across.shape, int)
        for _ in range(24):
            x, y = across - rng.uniform(-1.5, 1.5), height - rng.uniform(-0.9, 0.9)
            (wide, tall), pitch = rng.uniform(0.05, 0.45, 2), rng.uniform(25, 70)
            letters = np.sin(pitch * x + 2 * np.sin(0.7 * pitch * (x + y))) > 0
            letters &= np.sin(pitch * y / 2) > -0.3
            power = rng.choice([2, 12])
            inside = np.abs(x / wide) ** power + np.abs(y / tall) ** power < 1
            ink[inside & (letters | (rng.random() < 0.5))] = rng.integers(len(inks))
        return inks[ink].astype(np.float32)


def _poorly_scanned(rng, base, glaze, *, coloured, edge):
    """A family whose scans are rounded off and bent, as a cheap scanner leaves them."""
    family = []
    for solid in (base, base + _primitive(rng, rounded=True), base + _primitive(rng, rounded=True)):
        mesh = trimesh.Trimesh(*solids.triangles(solid.refine_to_length(edge)), process=False)
        trimesh.smoothing.filter_taubin(mesh, iterations=rng.integers(4, 40))
        waves = np.sin(mesh.vertices @ rng.normal(0, 3, (3, 3)) + rng.uniform(0, 7, 3))
        scan = mesh.vertices + rng.uniform(0.005, 0.025) * waves, np.array(mesh.faces)
        x, y, z = scan[0].T
        paint = glaze.albedo(np.arctan2(x, z) + 0.05, y)
        family.append(Ware("toy", solid, glaze, scan, paint if rng.random() < coloured else None))
    return family


def _glaze(rng, *, painted, roughness):
    ground, paint = rng.uniform(0.2, 0.9, (2, 3)) ** 2
    pattern = rng.choice(["bands", "scrolls", "dots", "clouds"]) if painted else "plain"
    shine = np.exp(rng.uniform(np.log(0.04), np.log(roughness)))
    return Glaze("glossy", tuple(ground), tuple(paint), pattern, rng.uniform(0, 7), shine)


def _jumble(rng, *, rounded=False):
    pieces = (_primitive(rng, rounded=rounded) for _ in range(rng.integers(2, 5) + 2 * rounded))
    return max(reduce(add, pieces).decompose(), key=lambda each: each.volume())


def _primitive(rng, *, rounded):
    kinds = parts.modeller().Manifold
    shape = (
        kinds.sphere(1, 64),
        kinds.cylinder(2, 1, rng.choice([1, 1, 0.6]), 64, center=True),
        kinds.cube((2, 2, 2), center=True),
        kinds.cylinder(2, 1, 1, 6, center=True),
    )[rng.choice(4, p=(0.6, 0.25, 0.15, 0) if rounded else (0.2, 0.4, 0.3, 0.1))]
    sides = rng.uniform(0.12, 0.85, 3)
    sides[1] = sides[0] if rng.random() < 0.6 else sides[1]
    angles = rng.uniform(0, 360, 3) if rounded else 90 * rng.integers(2, size=3)
    return shape.scale(sides).rotate(angles).translate(rng.normal(0, 0.3, 3))


def _edited(rng, solid):
    """With a hole, a slot, a notch or a boss at some point of its surface."""
    mesh = trimesh.Trimesh(*solids.triangles(solid), process=False)
    (point,), (face,) = trimesh.sample.sample_surface(mesh, 1, seed=int(rng.integers(2**31)))
    kinds, radius = parts.modeller().Manifold, rng.uniform(0.07, 0.2)
    is_boss = rng.random() < 0.25
    depth = rng.uniform(0.1, 0.3) if is_boss or rng.random() < 0.3 else 3
    tool = kinds.cylinder(2 * depth, radius, radius, rng.choice([4, 40, 40]), center=True)
    if rng.random() < 0.3:
        tool = (tool + tool.translate((rng.uniform(0.1, 0.5), 0, 0))).hull()
    turn = Rotation.align_vectors(mesh.face_normals[face], [0, 0, 1])[0].as_matrix()
    tool = tool.transform(np.column_stack([turn, point]))
    changed = (solid + tool if is_boss else solid - tool).decompose()
    return max(changed, key=lambda each: each.volume(), default=solid)
