"""Edges to a fraction of a pixel, found alike in photos and in renderings."""

import math

import cv2
import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array

NORMAL_X, NORMAL_Y, OFFSET, SLOPE = range(4)


def find_edges(image: Array) -> Array:
    """The crest of the slope of an (h, w, c) float32 image, seen from each pixel beside one.

    Returns (h, w, 4): the unit direction of the slope, whose sign means nothing; the distance to
    the crest that way; and the slope there, which is zero where no crest lies within a pixel.
    """
    edges = np.zeros((*image.shape[:2], 4), np.float32)
    _find_crests(image, np.zeros(image.shape[:2], np.float32), edges)
    return edges


def direction_field(edges: Array, strength: Array) -> Array:
    """(cos 2θ, sin 2θ) times an (h, w) strength. Doubling the angle drops its sign."""
    x, y = edges[..., NORMAL_X], edges[..., NORMAL_Y]
    strength = strength * (np.abs(edges[..., OFFSET]) <= 0.5)
    return cv2.merge([strength * (x * x - y * y), 2 * strength * x * y])


def filled(mask: Array) -> Array:
    """A mask without its holes, as uint8. Segmenters fill some holes and not others."""
    solid = mask.astype(np.uint8)
    outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(solid, outlines, -1, 1, cv2.FILLED)


@kernel
def _find_crests(image: Array, slope: Array, edges: Array) -> None:
    height, width, channels = image.shape
    side, middle, tiny = np.float32(3 / 32), np.float32(10 / 32), np.float32(1e-12)
    for r in range(1, height - 1):
        for c in range(1, width - 1):
            xx = yy = xy = np.float32(0)
            for k in range(channels):
                rising = image[r - 1, c + 1, k] - image[r + 1, c - 1, k]
                falling = image[r + 1, c + 1, k] - image[r - 1, c - 1, k]
                x = side * (falling + rising) + middle * (image[r, c + 1, k] - image[r, c - 1, k])
                y = side * (falling - rising) + middle * (image[r + 1, c, k] - image[r - 1, c, k])
                xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
            if xx + yy < 1e-6:
                continue
            largest = np.float32(0.5) * (
                xx + yy + np.sqrt((xx - yy) ** 2 + np.float32(4) * xy * xy)
            )
            x, y = (largest - yy, xy) if xx > yy else (xy, largest - xx)
            length = np.sqrt(x * x + y * y) + tiny
            edges[r, c, NORMAL_X], edges[r, c, NORMAL_Y] = x / length, y / length
            slope[r, c] = np.sqrt(largest)
    for r in range(2, height - 2):
        for c in range(2, width - 2):
            here = slope[r, c]
            if here == 0:
                continue
            x, y = edges[r, c, NORMAL_X], edges[r, c, NORMAL_Y]
            ahead, behind = _between(slope, c + x, r + y), _between(slope, c - x, r - y)
            bend = here + here - ahead - behind
            if bend > 0.04 * here and abs(ahead - behind) < 2 * bend:
                offset = (ahead - behind) / (2 * bend)
                edges[r, c, OFFSET] = offset
                edges[r, c, SLOPE] = here + 0.25 * (ahead - behind) * offset


@kernel
def _between(image: Array, x: float, y: float) -> float:
    c, r = math.floor(x), math.floor(y)
    u, v = np.float32(x - c), np.float32(y - r)
    upper = image[r, c] + u * (image[r, c + 1] - image[r, c])
    lower = image[r + 1, c] + u * (image[r + 1, c + 1] - image[r + 1, c])
    return upper + v * (lower - upper)
