"""The plane on which a scene's objects rest, from the poses of those that were found first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specrec.geometry.vectors import lengths, unit
from specrec.scene import Array

_TILT = np.radians(6)  # by which a fitted pose errs
_RISE = 0.015  # likewise its height, as a share of its distance
_FOOTING = 0.1  # what a side loses for each e-fold of its rank by footing
_ROLL = 0.5  # what a table loses if it stands on end in the photo
_OVERHEAD = 0.3  # a table's normal points no further down the photo than this


@dataclass(frozen=True)
class Stance:
    """An object at one pose or at many, in the camera's axes and its scan's units."""

    rotations: Array  # (..., 3, 3)
    positions: Array  # (..., 3)
    sides: Array  # (n, 4), as `resting_sides` gives them but in radii
    radius: float

    @property
    def ups(self) -> Array:
        return self.sides[:, :3] @ self.rotations.mT

    @property
    def feet(self) -> Array:
        return self.positions[..., None, :] - self.radius * self.sides[:, 3:] * self.ups


@dataclass(frozen=True)
class Table:
    up: Array  # (3,) in the camera's axes
    height: float  # of the camera above it, in the scans' units

    def misfits(self, item: Stance) -> Array:
        """For each of an object's sides, the squared deviations by which it misses the table."""
        tilts = 2 * (1 - item.ups @ self.up) / _TILT**2
        rises = (item.feet @ self.up + self.height) / (_RISE * lengths(item.positions))[..., None]
        return tilts + np.square(rises)

    def holds(self, item: Stance) -> Array:
        """From 1 where an object rests on it, to 0 where it is far from that."""
        footings = 1 - _FOOTING * np.log1p(np.arange(len(item.sides)))
        return np.max(footings / (1 + self.misfits(item) / 6) ** 2, axis=-1, initial=0)

    def rests(self, item: Stance) -> Array:
        """The `Priors.rests` that hold each pose on its nearest side."""
        sides = item.sides[self.misfits(item).argmin(axis=-1)]
        ups = np.broadcast_to(self.up, sides[:, :3].shape)
        return np.column_stack([sides[:, :3], ups, self.height / item.radius - sides[:, 3]])


def find_table(items: Sequence[Stance], chances: Array) -> tuple[Table | None, float]:
    """The plane below the camera that holds most objects, and how many it can be expected to hold.

    Each object is at one pose, and is there by its chance.
    """
    tables = [
        refitted(Table(up, -foot @ up), items, chances)
        for item in items
        for up, foot in zip(item.ups, item.feet, strict=True)
        if foot @ up < 0 and up[1] < _OVERHEAD
    ]
    held = [
        chances @ [table.holds(item) for item in items] * (1 - _ROLL * table.up[0] ** 2)
        for table in tables
    ]
    return (tables[int(np.argmax(held))], float(max(held))) if tables else (None, 0.0)


def refitted(table: Table, items: Sequence[Stance], chances: Array) -> Table:
    """By least squares on the normals and the feet of the objects that it nearly holds."""
    for _ in range(2):
        weights = chances * [table.holds(item) for item in items]
        ups, feet = np.zeros((2, len(items), 3))
        for k in np.flatnonzero(weights).tolist():
            side = table.misfits(items[k]).argmin()
            ups[k], feet[k] = items[k].ups[side], items[k].feet[side]
        middle = weights @ feet / weights.sum()
        spread = (feet - middle) * _TILT / (_RISE * np.linalg.norm(middle))
        system = weights.sum() * np.eye(3) + spread.T * weights @ spread
        up = unit(np.linalg.solve(system, weights @ ups))
        table = Table(up, -middle @ up)
    return table
