"""Model a glass or a pot by revolving its silhouette, as Osadchy et al. do in section 4.1."""

import numpy as np
from scipy import ndimage

from specrec.errors import InputError
from specrec.geometry.map_shapes import border, main_parts
from specrec.geometry.placement import Placement, Staging, grid_points, map_window, place
from specrec.geometry.shapes import view_mesh
from specrec.geometry.topology import lattice_faces
from specrec.geometry.vectors import unit
from specrec.scene import Array, Mesh, Shape

_SEGMENTS = 96
_RINGS = 200


def shape_from_silhouette(image: Array, landmarks: Array, staging: Staging) -> Shape:
    """Revolve the shape in `image` (h, w) about its upright axis; `landmarks` are (k, 2) pixels.

    It may be light on dark or dark on light, filled or only outlined. A handle on one side is left
    out.
    """
    coverage = _coverage(image)
    mask = main_parts(coverage > 0.5)
    rows, axis, radii = _profile(coverage, mask)
    radii, slopes = _smooth(radii)

    # The surface runs from the top edge of the first row to the bottom edge of the last.
    along = np.linspace(rows[0] - 0.5, rows[-1] + 0.5, _RINGS)
    radius, slope = (np.interp(along, rows, values)[:, None] for values in (radii, slopes))
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)
    sin, cos = np.sin(angles), np.cos(angles)
    positions = np.dstack(np.broadcast_arrays(axis + radius * sin, along[:, None], radius * cos))
    normals = unit(np.dstack(np.broadcast_arrays(sin, slope, cos))).reshape(-1, 3)
    vertices = grid_points(positions.reshape(-1, 3), mask.shape)

    squares = np.interp(landmarks[:, 1], rows, radii) ** 2 - (landmarks[:, 0] - axis) ** 2
    points = grid_points(np.column_stack([landmarks, np.sqrt(np.maximum(squares, 0))]), mask.shape)
    if staging.frame is None:
        to_grid = place(vertices, staging)
    else:
        _, height, _, width = map_window(mask, staging)
        across, down = staging.grid[1] / width, staging.grid[0] / height
        to_grid = Placement(np.zeros(3), np.array([across, down, down]))
    mesh = Mesh(to_grid(vertices), lattice_faces(_RINGS, _SEGMENTS + 1), normals)
    return view_mesh(mesh, to_grid(points), staging)


def _coverage(image: Array) -> Array:
    """From 0 for the backdrop to 1 for the object, which is light unless the whole border is."""
    image = np.nan_to_num(image.astype(np.float32))
    low, high = image.min(), image.max()
    if low == high:
        raise InputError("the silhouette is blank. Paint the object white on black")
    if (border(image) > (low + high) / 2).mean() > 0.8:
        image = low + high - image
    contrast = np.maximum(image - np.median(image[image < (low + high) / 2]), 0)
    return np.minimum(contrast / np.median(contrast[contrast > contrast.max() / 2]), 1)


def _profile(coverage: Array, mask: Array) -> tuple[Array, float, Array]:
    """The object's rows, the column of its axis, and its radius in each row."""
    filled = np.flatnonzero(mask.any(axis=1))
    if len(filled) < 8:
        raise InputError("the silhouette is under 8 pixels tall. Give a larger image")

    def margins(flip: slice) -> Array:
        """From the image's side to the edge, to a fraction of a pixel where that is grey."""
        first = mask[filled, flip].argmax(axis=1)
        values = coverage[:, flip]
        return first + 1 - values[filled, first] - values[filled, first - 1] * (first > 0)

    left = margins(slice(None)) - 0.5
    right = mask.shape[1] - margins(slice(None, None, -1)) - 0.5
    # A handle moves some rows' middles aside, so take the tightest third of them.
    middles, third = np.sort((left + right) / 2), len(filled) // 3
    start = np.argmin(middles[third:] - middles[:-third])
    axis = float(np.median(middles[start : start + third + 1]))
    even = np.abs((left + right) / 2 - axis) <= 1
    radii = np.where(even, (right - left) / 2, np.minimum(axis - left, right - axis))
    rows = np.arange(filled[0], filled[-1] + 1)
    return rows, axis, np.interp(rows, filled, np.maximum(radii, 0))


def _smooth(radii: Array) -> tuple[Array, Array]:
    """Radii and their slopes, without the staircase of a hard-edged outline."""
    hard_edged = np.allclose(np.diff(radii) * 2, np.round(np.diff(radii) * 2), atol=0.01)
    width = max(2.5 if hard_edged else 1.0, len(radii) / 150)
    pad = int(4 * width) + 1
    padded = np.pad(radii, pad, mode="reflect", reflect_type="odd")
    slopes = ndimage.gaussian_filter1d(padded, width, order=1)
    return ndimage.gaussian_filter1d(padded, width / 3)[pad:-pad], slopes[pad:-pad]
