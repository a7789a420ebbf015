"""How much likelier each pixel's colour is on an object than anywhere in the photo."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.sparse import csr_array

from specrec.scene import Array, Region

INKS = 3
"""The groups into which an object's colours are sorted."""

# A colour is two hues and the log of its roots.
_BINS = 32
_LOW, _HIGH = np.array([[0.08, 0.08, -2.8], [0.62, 0.62, 0.6]], np.float32)
_BLUR = np.array([0.016, 0.016, 0.22], np.float32)  # by light and shade
_SATURATIONS = np.geomspace(0.7, 2, 16, dtype=np.float32)  # cameras differ most in this
_OWN_COLOUR = 3.0  # the least odds of an object's likeliest colour
_OTHER, _MOST = 0.25, 15.0  # the share of an object that is hidden or gleams; and a bound on odds


class Colours:
    """A photo's colours, from (h, w, 3) roots of radiance that were divided by those of white."""

    def __init__(self, roots: Array) -> None:
        self._bins = _bins_of(roots)
        self._usual = _density(self._bins, _BLUR / 2).ravel() + np.float32(2e-5)

    def odds(self, palette: Array) -> Array:
        """(h, w) log odds for an object's `palette_of`."""
        return self._by_bin(palette).take(self._bins)

    def mean_odds(self, regions: Sequence[Region], palettes: Iterable[Array]) -> Array:
        """The mean of those over each region, (regions, palettes)."""
        bins = [each.pick(self._bins) for each in regions]
        sizes = np.array([len(each) for each in bins])
        rows = np.arange(len(bins)).repeat(sizes)
        shares = csr_array((1 / sizes[rows], (rows, np.concatenate(bins))), (len(bins), _BINS**3))
        return np.reshape([shares @ self._by_bin(each) for each in palettes], (-1, len(bins))).T

    def _by_bin(self, palette: Array) -> Array:
        # An object that is large and plain makes its own colour common, and must not lose by that.
        ratio = palette.ravel() / np.minimum(self._usual, np.float32(palette.max()) / _OWN_COLOUR)
        return np.log(_OTHER + (1 - _OTHER) * ratio / (1 + ratio / _MOST))


def palette_of(paint: Array) -> Array:
    """The colours that (n, 3) roots of an albedo may have in a photo, as a histogram."""
    grey = paint.mean(axis=1, keepdims=True)
    guises = np.maximum(grey + _SATURATIONS[:, None, None] * (paint - grey), 0)
    return _density(_bins_of(guises), _BLUR).astype(np.float16)


def sort_inks(paint: Array) -> Array:
    """The group of each of (n, 3) roots of an albedo, by k-means."""
    places = _colours_of(paint) / _BLUR
    groups = (places[:, 2:].argsort(0).argsort(0) * INKS // len(places)).astype(np.int32)
    stop = cv2.TERM_CRITERIA_MAX_ITER, 8, 0
    return cv2.kmeans(places, INKS, groups, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)[1].ravel()


def _colours_of(roots: Array) -> Array:
    total = (roots @ np.ones(3, np.float32) + np.float32(0.1))[..., None]
    hues = (roots[..., ::2] + np.float32(0.1 / 3)) / total
    return np.concatenate([hues, np.log(total / 3)], axis=-1)


def _bins_of(roots: Array) -> Array:
    places = np.clip((_colours_of(roots) - _LOW) / (_HIGH - _LOW) * _BINS, 0, _BINS - 1)
    return places.astype(np.intp) @ _BINS ** np.array([2, 1, 0])


def _density(bins: Array, blur: Array) -> Array:
    counts = np.bincount(bins.ravel(), minlength=_BINS**3).reshape((_BINS,) * 3) / bins.size
    return gaussian_filter(counts, blur / (_HIGH - _LOW) * _BINS, output=np.float32)
