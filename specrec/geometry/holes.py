"""Fill the small holes in a surface, and keep those that belong to the object."""

import numpy as np
from scipy import ndimage

from specrec.geometry.repair import SMALL_HOLE
from specrec.geometry.vectors import unit
from specrec.scene import Array, Surface

_STEPS = ((0, 1), (0, -1), (1, 0), (-1, 0))


def fill_holes(surface: Surface, *, within: Array | None = None, pits: bool = False) -> Surface:
    """Interpolate normals and height across each small hole.

    Parameters
    ----------
    within : (H, W) bool. Nothing outside it is filled.
    pits : also fill where a gap in the near side shows the far side, as in an all-round cloud.
    """
    known = surface.mask
    if not known.any():
        return surface
    widest = max(2, SMALL_HOLE * max(np.ptp(axis) + 1 for axis in np.nonzero(known)))
    if pits:
        height = np.where(known, surface.height, surface.height.min() - 2 * widest)
        deep = ndimage.grey_closing(height, size=int(widest) | 1) - height > widest
        known = known & ~ndimage.binary_dilation(deep & known)  # a pit's rim mixes both sides
    holes = _missing(surface.normals, known, widest)
    if within is not None:
        holes &= within
    if not holes.any():
        return surface

    back = [] if surface.back_normals is None else [surface.back_normals]
    layers = _interpolate(np.dstack([surface.height, surface.normals, *back]), known, holes)
    return Surface(
        unit(layers[..., 1:4]),
        surface.mask | holes,
        layers[..., 0].copy(),
        unit(layers[..., 4:]) if back else None,
    )


def _missing(normals: Array, known: Array, widest: float) -> Array:
    """Small enclosed gaps, but for those where the surface curves away as it does at an outline."""
    labels, count = ndimage.label(~known)
    fill = np.zeros(count + 1, np.bool_)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        fill[label] = all(
            side.start > 0 and side.stop < size and side.stop - side.start <= widest
            for side, size in zip(box, known.shape, strict=True)
        )
    rows, columns = np.nonzero(fill[labels])
    lean, rim = np.zeros(count + 1), np.zeros(count + 1)
    for down, right in _STEPS:
        beside = rows + down, columns + right
        towards_hole = normals[beside] @ [-right, down, 0] * known[beside]
        lean += np.bincount(labels[rows, columns], towards_hole, count + 1)
        rim += np.bincount(labels[rows, columns], known[beside], count + 1)
    return (fill & (lean < 0.4 * rim))[labels]


def _interpolate(layers: Array, known: Array, holes: Array) -> Array:
    """Solve Laplace's equation in the holes, which do not touch the border."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    rows, columns = np.nonzero(holes)
    count = len(rows)
    numbers = np.cumsum(holes).reshape(holes.shape) - 1
    system = sparse.eye_array(count) * 1e-9  # for a hole that `within` cuts off from its rim
    sources = np.zeros((count, layers.shape[2]))
    for down, right in _STEPS:
        beside = rows + down, columns + right
        inner = np.flatnonzero(holes[beside])
        links = (np.ones(len(inner)), (inner, numbers[beside][inner]))
        system += sparse.diags_array((known | holes)[beside].astype(np.float64))
        system -= sparse.coo_array(links, shape=(count, count))
        sources += layers[beside] * known[beside][:, None]
    layers[holes] = splu(system.tocsc()).solve(sources)
    return layers
