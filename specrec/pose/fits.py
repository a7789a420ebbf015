"""Many poses of many objects, as columns."""

from dataclasses import dataclass

import numpy as np

from specrec.geometry.vectors import unit
from specrec.scene import Array


@dataclass(frozen=True)
class Fits:
    objects: Array  # (n,) places in the gallery
    poses: Array  # (n, 13): a rotation, a translation in radii, and a focal length
    features: Array  # (n, k): what `judge` weighs
    evidence: Array  # (n,) higher is better

    @staticmethod
    def starting(objects: Array, rotations: Array, translations: Array, focal: float) -> Fits:
        count = len(objects)
        poses = np.column_stack([rotations.reshape(-1, 9), translations, np.full(count, focal)])
        return Fits(objects, poses, np.zeros((count, 0)), np.zeros(count))

    @property
    def rotations(self) -> Array:
        return self.poses[:, :9].reshape(-1, 3, 3)

    @property
    def translations(self) -> Array:
        return self.poses[:, 9:12]

    @property
    def views(self) -> Array:
        """Unit vectors from each object to the camera, in the object's axes."""
        return -unit(np.einsum("ni,nij->nj", self.translations, self.rotations))

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, rows: Array | slice) -> Fits:
        return Fits(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: Fits) -> Fits:
        return Fits(
            *map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def best(self, count: int, *, each: int, apart: float = 0.0, within: float = np.inf) -> Fits:
        """The best rows, in order, with evidence `within` that of the first.

        An object has at most `each`, whose rotations are `apart` degrees from one another.
        """
        order = np.argsort(-self.evidence, kind="stable")
        order = order[self.evidence[order] >= self.evidence.max(initial=-np.inf) - within]
        rotations = self.poses[:, :9].astype(np.float32)
        alike = (rotations @ rotations.T > 1 + 2 * np.cos(np.radians(apart))) & (apart > 0)
        alike &= self.objects == self.objects[:, None]
        kept: list[int] = []
        is_open, counts = np.ones(len(self), bool), dict.fromkeys(self.objects.tolist(), 0)
        for row, item in zip(order.tolist(), self.objects[order].tolist(), strict=True):
            if is_open[row] and counts[item] < each:
                kept.append(row)
                counts[item] += 1
                is_open &= ~alike[row]
                if len(kept) == count:
                    break
        return self[np.array(kept, np.intp)]
