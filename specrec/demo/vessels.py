"""Pots and glasses: an outline turned about y, with relief, and perhaps a handle or a spout.

Every vessel stands between y = -1 and y = 1 and faces +z.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from specrec.scene import Array

Triangles = tuple[Array, Array]  # vertices (v, 3) and faces (f, 3), wound outwards

# Radii at equal steps of height, from the foot to the rim.
POT_OUTLINES = (
    (0.30, 0.50, 0.66, 0.72, 0.66, 0.44, 0.23, 0.21, 0.36),  # baluster
    (0.36, 0.66, 0.79, 0.76, 0.56, 0.25, 0.15, 0.14, 0.22),  # bottle
    (0.36, 0.42, 0.52, 0.63, 0.72, 0.76, 0.68, 0.36, 0.27),  # high shoulder
    (0.36, 0.63, 0.70, 0.58, 0.33, 0.42, 0.45, 0.24, 0.17),  # gourd
    (0.42, 0.64, 0.78, 0.84, 0.83, 0.75, 0.58, 0.43, 0.50),  # jar
    (0.44, 0.58, 0.62, 0.55, 0.42, 0.33, 0.33, 0.43, 0.62),  # trumpet
    (0.34, 0.31, 0.50, 0.66, 0.72, 0.66, 0.42, 0.38, 0.52),  # footed urn
)
# The height at which the bowl starts, and its radii from there to the rim.
GLASS_BOWLS = (
    (-0.15, (0.06, 0.40, 0.52, 0.51, 0.44, 0.38)),  # wine glass
    (-0.55, (0.07, 0.50, 0.68, 0.67, 0.55, 0.42)),  # snifter
    (-0.40, (0.06, 0.30, 0.38, 0.36, 0.39, 0.52)),  # tulip
)
TUMBLER_OUTLINES = (
    (0.48, 0.53, 0.58, 0.63, 0.68),  # beaker
    (0.55, 0.80, 0.86, 0.78, 0.66),  # barrel
    (0.46, 0.38, 0.44, 0.56, 0.50),  # waisted
)
_WALL = 0.025
_WAVES = 10
_STEPS = np.linspace(0, 1, 600)


@dataclass(frozen=True)
class Vessel:
    outline: Array  # (n, 2) radius and height, closely spaced from the foot to the rim
    floor: float | None = None  # height of the bottom of the inside; None if solid
    # One row per wave of relief: share of the radius, frequency in y, frequency around, two phases.
    waves: Array = field(default_factory=lambda: np.zeros((0, 5)))
    depth: float = 1.0  # depth over width; below 1 the section is an oval
    tubes: tuple[Array, ...] = ()  # handles and spouts: knots (k, 3) of x, y and radius

    def points(self, radius: Array, height: Array, around: Array) -> Array:
        """Points of the wall, relief included. `around` is in radians from +z towards +x."""
        swell = 1 + sum(
            share * np.sin(along * height + phase) * np.cos(lobes * around + twist)
            for share, along, lobes, phase, twist in self.waves
        )
        x, z = radius * swell * np.sin(around), radius * swell * np.cos(around) * self.depth
        return np.stack(np.broadcast_arrays(x, height, z), axis=-1)

    def triangles(self, rows: int, columns: int, *, inside: bool = False) -> Triangles:
        """The outer wall, as a scanner sees it; with `inside`, the whole closed body."""
        section = _resample(self.outline, rows)
        if inside:
            section = self._close(section)
        around = np.linspace(0, 2 * np.pi, columns, endpoint=False)
        grids = [self.points(section[:, :1], section[:, 1:], around)]
        grids += [_tube(knots, rows // 3, columns // 6) for knots in self.tubes]
        starts = np.cumsum([0] + [grid[..., 0].size for grid in grids[:-1]])
        faces = [_faces(grid) + start for grid, start in zip(grids, starts, strict=True)]
        return np.concatenate([grid.reshape(-1, 3) for grid in grids]), np.concatenate(faces)

    def watertight(self, rows: int, columns: int) -> Triangles:
        """The closed body without its tubes, in triangles of much the same size."""
        outer = _resample(self.outline, rows)
        inner = outer[-1:] if self.floor is None else outer[outer[:, 1] > self.floor][::-1]
        inner = inner - (_WALL, 0)
        towards_axis = np.linspace((1, 1), (0, 1), max(rows // 12, 3))[1:]
        section = np.vstack([outer[0] * towards_axis[::-1], outer, inner, inner[-1] * towards_axis])
        around = np.linspace(0, 2 * np.pi, columns, endpoint=False)
        grid = self.points(section[:, :1], section[:, 1:], around)
        # The first and the last ring are each one point on the axis.
        vertices = grid.reshape(-1, 3)[columns - 1 : 1 - columns]
        faces = (_faces(grid) - columns + 1).clip(0, len(vertices) - 1)
        return vertices, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]

    def landmarks(self) -> dict[str, Array]:
        """Both ends of the foot, of the widest part and of the rim."""
        widest = np.argmax(self.outline[: len(self.outline) * 3 // 4, 0])
        levels = {"foot": self.outline[0], "belly": self.outline[widest], "rim": self.outline[-1]}
        return {
            f"{level}_{side}": self.points(radius, height, np.array(around))
            for level, (radius, height) in levels.items()
            for side, around in (("left", -np.pi / 2), ("right", np.pi / 2))
        }

    def _close(self, outer: Array) -> Array:
        """Add the base and the inner wall to a section."""
        # Repeating an edge just beside itself keeps smooth shading from rounding it off.
        nudge = np.array([1e-3, 0])
        parts = [np.array([(1e-4, outer[0, 1])]), outer[:1] - nudge, outer, outer[-1:] - nudge]
        if self.floor is not None:
            parts.append(outer[outer[:, 1] > self.floor][::-1] - (_WALL, 0))
        section = np.concatenate(parts)
        return np.vstack([section, (1e-4, section[-1, 1])])


def pot_family(
    rng: np.random.Generator, kind: int, size: int, *, relief: float, spread: float, fittings: bool
) -> list[Vessel]:
    """Look-alike pots.

    They differ by relief whose slope is about `relief` radians, and by `spread` of their radii.
    With `fittings`, some kinds are oval or have a handle or a spout.
    """
    shared = np.array(POT_OUTLINES[kind % len(POT_OUTLINES)])
    shared *= rng.uniform(0.9, 1.05) * rng.normal(1, 0.03, len(shared))
    pots = []
    for _ in range(size):
        pot = Vessel(_outline(rng, shared, spread), -0.9, _waves(rng, relief, lobes=6))
        pots.append(_with_fittings(pot, kind) if fittings else pot)
    return pots


def glass_family(
    rng: np.random.Generator, kind: int, size: int, *, relief: float, spread: float
) -> list[Vessel]:
    """Look-alike stemmed glasses. All are surfaces of revolution."""
    start, shared = GLASS_BOWLS[kind % len(GLASS_BOWLS)]
    heights = [-1, -0.97, -0.88, -0.76, start - 0.08, *np.linspace(start, 1, len(shared))]
    glasses = []
    for _ in range(size):
        radii = [0.38, 0.36, 0.10, 0.045, 0.045, *(shared * rng.normal(1, spread, len(shared)))]
        height = 2 * _STEPS - 1
        # Smoothing rounds off jumps in curvature, which blown glass does not have.
        radius = gaussian_filter1d(PchipInterpolator(heights, radii)(height), 6, mode="nearest")
        outline = np.column_stack([radius, height])
        glasses.append(Vessel(outline, start + 0.05, _waves(rng, relief, lobes=0)))
    return glasses


def tumbler_family(
    rng: np.random.Generator, kind: int, size: int, *, relief: float, spread: float
) -> list[Vessel]:
    """Look-alike glasses with a thick base and no stem. All are surfaces of revolution."""
    shared = np.array(TUMBLER_OUTLINES[kind % len(TUMBLER_OUTLINES)]) * rng.uniform(0.9, 1.1)
    floor = rng.uniform(-0.85, -0.6)
    return [
        Vessel(_outline(rng, shared, spread), floor, _waves(rng, relief, lobes=0))
        for _ in range(size)
    ]


def ball() -> Vessel:
    latitude = np.pi * (_STEPS - 0.5) * 0.995
    return Vessel(np.column_stack([np.cos(latitude), np.sin(latitude)]))


def shaker() -> Vessel:
    """An egg on a flat base."""
    latitude = np.interp(_STEPS, (0, 1), (-0.6, 0.995 * np.pi / 2))
    height = np.interp(np.sin(latitude), (np.sin(-0.6), 1), (-1, 1))
    return Vessel(np.column_stack([np.cos(latitude) ** 0.8 * (0.68 - 0.07 * height), height]))


def _outline(rng: np.random.Generator, shared: Array, spread: float) -> Array:
    """A smooth curve through a family's radii, each changed by about `spread` of itself."""
    radii = shared * rng.normal(1, spread, len(shared))
    radius = CubicSpline(np.linspace(0, 1, len(radii)), radii, bc_type="natural")(_STEPS)
    return np.column_stack([radius, 2 * _STEPS - 1])


def _waves(rng: np.random.Generator, slope: float, *, lobes: int) -> Array:
    """Throwing rings, which go all the way round, and dents, which do not."""
    along = rng.uniform(4, 16, _WAVES)
    around = rng.integers(0, lobes + 1, _WAVES) * (np.arange(_WAVES) % 3 > 0)
    # At a typical radius of 0.5, each wave then adds an equal part of the slope's variance.
    share = slope * 4 / np.sqrt(_WAVES) / np.hypot(along, 2 * around)
    return np.column_stack([share, along, around, rng.uniform(0, 2 * np.pi, (_WAVES, 2))])


def _with_fittings(pot: Vessel, kind: int) -> Vessel:
    top, low = np.interp((0.7, -0.2), pot.outline[:, 1], pot.outline[:, 0]) - 0.06
    reach = max(top, low) + 0.3
    handle = np.array(
        [(top, 0.7, 0.06), (reach - 0.1, 0.7, 0.05), (reach, 0.3, 0.05), (low, -0.2, 0.06)]
    )
    spout = np.array([(-low + 0.1, -0.3, 0.16), (-low - 0.2, 0, 0.1), (-low - 0.36, 0.5, 0.05)])
    return (
        replace(pot, tubes=(handle,)),
        replace(pot, depth=0.6),
        pot,
        replace(pot, tubes=(handle, spout)),
    )[kind % 4]


def _tube(knots: Array, rows: int, columns: int) -> Array:
    """Rings of points around a curve in the plane z = 0, (rows, columns, 3)."""
    curve, steps = CubicSpline(np.linspace(0, 1, len(knots)), knots), np.linspace(0, 1, rows)
    x, y, radius = curve(steps).T[..., None]
    dx, dy, _ = curve(steps, 1).T[..., None]
    around = np.linspace(0, 2 * np.pi, columns, endpoint=False)
    across = radius * np.sin(around) / np.hypot(dx, dy)
    return np.stack([x + across * dy, y - across * dx, radius * np.cos(around)], axis=-1)


def _faces(grid: Array) -> Array:
    """Triangles between the rows of a grid whose columns wrap around."""
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    beside = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], axis=-1)
    return quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _resample(curve: Array, count: int) -> Array:
    """Points at equal distances along a polyline."""
    distance = np.append(0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum())
    steps = np.linspace(0, distance[-1], count)
    return np.column_stack([np.interp(steps, distance, column) for column in curve.T])
