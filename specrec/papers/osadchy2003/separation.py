"""Split photos into Lambertian shading and a highlight: sections 3.1 to 3.5 of the 2003 paper."""

from dataclasses import dataclass

import numpy as np

from specrec.compiled import kernel
from specrec.geometry.vectors import unit
from specrec.papers.osadchy2003.cone import allowed_centres
from specrec.papers.osadchy2003.disk import Disks, find_disks
from specrec.scene import Array

CENTRES = 24  # about 2° apart within the paper's 10° cone of lights
_DAMPING = 1e-4  # for a highlight that hides all the evidence for some part of the lighting


@dataclass(frozen=True)
class Separation:
    lights: Array  # (q, 3) section 3.3's estimate, from the shading alone
    candidates: Array  # (q, p) bool
    disks: Disks
    coordinates: Array  # (q, 9) the fit to the pixels outside the disk


def separate(
    images: Array,
    views: Array,
    basis: Array,
    to_light: Array,
    normals: Array,
    *,
    share: float,
    tolerance: float,
) -> Separation:
    """Fit the shading, find the highlight in what is left, and fit again without it.

    `images` is (q, p), `views` (q, 3) and `normals` (3, p). `basis` and `to_light` come from
    `harmonic_subspace` and `light_estimator`. The brightest `share` of the excess are candidates,
    and the disk must imply a light within `tolerance` degrees of the shading's.
    """
    coordinates = images @ basis.T
    excess = coordinates @ basis
    np.subtract(images, excess, out=excess)
    candidates = np.empty(excess.shape, bool)
    _mark_brightest(excess, round(share * excess.shape[1]), candidates)

    lights = unit(coordinates @ to_light)
    centres = allowed_centres(lights, views, tolerance=tolerance, count=CENTRES)
    disks = find_disks(normals[None], candidates, centres)

    # The basis is orthonormal, so leaving out pixels with rows A and excess d moves the fit by
    # -(1 - AᵀA)⁻¹ Aᵀd. Only the highlight's pixels need be visited.
    products = np.empty((len(images), 10, 10))
    _highlight_products(basis, excess, disks.starts, disks.pixels, products)
    remaining = (1 + _DAMPING) * np.eye(9) - products[:, :9, :9]
    coordinates -= np.linalg.solve(remaining, products[:, :9, 9:])[..., 0]
    return Separation(lights, candidates, disks, coordinates)


@kernel
def _mark_brightest(excess: Array, count: int, marked: Array) -> None:
    """Mark up to `count` of each row's largest positive values (section 3.2).

    Counting vectorises, so bisecting on the threshold is several times quicker than partitioning.
    """
    for photo in range(len(excess)):
        row = excess[photo]
        low, high = np.float32(0), np.float32(0)
        for pixel in range(len(row)):
            high += row[pixel] * row[pixel]
        high = np.float32(np.sqrt(high / max(count, 1)))  # no more than `count` can exceed this
        for _ in range(24):
            middle = np.float32(0.5) * (low + high)
            above = np.int32(0)
            for pixel in range(len(row)):
                above = np.int32(above + np.int32(row[pixel] > middle))
            if above > count:
                low = middle
            else:
                high = middle
            if above == count:
                break
        marks = marked[photo]
        for pixel in range(len(row)):
            marks[pixel] = row[pixel] > high


@kernel
def _highlight_products(
    basis: Array, excess: Array, starts: Array, pixels: Array, products: Array
) -> None:
    """Inner products, over each highlight, among the nine basis images and the excess."""
    rows = np.empty((10, basis.shape[1]), np.float32)
    for photo in range(len(excess)):
        inside = pixels[starts[photo] : starts[photo + 1]]
        for row in range(10):
            source, target = basis[row] if row < 9 else excess[photo], rows[row]
            for index in range(len(inside)):
                target[index] = source[np.uint32(inside[index])]
            for other in range(row + 1):
                total = np.float32(0)
                for index in range(len(inside)):
                    total += rows[row, index] * rows[other, index]
                products[photo, row, other] = products[photo, other, row] = total
