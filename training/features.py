"""Parts with many features, each of which one look-alike lacks or has in another form."""

from functools import partial, reduce
from operator import add

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from specrec.demo import parts, solids

_SEGMENTS = 64


def reworked_solids(rng):
    """A part, the same with one size changed, with each feature changed in turn, and with all."""
    blank, resized = rng.choice([_turned, _turned, _linked, _bent, _designed])(rng)
    features = [_feature(rng, blank) for _ in range(rng.integers(2, 6))]

    def member(solid, changed):
        for index, forms in enumerate(features):
            solid = forms[index in changed](solid)
        return max(solid.decompose(), key=_solids().volume, default=blank)

    every = range(len(features))
    changes = [*((index,) for index in every), every]
    return [member(blank, ()), member(resized, ()), *(member(blank, each) for each in changes)]


def _solids():
    return parts.modeller().Manifold


def _rod(radius, bottom, top, sides=_SEGMENTS):
    return _solids().cylinder(top - bottom, radius, radius, sides).translate((0, 0, bottom))


def _block(length, width, bottom, top):
    block = _solids().cube((length, width, top - bottom))
    return block.translate((-length / 2, -width / 2, bottom))


def _one_changed(rng, sizes):
    changed = sizes.copy()
    changed.flat[rng.integers(sizes.size)] *= rng.uniform(1.2, 1.5) ** rng.choice([-1, 1])
    return sizes, changed


def _turned(rng):
    """Discs, cones, bulges and nuts on one axis, mostly with a bore."""
    count, is_squat = rng.integers(2, 5), rng.random() < 0.6
    radii = rng.permutation([1, *rng.uniform(0.25, 0.8, count - 1)]) * (1 if is_squat else 0.5)
    lengths = rng.dirichlet(np.full(count, 3)) * rng.uniform(*(0.5, 1.2) if is_squat else (1.4, 2))
    kinds = rng.choice(["disc", "disc", "disc", "cone", "bulge", "nut"], count)
    bore, sides = rng.uniform(0.4, 0.75) * radii.min(), rng.choice([_SEGMENTS] * 4 + [6])

    def section(kind, radius, length):
        if kind == "bulge":
            ball = _solids().sphere(1, _SEGMENTS).scale((radius, radius, 0.7 * length))
            return ball.translate((0, 0, length / 2))
        tip = 0.7 * radius if kind == "cone" else radius
        return _solids().cylinder(length + 0.01, radius, tip, 6 if kind == "nut" else _SEGMENTS)

    def made(sizes, sides):
        starts = np.cumsum(sizes[1]) - sizes[1] - sizes[1].sum() / 2
        sections = map(section, kinds, *sizes, strict=True)
        body = reduce(add, (s.translate((0, 0, z)) for s, z in zip(sections, starts, strict=True)))
        return body - _rod(bore, -3, 3, sides)

    sizes, changed = _one_changed(rng, np.array([radii, lengths]))
    other = (changed, sides) if rng.random() < 0.7 else (sizes, 6 if sides > 6 else _SEGMENTS)
    return made(sizes, sides), made(*other)


def _linked(rng):
    """Two bored eyes on an arm or a foot."""
    sizes = rng.uniform([(0.25, 0.15), (0.25, 0.2)], [(0.6, 0.35), (0.7, 0.5)])
    web, is_arm, ends = rng.uniform(0.1, 0.2), rng.random() < 0.6, (-0.65, 0.8)
    bores = rng.uniform(0.45, 0.7, 2) * sizes[0]

    def made(sizes, sides):
        radii, heights = sizes
        eyes, pads, holes = (
            reduce(add, (rod.translate((x, 0, 0)) for rod, x in zip(rods, ends, strict=True)))
            for rods in (
                map(_rod, radii, (0, 0), heights, strict=True),
                map(_rod, radii, (0, 0), (web, web), strict=True),
                map(_rod, bores, (-1, -1), (2, 2), sides, strict=True),
            )
        )
        foot = _block(2.4, web, 0, heights.min()).translate((0, 0.8 * radii.min(), 0))
        return eyes + (pads.hull() if is_arm else foot) - holes

    sizes, changed = _one_changed(rng, sizes)
    round_, faceted = (_SEGMENTS, _SEGMENTS), rng.permutation([_SEGMENTS, rng.choice([4, 6, 6])])
    other = (changed, round_) if rng.random() < 0.5 else (sizes, faceted)
    return _either_way(rng, made(sizes, round_), made(*other))


def _bent(rng):
    """An angle or a channel, whose look-alike has a rib in its corner."""
    length, width, height, wall = rng.uniform((1.2, 0.7, 0.5, 0.07), (1.9, 1.3, 1.4, 0.2))
    upright = _block(wall, width, 0, height).translate(((wall - length) / 2, 0, 0))
    body = _block(length, width, 0, wall) + upright
    if rng.random() < 0.25:
        body += upright.mirror((1, 0, 0))
    reach, thickness = rng.uniform(0.4, 0.85) * min(height, length), rng.uniform(0.06, 0.16)
    rib = (_block(reach, thickness, 0, wall).translate((reach / 2, 0, 0)),)
    rib += (_block(wall, thickness, 0, reach).translate((wall / 2, 0, 0)),)
    rib = add(*rib).hull().translate((-length / 2, rng.choice([0, 0.3]) * width, 0))
    return _either_way(rng, body, body + rib)


def _designed(rng):
    design, seed = rng.choice(list(parts.DESIGNS.values())), rng.integers(2**32)
    members = rng.permutation(parts.FAMILY_SIZE)[:2]
    return [design(np.random.default_rng(seed), member) for member in members]


def _either_way(rng, *pair):
    return pair if rng.random() < 0.5 else pair[::-1]


def _feature(rng, solid):
    """Two forms of one feature at a point of the surface, as functions. One may do nothing."""
    mesh = trimesh.Trimesh(*solids.triangles(solid), process=False)
    (point,), (face,) = trimesh.sample.sample_surface(mesh, 1, seed=int(rng.integers(2**31)))
    along = np.eye(3)[rng.integers(3)] + rng.normal(0, 1e-3, 3)
    axes = [mesh.face_normals[face], along], [(0, 0, 1), (1, 0, 0)]
    turn = Rotation.align_vectors(*axes, weights=[np.inf, 1])[0].as_matrix()
    radius, length, depth = rng.uniform((0.06, 0.3, 0.06), (0.17, 0.9, 0.25))
    hole = _rod(radius, -3, 0.3)
    cuts = [
        *(hole, hole, _rod(1.45 * radius, -3, 0.3), _rod(1.1 * radius, -3, 0.3, 6)),
        _rod(radius, -depth, 0.3),  # blind
        hole + _rod(1.6 * radius, -depth / 2, 0.3),  # counterbored
        hole + _block(radius, 0.8 * radius, -3, 0.3).translate((radius, 0, 0)),  # with a keyway
        (hole + hole.translate((length / 2, 0, 0))).hull(),
        _block(length, 2 * radius, -depth / 2, 0.3),  # a pocket
    ]
    bosses = [
        _rod(radius, -0.05, 0.08 + depth),
        _rod(radius, -0.05, 0.08 + depth, rng.choice([4, 6])),
        _block(length / 2, radius, -0.05, depth),
    ]

    def form(tool, is_boss, solid):
        placed = tool.transform(np.column_stack([turn, point]))
        return solid + placed if is_boss else solid - placed

    is_boss = rng.random() < 0.3
    tools = bosses if is_boss else cuts
    one, other = (partial(form, tools[k], is_boss) for k in rng.permutation(len(tools))[:2])
    return _either_way(rng, one, other if rng.random() < 0.3 else lambda solid: solid)
