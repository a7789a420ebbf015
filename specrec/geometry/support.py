"""Find the table or turntable that was scanned with an object.

A support is a plane with the object standing on one side, far wider than the object. A part's own
base differs in having sides or an underside, or in reaching little beyond the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from specrec.geometry.vectors import dot, longest_side, unit
from specrec.scene import Array

Warn = Callable[[str], None]

SAMPLES = 4000
_TRIALS, _JUDGES = 600, 400  # planes through three samples, and the samples that vote on them
_BAND = 0.006  # of the scan's size: how far from a trial plane a sample still votes for it
_LEAST_SHARE = 0.15  # of the samples, in the plane
_WIDER = 2.0  # times the area that the object covers
_DWARFING = 5.0  # the same, times the object's height over its width; a flange has less
_LOWEST = 0.08  # an object's height over its width; anything lower is relief on a plaque


def ignore(_warning: str) -> None:
    """A `Warn` for callers that have no one to tell."""


@dataclass(frozen=True)
class Pedestal:
    origin: Array  # (3,)
    normal: Array  # (3,), towards the object
    roughness: float  # the height up to which a point belongs to it
    clearance: float  # the height from which a point surely does not
    width: float
    bare: Array  # (n,) bool: the samples on it that lie clear of the object
    sheet: bool  # nothing lies beneath it
    dwarfs: bool  # even if it has a thickness, it looks more like a stand than a base

    def heights(self, points: Array) -> Array:
        return (points - self.origin) @ self.normal

    def holds(self, points: Array) -> Array:
        """Which of a cloud's points lie on it. They may be noisier than the samples were."""
        heights = self.heights(points)
        return heights <= max(self.roughness, _roughness(heights, 3 * self.clearance))

    def report(self, warn: Warn, *, removed: bool) -> None:
        if removed:
            warn(
                f"it stands on a flat sheet {self.width:.3g} units wide, which was removed as a "
                "table or turntable. If that is part of the object, scan its edges too"
            )
        elif self.dwarfs:
            warn(
                f"it stands on a slab {self.width:.3g} units wide, which was kept as its own base. "
                "If that is a table or turntable, crop it away"
            )


def find_support(samples: Array) -> Pedestal | None:
    """`samples` (n, 3) are spread evenly over the scan, and number about `SAMPLES`."""
    if len(samples) < 200:
        return None
    random = np.random.default_rng(0)
    band = _BAND * longest_side(np.quantile(samples, [0.01, 0.99], axis=0))
    left = samples
    for _ in range(3):  # a box's side, or a slab's underside, may be larger
        a, b, c = left[random.integers(len(left), size=(3, _TRIALS))]
        normals = unit(np.cross(b - a, c - a))
        judges = left[random.integers(len(left), size=_JUDGES)]
        votes = (np.abs(judges @ normals.T - dot(a, normals)) < band).sum(axis=0)
        best = (votes * normals.any(axis=1)).argmax()
        near = np.abs((left - a[best]) @ normals[best]) < band
        if near.sum() < _LEAST_SHARE * len(samples):
            return None
        if support := _judge(samples, left[near], band):
            return support
        left = left[~near]
        if len(left) < _LEAST_SHARE * len(samples):
            break
    return None


def _judge(samples: Array, plane: Array, band: float) -> Pedestal | None:
    for _ in range(3):
        origin = plane.mean(axis=0)
        axes = np.linalg.eigh((plane - origin).T @ (plane - origin))[1].T
        heights = (samples - origin) @ axes[0]
        roughness = max(_roughness(heights, 3 * band), 0.02 * band)
        plane = samples[np.abs(heights) <= roughness]
    if heights.mean() < 0:
        axes, heights = -axes, -heights
    clearance = max(1.5 * roughness, band / 2)  # thinning a cloud leaves its noise long tails
    above = heights > clearance
    if above.sum() < 20 or roughness > 5 * band:
        return None

    places = ((samples - origin) @ axes[1:].T / band).astype(np.float32)
    flat = np.abs(heights) <= roughness
    footprint, outline = _hull(places[above]), _hull(places[flat])
    covered, area = cv2.contourArea(footprint), cv2.contourArea(outline)
    foot, top = np.quantile(heights[above], [0.02, 0.98])
    tallness = top / band / max(2 * cv2.minEnclosingCircle(footprint)[1], 1e-9)
    surrounds = np.mean(
        [cv2.pointPolygonTest(outline, at, False) > 0 for at in footprint[:, 0].tolist()]
    )
    stands = foot < 0.25 * top and top > 5 * roughness and surrounds > 0.7
    if not stands or area < _WIDER * covered or tallness < _LOWEST:
        return None

    bare = flat.copy()
    bare[flat] = [cv2.pointPolygonTest(footprint, at, True) < -5 for at in places[flat].tolist()]
    width = 2 * cv2.minEnclosingCircle(outline)[1] * band
    return Pedestal(
        origin,
        axes[0],
        roughness,
        clearance,
        width,
        bare,
        sheet=(heights < -clearance).mean() < 0.005,
        dwarfs=area * tallness > _DWARFING * covered and heights.min() > -0.1 * width,
    )


def _roughness(heights: Array, reach: float) -> float:
    """Four standard deviations of the heights near zero, by their median."""
    near = np.abs(heights[np.abs(heights) < reach])
    return 4 * 1.48 * float(np.median(near)) if len(near) else 0.0


def _hull(places: Array) -> Array:
    """The convex outline of points (n, 2), but for the farthest few, which may be strays."""
    distances = np.linalg.norm(places - np.median(places, axis=0), axis=1)
    return cv2.convexHull(places[distances <= np.quantile(distances, 0.98)])
