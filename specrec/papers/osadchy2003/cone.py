"""Where a disk's centre may lie, given a rough light direction: section 2 of the 2003 paper."""

from functools import cache

import numpy as np

from specrec.geometry.vectors import unit
from specrec.scene import Array


def allowed_centres(lights: Array, views: Array, *, tolerance: float, count: int) -> Array:
    """Disk centres that imply a light within `tolerance` degrees of a rough one, (q, count, 3).

    `lights` and `views` are (q, 3). The implied lights cover the cone evenly, its axis first.
    """
    lights = unit(lights)
    # The reflection that swaps z with ±light, whichever is farther, carries the cone into place.
    side = np.where(lights[:, 2:] < 0, 1, -1).astype(lights.dtype)
    mirror = unit(side * lights - np.array([0, 0, 1], lights.dtype))
    cone = _cone(tolerance, count)
    implied = cone - 2 * (mirror @ cone.T)[..., None] * mirror[:, None]
    return unit(side[:, None] * implied + views[:, None])


@cache
def _cone(tolerance: float, count: int) -> Array:
    """A Fibonacci spiral from z out to `tolerance` degrees, (count, 3)."""
    z = np.linspace(1, np.cos(np.radians(tolerance)), count)
    azimuth = np.arange(count) * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - z**2)
    return np.stack([radius * np.cos(azimuth), radius * np.sin(azimuth), z], -1, dtype=np.float32)


def implied_lights(centres: Array, views: Array) -> Array:
    """The light that each normal mirrors into the camera, (q, 3)."""
    return 2 * np.vecdot(centres, views)[..., None] * centres - views
