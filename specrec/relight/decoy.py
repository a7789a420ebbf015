"""A look-alike made from the object itself, for galleries that hold none.

The mirror image of a vessel has its outline and its profile, but other dents, ripples and scan
noise: just what another vessel of that pattern would have.
"""

import numpy as np

from specrec.scene import Array

_SAME_SHAPE = np.cos(np.radians(20))  # normals further apart belong to a handle or a spout
_NO_RELIEF = np.cos(np.radians(0.5))
_SYMMETRIC_SHARE = 0.7


def mirrored_relief(normals: Array, pixels: Array, grid: tuple[int, ...]) -> Array | None:
    """The (3, n) normals at flat `pixels`, mirrored left to right wherever the shape allows it.

    None if the object is too far from symmetric for that to resemble it, or has no relief.
    """
    rows, columns = np.divmod(pixels, grid[1])
    image = np.zeros((3, grid[0], grid[1] + 2), np.float32)
    image[:, rows, columns + 1] = normals
    inside: Array = np.any(image, axis=0)
    inside = inside[inside.any(axis=1)]
    # Twice the middle of each row. The axis is where most rows agree, so that a handle has no say.
    middles = inside.argmax(axis=1) + grid[1] - 1 - inside[:, ::-1].argmax(axis=1)
    twice_axis = middles[np.abs(middles - np.bincount(middles).argmax()) <= 1].mean()
    source = np.clip(twice_axis - columns + 1, 0, grid[1])
    left, part = source.astype(int), (source % 1).astype(np.float32)
    mirrored = (1 - part) * image[:, rows, left] + part * image[:, rows, left + 1]
    mirrored[0] *= -1
    mirrored /= np.linalg.norm(mirrored, axis=0) + 1e-9
    cosines = (mirrored * normals).sum(axis=0) / np.linalg.norm(normals, axis=0)
    alike = cosines > _SAME_SHAPE
    if alike.mean() <= _SYMMETRIC_SHARE or np.median(cosines) > _NO_RELIEF:
        return None
    return np.where(alike, mirrored, normals)
