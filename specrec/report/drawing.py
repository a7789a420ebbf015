"""Linear images and the Gaussian sphere as pictures: arrays in, (h, w, 3) uint8 sRGB out."""

import numpy as np

from specrec.geometry.vectors import unit
from specrec.scene import Array, Surface
from specrec.srgb import to_srgb

CANDIDATE_COLOUR = (0, 114, 178)
HIGHLIGHT_COLOUR = (213, 94, 0)
_SUPERSAMPLING = 2
_LAMP = unit(np.array([-0.4, 0.5, 0.8]))


def white_level(image: Array) -> float:
    """A level that shows shading well and lets only highlights clip."""
    lit = image[image > 0]
    place = 99 * len(lit) // 100  # np.percentile costs several times as much for a thumbnail
    return float(np.partition(lit, place)[place]) if len(lit) else 1.0


def display(image: Array, white: float | None = None) -> Array:
    """Encode a linear (h, w) or (h, w, 3) image. Give images that are compared the same `white`."""
    picture = np.rint(255 * to_srgb(image / (white or white_level(image)))).astype(np.uint8)
    return picture if picture.ndim == 3 else np.repeat(picture[..., None], 3, axis=-1)


def shade(surface: Surface, paint: Array | None, backdrop: float) -> Array:
    """A scan as if it were matt and lit from the top left; grey if it has no colours."""
    shading = 0.25 + 0.75 * np.maximum(surface.normals @ _LAMP, 0)
    radiance = shading[..., None] * (np.full(3, 0.6) if paint is None else paint)
    return display(np.where(surface.mask[..., None], radiance, backdrop).astype(np.float32), 1)


def gaussian_sphere(
    normals: Array,
    highlights: Array | None = None,
    *,
    candidates: Array | None = None,
    disk: tuple[Array, float] | None = None,
    size: int = 128,
) -> Array:
    """The half of the Gaussian sphere that faces the camera, on white, (size, size, 3).

    `normals` is (..., 3), with zeros for none; they are drawn in grey. The masks `candidates` and
    `highlights` are shaped like its leading axes, and highlights are drawn over candidates.
    `disk` is a centre and a radius in degrees, as in `Explanation.details`, and is outlined.
    """
    fine = size * _SUPERSAMPLING
    middle, radius = (fine - 1) / 2, 0.485 * fine
    x, y = np.meshgrid((np.arange(fine) - middle) / radius, (middle - np.arange(fine)) / radius)
    outwards = np.hypot(x, y)
    z = np.sqrt(np.maximum(1 - outwards**2, 0))
    picture = np.repeat(np.where(outwards <= 1, 232 + 18 * z, 255)[..., None], 3, axis=-1)
    picture[abs(outwards - 1) * radius < max(0.7, fine / 500)] = 130

    def dot(points: Array, colour: tuple[int, int, int], width: int) -> None:
        rows, columns = middle - radius * points[:, 1], middle + radius * points[:, 0]
        for down, across in np.ndindex(width, width):
            if np.hypot(down - (width - 1) / 2, across - (width - 1) / 2) <= width / 2:
                place = np.rint([rows + down - (width - 1) / 2, columns + across - (width - 1) / 2])
                picture[tuple(np.clip(place, 0, fine - 1).astype(int))] = colour

    dot(normals[normals.any(axis=-1)], (190, 190, 190), max(1, fine // 256))
    for mask, colour in ((candidates, CANDIDATE_COLOUR), (highlights, HIGHLIGHT_COLOUR)):
        if mask is not None:
            dot(normals[mask], colour, max(3, fine // 110))
    if disk is not None and disk[1] > 0:
        dot(_visible_rim(*disk, count=4 * fine), (0, 0, 0), max(2, fine // 200))
    blocks = picture.reshape(size, _SUPERSAMPLING, size, _SUPERSAMPLING, 3)
    return np.rint(blocks.mean(axis=(1, 3))).astype(np.uint8)


def _visible_rim(centre: Array, degrees: float, *, count: int) -> Array:
    tangents = np.linalg.svd(centre[None])[2][1:]
    turn = np.linspace(0, 2 * np.pi, count)
    around = np.stack([np.cos(turn), np.sin(turn)], axis=1) @ tangents
    rim = np.cos(np.radians(degrees)) * centre + np.sin(np.radians(degrees)) * around
    return rim[rim[:, 2] >= 0]
