"""Compare a region with stored views at every roll, by matrix products.

A view is its mask and the directions of its inner edges, sampled on rings about its centroid and
scaled by its RMS radius. A roll shifts the samples along the rings, so their Fourier transforms
give all rolls at once, and the sizes of the transforms bound the best roll without trying any.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array

FREQUENCIES, ROLLS = 16, 64
_RINGS = np.linspace(0.15, 1.95, 10)  # in RMS radii
_BLUR = 0.09
_SMALL_RADIUS = 11.0  # pixels, of the copy that is sampled
_CHANNELS = 3 * len(_RINGS)
_BOUND_FREQUENCIES = 8
ANGLES = np.arange(ROLLS) * 2 * np.pi / ROLLS
_WAVES = np.exp(-1j * np.outer(np.arange(FREQUENCIES), ANGLES)) * np.sqrt(2) / ROLLS
_WAVES[0] /= np.sqrt(2)
_FOURIER = np.stack([_WAVES.real, _WAVES.imag], 1).reshape(-1, ROLLS).astype(np.float32)
_PHASES = np.outer(np.arange(FREQUENCIES), ANGLES)
_INVERSE = np.stack([np.cos(_PHASES), -np.sin(_PHASES)], 1).reshape(-1, ROLLS).astype(np.float32)
# Spectra fall with frequency, so each gets its own gain before it is stored in 8 bits.
_GAINS = (220 + 60 * np.arange(FREQUENCIES, dtype=np.float32))[:, None, None]

_EDGE_WEIGHT = 0.3  # the edges' length as a vector, where the mask's is about 1
_FEW_EDGES = 0.12  # a fainter field is mostly noise, and is not scaled up in full


def centre_and_radius(mask: Array) -> tuple[Array, float]:
    """The centroid of a mask as (column, row), and the RMS distance from it."""
    moments = cv2.moments(mask)
    area = max(moments["m00"], 1e-9)
    spread = (moments["mu20"] + moments["mu02"]) / area
    return np.array([moments["m10"], moments["m01"]]) / area, float(np.sqrt(spread + 1 / 6))


def describe(mask: Array, field: Array, radius: float, frames: Array) -> Array:
    """Spectra (frames, frequencies, real and imaginary, channels) of a mask and its edge field.

    Each of the (frames, 3, 3) homographies takes RMS radii from a centre to pixels. `radius` is
    roughly that unit, in pixels.
    """
    image = cv2.merge([mask.astype(np.float32), field * np.float32(0.1 * radius)])
    shrink = min(1.0, _SMALL_RADIUS / radius)
    small = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), _BLUR * radius * shrink, borderType=cv2.BORDER_CONSTANT)
    points = frames @ _RING_POINTS
    places = ((points[:, :2] / points[:, 2:] + 0.5) * shrink - 0.5).astype(np.float32)
    samples = cv2.remap(small, places[:, 0], places[:, 1], cv2.INTER_LINEAR)
    samples = samples.reshape(len(frames), ROLLS, len(_RINGS), 3) * _RING_WEIGHTS
    # Directions are measured from the radius, which makes them the same at every roll.
    samples[..., 1:].view(np.complex64)[...] *= _UNROLL
    spectra = (_FOURIER @ samples.reshape(len(frames), ROLLS, -1)).reshape(len(frames), -1, 3)
    edges = np.square(spectra[..., 1:]).sum(axis=(1, 2), keepdims=True)
    spectra[..., 1:] *= _EDGE_WEIGHT / np.sqrt(edges + _FEW_EDGES**2)
    return spectra.reshape(len(frames), FREQUENCIES, 2, _CHANNELS)


_CIRCLES = np.outer(np.exp(1j * ANGLES), _RINGS).ravel()
_RING_POINTS = np.array([_CIRCLES.real, _CIRCLES.imag, np.ones(len(_CIRCLES))])
_RING_WEIGHTS = np.sqrt(_RINGS * (_RINGS[1] - _RINGS[0])).astype(np.float32)[:, None]
_UNROLL = np.exp(-2j * ANGLES).astype(np.complex64)[:, None, None]


def quantise(spectra: Array) -> tuple[Array, Array, Array]:
    """What is stored of (views, ...) spectra.

    That is themselves in 8 bits, their sizes at low frequencies, and minus half of each mask's
    squared length, which turns a product with a query into a squared distance.
    """
    stored = np.rint(spectra * _GAINS).clip(-127, 127)
    sizes = np.hypot(*stored[:, :_BOUND_FREQUENCIES].transpose(2, 0, 1, 3))
    sizes[:, 0] = stored[:, 0, 0] + 127  # a mean has a sign, and no phase to maximise over
    offsets = -0.5 * np.square((stored / _GAINS)[..., ::3]).sum(axis=(1, 2, 3))
    return (
        stored.astype(np.int8),
        np.rint(sizes).astype(np.uint8).reshape(len(spectra), -1),
        offsets,
    )


@dataclass(frozen=True)
class Matches:
    """Stored views that resemble a region, one row for each."""

    views: Array  # rows of the index
    frames: Array
    rolls: Array  # radians, clockwise on the screen
    likeness: Array


class Index:
    """What `quantise` gave for each of many objects. Views are numbered through them all."""

    def __init__(self, spectra: Sequence[Array], sizes: Array, offsets: Array) -> None:
        self._spectra, self._sizes, self._offsets = spectra, sizes, offsets
        self._firsts = np.cumsum([0, *map(len, spectra)])

    def bounds(self, query: Array) -> Array:
        """Roughly the best likeness that any roll could give each view, for one frame's spectra."""
        sizes = np.hypot(*(query / _GAINS)[:_BOUND_FREQUENCIES].swapaxes(0, 1))
        sizes[0] = (query / _GAINS)[0, 0]
        products = np.empty(len(self._sizes), np.float32)
        _dot_rows(self._sizes, sizes.ravel(), products)
        return products + self._offsets

    def match(self, queries: Array, views: Array, *, peaks: int) -> Matches:
        """The best few rolls of these views, each in the query frame that suits it best."""
        real, imaginary = (queries / _GAINS).transpose(2, 1, 3, 0)
        # Each frequency's product with the view's conjugate, as a real matrix.
        mixing = np.block([[real, imaginary], [imaginary, -real]])
        offsets = -0.5 * np.square(queries[..., ::3]).sum(axis=(1, 2, 3))
        frames, rolls = np.zeros((2, len(views), peaks), np.intp)
        likeness = np.full((len(views), peaks), -np.inf, np.float32)
        spectra, step = self._gather(views), max(48, 384 // len(queries))
        for start in range(0, len(views), step):
            part = slice(start, start + step)
            stored = spectra[part].astype(np.float32).reshape(-1, FREQUENCIES, 2 * _CHANNELS)
            products = (stored.swapaxes(0, 1) @ mixing).reshape(FREQUENCIES, -1, 2, len(queries))
            table = products.transpose(1, 3, 0, 2).reshape(-1, 2 * FREQUENCIES) @ _INVERSE
            table = table.reshape(-1, len(queries), ROLLS)
            _find_peaks(table, offsets, frames[part], rolls[part], likeness[part])
        likeness += self._offsets[views, None]
        found = np.isfinite(likeness)
        rows = np.broadcast_to(views[:, None], found.shape)
        return Matches(rows[found], frames[found], ANGLES[rolls[found]], likeness[found])

    def _gather(self, views: Array) -> Array:
        """The spectra of views that are in rising order. Only these are read from the disk."""
        ends = np.searchsorted(views, self._firsts)
        owners = np.flatnonzero(np.diff(ends)).tolist()
        return np.concatenate(
            [self._spectra[k][views[ends[k] : ends[k + 1]] - self._firsts[k]] for k in owners]
        )


@kernel
def _dot_rows(rows: Array, vector: Array, products: Array) -> None:
    for row in range(len(rows)):
        total = np.float32(0)
        for k in range(len(vector)):
            total += np.float32(rows[row, k]) * vector[k]
        products[row] = total


@kernel
def _find_peaks(table: Array, offsets: Array, frames: Array, rolls: Array, likeness: Array) -> None:
    """Keep the highest peaks over the rolls of (views, frames, rolls), in falling order."""
    best = np.empty(ROLLS, np.float32)
    for view in range(len(table)):
        best[:] = -np.inf
        for frame in range(table.shape[1]):
            for roll in range(ROLLS):
                best[roll] = max(best[roll], table[view, frame, roll] + offsets[frame])
        for roll in range(ROLLS):
            value = best[roll]
            if value < best[roll - 1] or value < best[(roll + 1) % ROLLS]:
                continue
            place = likeness.shape[1]
            while place > 0 and value > likeness[view, place - 1]:
                place -= 1
                if place + 1 < likeness.shape[1]:
                    likeness[view, place + 1] = likeness[view, place]
                    rolls[view, place + 1] = rolls[view, place]
            if place < likeness.shape[1]:
                likeness[view, place], rolls[view, place] = value, roll
        for peak in range(likeness.shape[1]):
            highest = -np.inf
            for frame in range(table.shape[1]):
                value = table[view, frame, rolls[view, peak]] + offsets[frame]
                if value > highest:
                    highest, frames[view, peak] = value, frame
