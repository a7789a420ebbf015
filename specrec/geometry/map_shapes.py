"""From a depth map or a normal map to a shape on the working grid."""

import numpy as np
from scipy import ndimage

from specrec.errors import InputError
from specrec.geometry.denoise import denoise_normals
from specrec.geometry.depth import check_depth_units, depth_surface
from specrec.geometry.holes import fill_holes
from specrec.geometry.normal_maps import check_axes, decode_normals
from specrec.geometry.placement import Staging, grid_points, map_window, place
from specrec.geometry.shapes import view_mesh
from specrec.geometry.solids import STEP, surface_mesh
from specrec.geometry.support import SAMPLES, Warn, find_support, ignore
from specrec.geometry.vectors import lengths, unit
from specrec.scene import Array, Mesh, Shape, Surface

Bounds = tuple[float, float, float, float]  # top, bottom, left and right, as `map_window` gives

_FINEST = 4  # a map is worked on at no more than this many pixels to a grid pixel


def shape_from_normals(
    values: Array, mask: Array | None, landmarks: Array, staging: Staging, *, normal_y: str
) -> Shape:
    """`values` is (h, w, 3) as stored, and `landmarks` (k, 2) are in its pixels."""
    normals, known = decode_normals(values)
    if normal_y == "down":
        normals[..., 1] *= -1
    if mask is None:
        known &= ~_backdrop(normals, known, step=0.5)
    known, window = _locate(known, mask, staging)
    landmarks = _carry(landmarks, window, staging.grid)
    normals, known, mask, window = _reduce(normals, known, mask, window, staging)
    surface = Surface(unit(normals) * known[..., None], known, np.zeros(known.shape, np.float32))
    check_axes(surface.normals, known, normal_y)
    return _finish(fill_holes(surface, within=mask), landmarks, window, staging)


def shape_from_depth(
    depth: Array, mask: Array | None, landmarks: Array, staging: Staging, warn: Warn = ignore
) -> Shape:
    """`depth` is (h, w) in scan units, and `landmarks` (k, 2) are in its pixels."""
    if staging.pixel_size is None:
        raise InputError(
            "a depth map needs `pixel_size`. Set it in dataset.yaml, "
            "or give the scan's kind in objects.csv"
        )
    pixel = staging.pixel_size * (staging.frame[1] / depth.shape[1] if staging.frame else 1)
    depth = depth.astype(np.result_type(depth, np.float32), copy=False)
    known = np.isfinite(depth) & (depth != 0)
    if mask is None:
        known &= ~_backdrop(depth[..., None], known, step=STEP * pixel)
        if not staging.on_rig:
            known = _off_support(depth, known, pixel, warn)
    known, window = _locate(known, mask, staging)
    sample = depth[known][:: 1 + known.size // 1_000_000].astype(np.float64)
    levels = np.unique(sample)
    if len(levels) == 1 and not known.all():
        raise InputError("it has one depth only. If it is an outline, set its kind to `silhouette`")
    height = np.where(known, (np.median(sample) - depth) / pixel, 0).astype(np.float32)
    check_depth_units(height, known)

    landmarks = _carry(landmarks, window, staging.grid)
    height, known, mask, reduced = _reduce(height[..., None], known, mask, window, staging)
    zoom = (reduced[3] - reduced[2]) / (window[3] - window[2])
    quantum = np.diff(levels).min() / pixel if len(levels) > 8 else 0.0
    surface = depth_surface(height[..., 0] * np.float32(zoom), known, quantum=quantum * zoom)
    surface = fill_holes(surface, within=mask)
    mesh = surface_mesh(surface)
    surface.normals[surface.mask] = denoise_normals(mesh.vertices, mesh.faces, mesh.normals)
    shape = _finish(surface, landmarks, reduced, staging)
    if not staging.any_side:
        return shape
    mesh = surface_mesh(shape.surface)
    to_grid = place(mesh.vertices, staging)
    points = to_grid(grid_points(shape.landmarks, staging.grid))
    return view_mesh(Mesh(to_grid(mesh.vertices), mesh.faces, mesh.normals), points, staging)


def main_parts(mask: Array) -> Array:
    """A mask without the specks that lie apart from the object."""
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    if count == 1:
        return mask
    sizes = np.bincount(labels[mask], minlength=1)
    return mask & (sizes >= 0.02 * sizes.max())[labels]


def border(image: Array) -> Array:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _backdrop(layers: Array, known: Array, *, step: float) -> Array:
    """One value all round the object and a `step` away from it: a far plane, or flat blue."""
    if not known[0, 0]:
        return np.zeros_like(known)
    same = (layers == layers[0, 0]).all(axis=2)
    if border(same).mean() < 0.6:
        return np.zeros_like(known)
    outline = ndimage.binary_dilation(same, iterations=2) & known & ~same
    # A gap in a handle is backdrop too, but a face of the object may have this value by chance.
    labels, count = ndimage.label(same)
    beside = ndimage.grey_dilation(labels, size=5)[outline]
    votes = np.where(lengths(layers[outline] - layers[0, 0]) < step, -1, 1)
    return same & (np.bincount(beside, votes, count + 1) > 0)[labels]


def _off_support(depth: Array, known: Array, pixel: float, warn: Warn) -> Array:
    """The known pixels without a table or wall, at whatever slant, behind the object."""
    rows, columns = np.random.default_rng(0).integers(known.shape, size=(SAMPLES, 2)).T
    samples = np.column_stack([columns * pixel, rows * pixel, depth[rows, columns]])
    support = find_support(samples[known[rows, columns]])
    # Seen from one side, a flat part has no underside either, but it ends within the frame.
    if not (support and support.sheet and support.normal[2] < 0 and border(known).mean() > 0.5):
        return known
    support.report(warn, removed=True)
    rows, columns = np.nonzero(known)
    known[known] = ~support.holds(np.column_stack([columns * pixel, rows * pixel, depth[known]]))
    return known


def _locate(known: Array, mask: Array | None, staging: Staging) -> tuple[Array, Bounds]:
    known = main_parts(known) if mask is None else known & mask
    if not known.any():
        raise InputError("no pixel holds a value. Check the scan and its mask")
    return known, map_window(known, staging)


def _reduce(
    layers: Array, known: Array, mask: Array | None, window: Bounds, staging: Staging
) -> tuple[Array, Array, Array | None, Bounds]:
    """Average a needlessly fine map down, and say where the window then lies."""
    rows, columns = (_FINEST * side for side in staging.grid)
    if window[1] - window[0] <= rows:
        return layers, known, mask, window
    layers, known = _resample(layers, known, window, (rows, columns))
    if mask is not None:
        mask = _resample(mask[..., None], mask, window, (rows, columns))[1]
    return layers, known, mask, (0, rows, 0, columns)


def _resample(
    layers: Array, known: Array, window: Bounds, shape: tuple[int, int]
) -> tuple[Array, Array]:
    """The area average of the known pixels of `layers` (h, w, c), and where they are most."""
    down = _overlaps(known.shape[0], *window[:2], shape[0])
    across = _overlaps(known.shape[1], *window[2:], shape[1]).T
    coverage = down @ known.astype(np.float32) @ across
    covered = coverage > 0.5
    totals = [down @ (layer * known) @ across for layer in np.moveaxis(layers, 2, 0)]
    return np.dstack(totals) * (covered / np.maximum(coverage, 0.5))[..., None], covered


def _overlaps(size: int, start: float, stop: float, count: int) -> Array:
    """The share (count, size) that each old pixel has in each new one. Enlarging is bilinear."""
    step = (stop - start) / count
    width = max(step, 1.0)
    offsets = np.arange(size) + 0.5 - (start + step * (np.arange(count)[:, None] + 0.5))
    return (np.clip((width + 1) / 2 - np.abs(offsets), 0, 1) / width).astype(np.float32)


def _carry(landmarks: Array, window: Bounds, grid: tuple[int, int]) -> Array:
    top, bottom, left, right = window
    scale = [grid[1] / (right - left), grid[0] / (bottom - top)]
    return (landmarks + 0.5 - [left, top]) * scale - 0.5


def _finish(surface: Surface, landmarks: Array, window: Bounds, staging: Staging) -> Shape:
    """Resample to the grid, and give the landmarks (k, 2), which are on it already, a height."""
    layers = np.dstack([surface.normals, surface.height])
    layers, mask = _resample(layers, surface.mask, window, staging.grid)
    if not mask.any():
        raise InputError("the scan covers no pixel of the working grid. Check it and its mask")
    normals, height = layers[..., :3], layers[..., 3] * float(len(mask) / (window[1] - window[0]))
    normals[..., 2] = np.maximum(normals[..., 2], 1e-3) * mask
    normals = unit(normals)
    height = (height - (height[mask].min() + height[mask].max()) / 2) * mask
    # A map shows one side only, so a glass is taken to be the same from behind.
    back = normals * np.array([-1, -1, 1], np.float32) if staging.glass else None

    nearest = ndimage.distance_transform_edt(~mask, return_distances=False, return_indices=True)
    heights = ndimage.map_coordinates(height[*nearest], landmarks.T[::-1], order=1, mode="nearest")
    points = np.column_stack([landmarks, heights]).astype(np.float32)
    return Shape(Surface(normals, mask, height, back), points)
