"""Try every position, scale and roll on blurred images, for many surfaces at once.

Picture and surface are both sampled on rings. A roll is then a shift along each ring, so all
rolls cost one product of spectra, and all surfaces together one matrix product per frequency.
"""

from functools import cache

import cv2
import numpy as np

from specrec.pose.backdrop import Region, centre_and_radius
from specrec.pose.evidence import Evidence, edge_directions, structure_tensor
from specrec.pose.views import grid_frame
from specrec.scene import Array, Surface

# Lengths are in RMS radii of the object.
_ROLLS = 48
_FREQUENCIES = 16
_RINGS = np.arange(0.2, 2.1, 0.16)
_BLUR = 0.11
_SCALES = 1.12 ** np.arange(-2, 5)  # a shadow makes the region too small more often than too large
_STEP, _REACH = 0.2, 0.62  # of the centres that are tried
_SMALL_RADIUS, _SMALL_SIDE = 12, 97  # pixels of the blurred copy
_EDGE_SHARE = 0.7
_SOFTNESS = 0.015  # of the maximum over poses
_UPRIGHT_BONUS = 0.01  # decides only where the picture cannot

_ANGLES = np.arange(_ROLLS) * 2 * np.pi / _ROLLS
_WAVES = np.exp(-1j * np.outer(np.arange(_FREQUENCIES), _ANGLES))
_WAVES[0] /= np.sqrt(2)
_FOURIER = (np.stack([_WAVES.real, _WAVES.imag], 1) * np.sqrt(2 / _ROLLS)).astype(np.float32)
_INVERSE = _FOURIER.reshape(-1, _ROLLS).T * np.float32(np.sqrt(_ROLLS / 2))
_INVERSE[:, 0] *= np.sqrt(2)


def surface_rings(surface: Surface) -> tuple[Array, Array]:
    """The surface's spectra, (frequencies, 2, 3 rings), and its centre's x, y and RMS radius."""
    mask = surface.mask.astype(np.float32)
    if not mask.any():
        return np.zeros((_FREQUENCIES, 2, 3 * len(_RINGS)), np.float32), np.array([0, 0, 1], "f4")
    centre, radius = centre_and_radius(mask)
    # Shading can change only where the normal does, so its slopes stand in for the photo's.
    fields = cv2.GaussianBlur(cv2.merge([mask, *cv2.split(surface.normals)]), (0, 0), 0.8)
    directions = edge_directions(structure_tensor(list(cv2.split(fields))), (1.5 / radius) ** 2)
    small = np.dstack([_shrink(mask, centre, radius), _shrink(directions, centre, radius)])
    spectra = _spectra(small, np.zeros(1, complex), np.ones(1))[:, 0]
    spectra[:, :, 0] *= (1 - _EDGE_SHARE) / np.linalg.norm(spectra[:, :, 0])
    spectra[:, :, 1:] *= _EDGE_SHARE / (np.linalg.norm(spectra[:, :, 1:]) + 1e-9)
    middle, half = grid_frame(surface)
    centre -= middle
    frame = np.array([centre.real, centre.imag, radius], np.float32) / half
    return spectra.reshape(_FREQUENCIES, 2, -1), frame


class CoarseSearch:
    """One picture, seen from every centre and at every scale that is tried."""

    def __init__(self, region: Region, evidence: Evidence) -> None:
        self._centre = region.centre * evidence.zoom + evidence.origin
        self._radius = region.radius * evidence.zoom
        weight = _shrink(region.weight, *centre_and_radius(region.weight))
        small = np.dstack([weight, _shrink(evidence.directions, self._centre, self._radius)])
        centres, scales = _frames()
        spectra = _spectra(small, centres, scales)
        # The region's norm is that of the whole picture, so that leaving part of it out costs.
        ring_area = (_RINGS[1] - _RINGS[0]) * 2 * np.pi / _ROLLS * (_SMALL_RADIUS * scales) ** 2
        spectra[:, :, :, 0] /= np.sqrt(np.square(weight).sum() / ring_area)[:, None, None]
        edges = spectra[:, :, :, 1:]
        edges /= np.sqrt(np.einsum("fcpkr,fcpkr->c", edges, edges) + 1e-9)[:, None, None, None]
        self._spectra = spectra.reshape(_FREQUENCIES, len(scales), -1).transpose(0, 2, 1).copy()

    def match(self, spectra: Array, frames: Array, peaks: int) -> tuple[Array, Array, Array]:
        """Each surface's best few rolls: likeness, factor and shift, all (surfaces, peaks).

        A point z = x + iy of the surface lies at `factor * z + shift` in the evidence.
        """
        parts = (spectra[start : start + 16] for start in range(0, len(spectra), 16))
        likeness, turned, centres = map(
            np.vstack, zip(*(self._peaks(p, peaks) for p in parts), strict=True)
        )
        factor = self._radius * turned / frames[:, 2:]
        shift = self._centre + self._radius * centres - factor * (frames[:, :2] @ [[1], [1j]])
        return likeness, factor, shift

    def _peaks(self, spectra: Array, peaks: int) -> tuple[Array, Array, Array]:
        """Likeness, scale times roll, and centre, for surfaces few enough to stay in the cache."""
        real, imaginary = spectra.transpose(2, 1, 0, 3)
        conjugate = np.stack([np.dstack([real, imaginary]), np.dstack([-imaginary, real])], 1)
        products = conjugate.reshape(_FREQUENCIES, -1, conjugate.shape[-1]) @ self._spectra
        table = _INVERSE @ products.reshape(2 * _FREQUENCIES, -1)
        table = table.reshape(_ROLLS, len(spectra), -1)
        likeness = table.max(2).T + _UPRIGHT_BONUS * np.cos(_ANGLES)
        is_peak = (likeness >= np.roll(likeness, 1, 1)) & (likeness >= np.roll(likeness, -1, 1))
        rolls = np.argsort(-likeness - 0.1 * is_peak, 1, kind="stable")[:, :peaks]

        # A soft maximum around each peak falls between the poses that were tried.
        around = (rolls[..., None] + np.arange(-1, 2)) % _ROLLS
        nearby = table[around, np.arange(len(spectra))[:, None, None]]
        top = nearby[:, :, 1].max(2)[..., None, None]
        weights = np.exp(np.clip((nearby - top) / _SOFTNESS, -30, 0))
        by_roll, by_frame = weights.sum(3), weights.sum(2)
        by_frame /= by_frame.sum(2, keepdims=True)
        roll = np.exp(1j * np.angle((by_roll * np.exp(1j * _ANGLES[around])).sum(2)))
        centres, scales = _frames()
        return (
            np.take_along_axis(likeness, rolls, 1),
            roll * (by_frame @ scales),
            by_frame @ centres,
        )


@cache
def _frames() -> tuple[Array, Array]:
    """The centres and scales to try. An object no larger than its region cannot be far from it."""
    i, j = np.mgrid[-6:7, -6:7].reshape(2, -1)
    lattice = _STEP * (i + j * np.exp(1j * np.pi / 3))
    centres, scales = np.broadcast_arrays(lattice[:, None] * _SCALES, _SCALES)
    near = abs(centres) < _REACH * np.maximum(scales - 0.4, 0.55)
    return centres[near], scales[near]


def _shrink(image: Array, centre: complex, radius: float) -> Array:
    """A blurred copy of standard size, with the object in its middle."""
    step = radius / _SMALL_RADIUS
    corner = centre - step * (_SMALL_SIDE // 2) * (1 + 1j)
    return cv2.warpAffine(
        cv2.GaussianBlur(image, (0, 0), _BLUR * radius, borderType=cv2.BORDER_CONSTANT),
        np.array([[step, 0, corner.real], [0, step, corner.imag]]),
        (_SMALL_SIDE, _SMALL_SIDE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )


def _spectra(small: Array, centres: Array, scales: Array) -> Array:
    """Sample rings and transform them: (frequencies, frames, real and imaginary, 3, rings)."""
    circle = np.exp(1j * _ANGLES).astype(np.complex64)[:, None, None]
    points = circle * np.outer(scales, _RINGS).astype("f4") + centres[:, None].astype("c8")
    points = points * _SMALL_RADIUS + _SMALL_SIDE // 2 * (1 + 1j)
    maps = points.view(np.float32).reshape(_ROLLS, -1, 2)
    samples = cv2.remap(small, maps, None, cv2.INTER_LINEAR)
    # Directions are measured from the radius, which makes them the same at every roll.
    samples[..., 1:].view(np.complex64)[...] *= circle.conj() ** 2
    spectra = _FOURIER.reshape(-1, _ROLLS) @ samples.reshape(_ROLLS, -1)
    spectra = spectra.reshape(_FREQUENCIES, 2, len(scales), len(_RINGS), 3)
    return np.multiply(spectra.transpose(0, 2, 1, 4, 3), np.sqrt(_RINGS, dtype="f4"), order="C")
