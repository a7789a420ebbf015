"""The ways in which a solid can rest on a table."""

import cv2
import numpy as np
from scipy.spatial import ConvexHull

from specrec.geometry.polygons import area_vectors
from specrec.geometry.vectors import lengths, unit
from specrec.scene import Array

_CONTACT = 0.015  # of the solid's radius: how uneven a scanned base may be
_STEADY = np.radians(4)  # the least tilt that topples it
_APART = np.cos(np.radians(12))
_TRIED, _MOST = 200, 12


def resting_sides(vertices: Array, faces: Array) -> Array:
    """The planes on which it stands steadily, with the widest footing first.

    Each of the (n, 4) rows is the table's upward normal and the origin's height above it.
    """
    areas = lengths(area_vectors(vertices, faces))
    centre = areas @ vertices[faces].mean(axis=1) / areas.sum()
    hull = ConvexHull(vertices, qhull_options="QJ")
    corners = vertices[hull.vertices] - centre
    largest = np.argsort(-lengths(area_vectors(vertices, hull.simplices)))[:_TRIED]
    contact, sides = _CONTACT * lengths(corners).max(), []
    for up in -hull.equations[largest, :3]:
        heights = corners @ up
        across = unit(np.cross(up, np.eye(3)[np.abs(up).argmin()]))
        feet = (
            corners[heights < heights.min() + contact] @ np.array([across, np.cross(up, across)]).T
        )
        footing = cv2.convexHull(feet.astype(np.float32))
        if cv2.pointPolygonTest(footing, (0, 0), True) > -_STEADY * heights.min():
            sides.append((cv2.contourArea(footing), *up, -heights.min() - centre @ up))
    kept: list[Array] = []
    for _, *side in sorted(sides, reverse=True):
        if all(np.dot(side[:3], other[:3]) < _APART for other in kept):
            kept.append(np.array(side))
    return np.array(kept[:_MOST]).reshape(-1, 4)
