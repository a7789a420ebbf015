"""The poses that are still in the running, and how they are thinned."""

from dataclasses import dataclass, replace

import numpy as np

from specrec.scene import Array

_SAME_POSE = 3.0  # pixels


@dataclass(frozen=True)
class Candidates:
    """The same number of poses for each of several shapes."""

    shapes: Array  # (m,) indices
    views: Array  # (m, c) which of its shape's views each pose places
    poses: Array  # (m, c, 8), as in `terms`
    costs: Array  # (m, c)

    @staticmethod
    def for_views(poses: Array, costs: Array, shapes: int, views: int) -> "Candidates":
        """Give each view the (n, guesses, 8) poses of the surface that stood in for it."""
        sharing = shapes * views // len(poses)
        return Candidates(
            np.arange(shapes),
            np.tile(np.arange(views).repeat(poses.shape[1]), (shapes, 1)),
            poses.repeat(sharing, 0).reshape(shapes, -1, poses.shape[2]),
            costs.repeat(sharing, 0).reshape(shapes, -1),
        )

    @property
    def flat(self) -> Array:
        """All poses, (m * c, 8)."""
        return self.poses.reshape(-1, self.poses.shape[2])

    def refitted(self, poses: Array, costs: Array) -> "Candidates":
        """Take (m * c, 8) new poses and their costs."""
        return replace(
            self, poses=poses.reshape(self.poses.shape), costs=costs.reshape(self.costs.shape)
        )

    def leading_shapes(self, count: int, *, margin: float, most: int | None = None) -> "Candidates":
        """The best `count` shapes, and others within `margin` of the best, up to `most`."""
        costs = self.costs.min(1)
        count = max(count, int(np.count_nonzero(costs < costs.min() + margin)))
        rows = np.argsort(costs, kind="stable")[:count][:most]
        return Candidates(self.shapes[rows], self.views[rows], self.poses[rows], self.costs[rows])

    def best_of_each(self, groups: int) -> "Candidates":
        """Split each shape's poses into consecutive groups, and keep the best of every group."""
        costs = self.costs.reshape(len(self.shapes), groups, -1)
        return self._take(costs.argmin(2) + np.arange(groups) * costs.shape[2])

    def distinct(self, count: int, turns: Array) -> "Candidates":
        """Each shape's best poses, passing over repeats. `turns` are the views', in degrees."""
        factor, shift = np.moveaxis(self.poses[..., :4:2] + 1j * self.poses[..., 1:4:2], 2, 0)
        front = abs(factor) / 2 * np.exp(1j * (np.radians(turns[self.views]) + self.poses[..., 4]))
        apart = sum(abs(z[:, :, None] - z[:, None]) for z in (factor, shift, front))
        beaten = self.costs[:, :, None] > self.costs[:, None]
        repeats = (beaten & (apart < _SAME_POSE)).any(2)
        return self._take(np.lexsort((self.costs, repeats))[:, :count])

    def _take(self, columns: Array) -> "Candidates":
        at = np.arange(len(self.shapes))[:, None], columns
        return Candidates(self.shapes, self.views[at], self.poses[at], self.costs[at])
