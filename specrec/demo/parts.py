"""Machined parts, as CAD solids about two units across. Any axis of symmetry is z.

Each design draws a family's dimensions from `rng`, and `member` then chooses one feature.
"""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from specrec.errors import require

Solid = Any  # a manifold3d.Manifold
FAMILY_SIZE = 4
_SEGMENTS = 96


def modeller() -> Any:
    return require("manifold3d", extra="render", purpose="Modelling solids")


def _rod(radius: float, bottom: float, top: float, *, tip: float = -1, sides: int = 0) -> Solid:
    """A cylinder along z; a cone if it has a `tip` radius, and a prism if it has `sides`."""
    rod = modeller().Manifold.cylinder(top - bottom, radius, tip, sides or _SEGMENTS)
    return rod.translate((0, 0, bottom))


def _drill(radius: float, x: float = 0, y: float = 0) -> Solid:
    return _rod(radius, -3, 3, sides=_SEGMENTS // 2).translate((x, y, 0))


def _cross_drill(radius: float, z: float, y: float = 0) -> Solid:
    """A hole along x."""
    return _drill(radius).rotate((0, 90, 0)).translate((0, y, z))


def _block(width: float, depth: float, bottom: float, top: float) -> Solid:
    block = modeller().Manifold.cube((width, depth, top - bottom))
    return block.translate((-width / 2, -depth / 2, bottom))


def _slot(radius: float, start: float, end: float, y: float = 0) -> Solid:
    return (_drill(radius, start, y) + _drill(radius, end, y)).hull()


def _ring_of(solid: Solid, count: int) -> Solid:
    return reduce(add, (solid.rotate((0, 0, 360 * k / count)) for k in range(count)))


def _bevelled(radius: float, bottom: float, top: float, bevel: float) -> Solid:
    return (_rod(radius, bottom + bevel, top - bevel) + _rod(radius - bevel, bottom, top)).hull()


def _flange(rng: np.random.Generator, member: int) -> Solid:
    plate, hub, rise = rng.uniform((0.14, 0.38, 0.2), (0.26, 0.52, 0.7))
    body = _bevelled(1, 0, plate, 0.03) + _bevelled(hub, 0, plate + rise, 0.04)
    bolts = _ring_of(_drill(rng.uniform(0.08, 0.11), 0.77), (3, 4, 5, 6)[member])
    return body - _drill(hub - 0.15) - bolts


def _gear(rng: np.random.Generator, member: int) -> Solid:
    width, hub = rng.uniform((0.2, 0.28), (0.45, 0.4))
    tooth = (_block(0.02, 0.18, 0, width) + _block(0.4, 0.06, 0, width)).hull()
    teeth = _ring_of(tooth.translate((0.8, 0, 0)), (14, 16, 18, 20)[member])
    web = _rod(0.66, 0.65 * width, 1) if rng.random() < 0.6 else _ring_of(_drill(0.12, 0.58), 2)
    return _rod(0.82, 0, width) + teeth - web + _rod(hub, 0, width + 0.18) - _drill(0.17)


def _bracket(rng: np.random.Generator, member: int) -> Solid:
    length, depth, height, wall = rng.uniform((1.5, 0.9, 0.8, 0.1), (1.9, 1.2, 1.2, 0.17))
    back = -(length - wall) / 2
    upright = _block(wall, depth, 0, height).translate((back, 0, 0))
    fillet = _block(0.3, depth, 0, 0.3).translate((back + 0.15, 0, 0))
    body = _block(length, depth, 0, wall) + upright
    body += fillet - _drill(0.22).rotate((90, 0, 0)).translate((back + 0.3, 0, wall + 0.22))
    cuts = (
        _drill(0.13, 0.35),
        _slot(0.13, 0.1, 0.45),
        _drill(0.13, 0.35, 0.24) + _drill(0.13, 0.35, -0.24),
        _drill(0.13, 0.45) + _drill(0.13, 0),
    )
    return body - cuts[member] - _cross_drill(0.16, 0.68 * height)


def _castle_nut(rng: np.random.Generator, member: int) -> Solid:
    height, crown, bore = rng.uniform((0.5, 0.25, 0.42), (0.8, 0.4, 0.55))
    body = _rod(1, 0, height, sides=6) ^ _bevelled(1.02, 0, height, 0.14)
    notch = _block(1, 0.22, height + 0.04, 2).translate((0.6, 0, 0))
    notches = _ring_of(notch, (2, 3, 4, 6)[member])
    return body + _rod(0.8, 0.1, height + crown) - _drill(bore) - notches


def _fitting(rng: np.random.Generator, member: int) -> Solid:
    nut, stub, barb = rng.uniform((0.5, 0.33, 0.22), (0.62, 0.42, 0.28))
    steps = np.linspace(0.1, 1.1, member + 3)
    barbs = (_rod(barb + 0.08, z, z + steps[1] - steps[0], tip=barb) for z in steps[:-1])
    body = _rod(nut, -0.45, -0.1, sides=6) + _bevelled(stub, -0.95, -0.2, 0.06)
    return reduce(add, barbs, body + _rod(barb, -0.2, 1.1)) - _drill(barb - 0.08)


def _lever(rng: np.random.Generator, member: int) -> Solid:
    large, small, web = rng.uniform((0.36, 0.22, 0.1), (0.46, 0.28, 0.18))
    pivot, end = (-0.7, 0, 0), (0.85, 0, 0)
    arm = (_rod(large, 0, web).translate(pivot) + _rod(small, 0, web).translate(end)).hull()
    arm += _bevelled(large, 0, 0.45, 0.03).translate(pivot) + _rod(small, 0, 0.3).translate(end)
    cuts = (
        _drill(0.11, -0.05),
        _drill(0.11, 0.35),
        _drill(0.11, -0.05) + _drill(0.11, 0.35),
        _slot(0.11, -0.05, 0.35),
    )
    return arm - _drill(large - 0.15, pivot[0]) - _drill(0.12, end[0]) - cuts[member]


def _pulley(rng: np.random.Generator, member: int) -> Solid:
    width, groove = rng.uniform((0.4, 0.7), (0.6, 0.82))
    half = _rod(groove, 0, width / 2 - 0.05, tip=1) + _rod(1, width / 2 - 0.06, width / 2)
    wheel = half + half.mirror((0, 0, 1)) + _bevelled(0.27, 0, width / 2 + 0.25, 0.03)
    return wheel - _drill(0.14) - _ring_of(_drill(0.13, 0.48), (2, 3, 4, 6)[member])


def _pillow_block(rng: np.random.Generator, member: int) -> Solid:
    depth, base, housing = rng.uniform((0.5, 0.16, 0.48), (0.75, 0.26, 0.56))
    centre = (0, 0, housing + 0.08)
    ring = _bevelled(housing, -depth / 2, depth / 2, 0.04).rotate((90, 0, 0)).translate(centre)
    bore = _drill((0.2, 0.27, 0.34, 0.41)[member]).rotate((90, 0, 0)).translate(centre)
    body = _block(2.1, depth, 0, base) + _block(1.7 * housing, 0.8 * depth, 0, housing) + ring
    return body - bore - _ring_of(_drill(0.11, 0.82), 2)


def _shaft(rng: np.random.Generator, member: int) -> Solid:
    thick, thin, step = rng.uniform((0.36, 0.22, -0.6), (0.48, 0.3, -0.3))
    body = _bevelled(thick, -1, step, 0.05) + _bevelled(thin, -0.9, 1, 0.05)
    at = (-0.1, 0.15, 0.4, 0.65)[member]
    groove = _rod(1, at, at + 0.13) - _drill(thin - 0.08)
    return body - groove - _cross_drill(0.1, (step - 1) / 2)


def _heat_sink(rng: np.random.Generator, member: int) -> Solid:
    width, depth, height = rng.uniform((1.5, 1.0, 0.45), (1.8, 1.5, 0.8))
    reach = width / 2 - 0.045
    fin = _block(0.09, depth, 0, height)
    fins = (fin.translate((x, 0, 0)) for x in np.linspace(-reach, reach, member + 4))
    return reduce(add, fins, _block(width + 0.5, depth, 0, 0.14)) - _ring_of(
        _drill(0.07, width / 2 + 0.125), 2
    )


def _clevis(rng: np.random.Generator, member: int) -> Solid:
    side, shank = rng.uniform((0.75, 0.24), (0.95, 0.33))
    nose = _rod(side / 2, -side / 2, side / 2).rotate((0, 90, 0)).translate((0, 0, 0.6))
    fork = (_block(side, side, -0.45, 0) + nose).hull()
    gap = _block(0.45 * side, 2, (-0.3, -0.1, 0.1, 0.3)[member], 2)
    body = fork + _bevelled(shank, -1, -0.3, 0.04)
    return body - gap - _cross_drill(0.16, 0.6) - _rod(shank - 0.11, -2, -0.55)


def _tee(rng: np.random.Generator, member: int) -> Solid:
    pipe, branch = rng.uniform((0.26, 0.7), (0.34, 0.95))
    collar = _bevelled(pipe + 0.09, -0.26, 0, 0.03)
    run = _rod(pipe, -0.9, 0.9) + collar.translate((0, 0, 1)) + collar.translate((0, 0, -0.74))
    lean = (0, (90, 78, 66, 54)[member], 0)
    outlet = (_rod(pipe, 0, branch - 0.1) + collar.translate((0, 0, branch + 0.1))).rotate(lean)
    return run + outlet - _drill(pipe - 0.08) - _rod(pipe - 0.08, 0, 2).rotate(lean)


DESIGNS: dict[str, Callable[[np.random.Generator, int], Solid]] = {
    design.__name__.lstrip("_"): design
    for design in (
        *(_flange, _bracket, _gear, _fitting, _lever, _castle_nut),
        *(_pillow_block, _shaft, _heat_sink, _clevis, _pulley, _tee),
    )
}
