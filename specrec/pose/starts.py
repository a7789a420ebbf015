"""First guesses at poses: from the stored views that look like a region, or from a pose's turns."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from specrec.pose.atlas import Atlas
from specrec.pose.cues import Cues
from specrec.pose.fits import Fits
from specrec.pose.projection import aimed_at
from specrec.pose.retrieval import Index, centre_and_radius, describe
from specrec.scene import Array, Camera

_BOUNDED, _JITTERED = 12_000, 1_500  # views that are tried at every roll, and then in every frame
_HUE_WEIGHT, _USUAL_HUE, _WORST_HUE = 8.0, 0.002, 0.02  # for squared differences of hue
_CROWDING = 0.01  # what an object's starts lose, for each e-fold of their number
_RING = np.exp(2j * np.pi * np.arange(6) / 6)

FRAMES = np.array(
    [
        *((0, 0, scale) for scale in (1, 0.94, 1.08)),
        *((0.08 * z.real, 0.08 * z.imag, 1.0) for z in _RING),
        *((0.2 * z.imag, 0.2 * z.real, 1.1) for z in _RING),
    ]
)
"""Centres and sizes, in RMS radii, that an object may have if its region errs or it is hidden."""

WIDER_FRAMES = np.array(
    [
        (reach * z.real, reach * z.imag, 1 + 0.7 * reach)
        for reach in (0.3, 0.55)
        for z in np.exp(2j * np.pi * np.arange(8) / 8)
    ]
)


class Retriever:
    """All the stored views of a gallery."""

    def __init__(self, atlases: Sequence[Atlas]) -> None:
        def joined(name: str) -> Array:
            return np.concatenate([getattr(atlas, name) for atlas in atlases])

        self._index = Index(
            [atlas.spectra for atlas in atlases], joined("sizes"), joined("offsets")
        )
        self._rotations, self._frames, colours = map(joined, ("rotations", "frames", "colours"))
        self._owners = np.repeat(np.arange(len(atlases)), [len(atlas.spectra) for atlas in atlases])
        self._distances = np.array([atlas.distance for atlas in atlases])
        self._coloured = np.flatnonzero(colours.any(axis=1))
        self._hues = _hue(colours[self._coloured])

    def starts(
        self,
        cues: Cues,
        mask: Array,
        camera: Camera,
        frames: Array,
        *,
        count: int,
        among: Array,
        colour: bool,
    ) -> Fits:
        """Poses at which the objects marked in `among` look most like a mask and its edges."""
        aim, centre, radius = _aim(mask, camera)
        centres, radii = centre + radius * frames[:, :2], radius * frames[:, 2]
        similarities = np.zeros((len(frames), 3, 3))
        similarities[:, 0, 0] = similarities[:, 1, 1] = radii
        similarities[:, :2, 2], similarities[:, 2, 2] = centres, 1
        queries = describe(
            mask, cues.field, radius * camera.fx, camera.matrix() @ aim @ similarities
        )

        prior = np.zeros(len(self._owners), np.float32)
        misses = np.square(self._hues - _hue(cues.colour)) @ np.ones(2)
        prior[self._coloured] = -_HUE_WEIGHT * colour * np.minimum(misses - _USUAL_HUE, _WORST_HUE)
        views = np.flatnonzero(among[self._owners])
        if len(views) > _BOUNDED:
            views = views[_highest((self._index.bounds(queries[0]) + prior)[views], _BOUNDED)]
        if len(views) > _JITTERED:
            rough = self._index.match(queries[:1], views, peaks=1)
            views = rough.views[_highest(rough.likeness + prior[rough.views], _JITTERED)]
        found = self._index.match(queries, views, peaks=3)
        likeness, owners = found.likeness + prior[found.views], self._owners[found.views]
        order = np.lexsort((-likeness, owners))
        places = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
        chosen = order[_highest(likeness[order] - _CROWDING * np.log1p(places), count)]

        views, frame, owners = found.views[chosen], found.frames[chosen], owners[chosen]
        rolls = Rotation.from_rotvec(found.rolls[chosen, None] * [0, 0, 1]).as_matrix()
        scales = radii[frame] / self._frames[views, 2]
        offsets = np.einsum("n,nij,nj->ni", scales, rolls[:, :2, :2], self._frames[views, :2])
        rays = np.column_stack([centres[frame] - offsets, np.ones(len(views))]) @ aim.T
        distances = np.maximum(self._distances[owners] / scales, 1.5 / rays[:, 2])
        return Fits.starting(
            owners, aim @ rolls @ self._rotations[views], distances[:, None] * rays, camera.fx
        )


def spun(fits: Fits, atlases: Sequence[Atlas], turns: int) -> Fits:
    """Each pose at other turns about its object's roundest axis, which an outline hardly shows.

    The turns start from the one that is nearest to showing the scan's front.
    """
    starts = fits[np.arange(len(fits)).repeat(turns)]
    rows = starts.poses.reshape(-1, turns, 13)
    for item, rotation, view, poses in zip(
        fits.objects, fits.rotations, fits.views, rows, strict=True
    ):
        point, direction = atlases[item].axis
        first = np.arctan2(np.cross(view, direction)[2], view[2] - view @ direction * direction[2])
        angles = first + np.arange(turns)[:, None] * 2 * np.pi / turns
        turned = rotation @ Rotation.from_rotvec(angles * direction).as_matrix()
        poses[:, :9] = turned.reshape(-1, 9)
        poses[:, 9:12] += (rotation - turned) @ point
    return starts


def _aim(mask: Array, camera: Camera) -> tuple[Array, Array, float]:
    """A virtual camera that looks at a mask, and the mask's centroid and RMS radius in it."""
    centre, _ = centre_and_radius(mask)
    aim = aimed_at(np.append((centre - camera[2:]) / camera.fx, 1))
    rows, columns = np.divmod(np.flatnonzero(mask.view(bool))[::3], mask.shape[1])
    rays = (
        np.column_stack([columns - camera.cx, rows - camera.cy, np.full(len(rows), camera.fx)])
        @ aim
    )
    points = rays[:, :2] / rays[:, 2:]
    return aim, points.mean(axis=0), float(np.sqrt(points.var(axis=0).sum()))


def _hue(roots: Array) -> Array:
    return (roots[..., ::2] + 0.1 / 3) / (roots.sum(axis=-1, keepdims=True) + 0.1)


def _highest(values: Array, count: int) -> Array:
    """The places of the highest values, in rising order of place."""
    return np.sort(np.argpartition(-values, min(count, len(values)) - 1)[:count])
