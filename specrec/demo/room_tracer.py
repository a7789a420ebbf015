"""Hand-held photos of one object on a table, from Mitsuba 3."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt, rank_filter

from specrec.demo import path_tracer, solids
from specrec.demo.path_tracer import Plugin
from specrec.demo.room import Camera, Room
from specrec.demo.wares import Ware
from specrec.evaluation.pose_errors import place
from specrec.scene import Array

Crop = tuple[slice, slice]

_TABLE_SAMPLES = 4
_TABLE_BLUR = 2.5  # pixels
_GLAZE_BLUR = 1.3
_CLARITY = 0.97  # passed by each surface of glass; with no loss it would vanish on a plain table
# The depth of the paths, and their number as a multiple of `samples`.
_PATHS = {"glossy": (3, 4 / 9), "metal": (4, 1), "glass": (12, 16 / 9)}


class RoomTracer:
    """Renders one object, which `placement` (4 x 4) puts into the room."""

    def __init__(self, ware: Ware, placement: Array) -> None:
        self._mi = path_tracer.load_mitsuba()
        self._finish = ware.glaze.finish
        vertices, faces, normals = solids.shaded_triangles(ware.solid)
        self._vertices = place(placement, vertices)
        normals = normals @ placement[:3, :3].T
        self._surface = self._vertices, faces, path_tracer.unroll(vertices), normals
        self._material = path_tracer.bsdf(ware.glaze, path_tracer.paint(ware.glaze))
        if self._finish == "glass":
            self._material["specular_transmittance"] = _CLARITY
        self._white = self._scene({"type": "diffuse", "reflectance": 1.0})

    def depth(self, camera: Camera) -> Array:
        """Distance along each pixel's ray (H, W), and zero where it misses the object."""
        return self._trace(self._white, _maps("d:depth"), 1, _whole(camera), camera)[..., -1]

    def coverage(self, camera: Camera) -> Array:
        """The share of each pixel that the object covers, (H, W)."""
        window = self._surroundings(camera)
        covered = np.zeros((camera.height, camera.width), np.float32)
        covered[window] = self._trace(self._white, _maps("a:albedo"), 9, window, camera)[..., -1]
        return covered

    def photograph(
        self, camera: Camera, room: Room, covered: Array, *, samples: int, seed: int
    ) -> Array:
        """Linear radiance (H, W, 3), with about `samples` paths for each pixel near the object."""
        trace = partial(self._trace, camera=camera, seed=seed)
        whole, window, furniture = _whole(camera), self._surroundings(camera), self._room(room)
        glazed = self._finish == "glossy"
        # A glaze's highlights are traced apart, so that the light beneath them can be smoothed.
        scene = self._scene(
            self._material | ({"specular_reflectance": 0.0} if glazed else {}), **furniture
        )
        depth, effort = _PATHS[self._finish]
        radiance = trace(scene, _paths(depth), _TABLE_SAMPLES, whole)
        near = trace(scene, _paths(depth), round(effort * samples), window)
        radiance[window] = near if glazed else _without_fireflies(near)
        if self._finish == "glass":
            return radiance
        albedo = trace(scene, _maps("a:albedo"), _TABLE_SAMPLES, whole)[..., -3:]
        # Pixels on the table's far edge also hold some of the room behind it.
        table = (cv2.erode(albedo.max(axis=-1), np.ones((3, 3))) > 0) & (covered == 0)
        radiance = _smooth_light(radiance, albedo, table, _TABLE_BLUR)
        if glazed:
            inner = covered > 0.99
            albedo[window] = trace(scene, _maps("a:albedo"), 16, window)[..., -3:]
            radiance = _smooth_light(radiance, albedo, inner, _GLAZE_BLUR)
            black = self._scene(self._material | {"diffuse_reflectance": 0.0}, **furniture)
            highlights = trace(black, _paths(3), round(effort * samples), window)
            # On the outline that picture also holds the table, so the pixels within stand in.
            within, share = inner[window], covered[window][..., None]
            nearest = distance_transform_edt(~within, return_distances=False, return_indices=True)
            radiance[window] += share * highlights[tuple(nearest)]
        return radiance

    def _scene(self, material: Plugin, **furniture: Plugin) -> Any:
        body = path_tracer.mesh(material, *self._surface)
        return self._mi.load_dict({"type": "scene", "object": body, **furniture})

    def _surroundings(self, camera: Camera) -> Crop:
        return path_tracer.surroundings(camera.project(self._vertices), camera.width, camera.height)

    def _trace(
        self,
        scene: Any,
        integrator: Plugin,
        samples: int,
        window: Crop,
        camera: Camera,
        seed: int = 0,
    ) -> Array:
        mi = self._mi
        # Mitsuba's camera has x to the left and y up.
        to_world = np.linalg.inv(camera.pose) @ np.diag([-1, -1, 1, 1])
        sensor = {
            "type": "perspective",
            "to_world": mi.ScalarTransform4f(to_world.tolist()),
            "fov": 2 * np.degrees(np.arctan(camera.width / 2 / camera.focal)),
            "film": path_tracer.film(camera.width, camera.height, *window),
            "sampler": {"type": "multijitter"},
        }
        plugins = {"sensor": mi.load_dict(sensor), "integrator": mi.load_dict(integrator)}
        return np.array(mi.render(scene, spp=samples, seed=seed, **plugins))

    def _room(self, room: Room) -> dict[str, Plugin]:
        transform = self._mi.ScalarTransform4f
        flat = transform().rotate([0, 1, 0], room.table_turn).rotate([1, 0, 0], -90)
        repeats = 2 * room.table_reach / room.tile_size
        # Light that reaches the table through glass takes thousands of paths to find. Beneath glass
        # the table therefore glows as if it were lit, and shows no shadow.
        glows = self._finish == "glass"
        cloth = {
            "type": "bitmap",
            "bitmap": path_tracer.bitmap(room.tile * (_light_from_above(room) if glows else 1)),
            "wrap_mode": "mirror",
            "raw": True,  # so that a glow may exceed one
            "to_uv": transform().scale([repeats, repeats, 1]),
        }
        surface = (
            {"type": "area", "radiance": cloth}
            if glows
            else {"type": "diffuse", "reflectance": cloth}
        )
        table = {"type": "rectangle", "to_world": flat.scale(room.table_reach), "surface": surface}
        return {"table": table, "room": path_tracer.environment(room.panorama, 1, room.turn)}


def _light_from_above(room: Room) -> Array:
    """The R, G, B radiance of a white table, in a room whose mean radiance is one."""
    latitude = np.linspace(0, np.pi, len(room.panorama))
    weights = np.sin(2 * latitude).clip(0)
    upper = np.average(room.panorama.mean(axis=1), axis=0, weights=weights)
    return upper / path_tracer.mean_radiance(room.panorama)


def _whole(camera: Camera) -> Crop:
    return slice(0, camera.height), slice(0, camera.width)


def _paths(depth: int) -> Plugin:
    return {"type": "path", "max_depth": depth, "rr_depth": depth + 1, "block_size": 32}


def _maps(names: str) -> Plugin:
    return {"type": "aov", "aovs": names, "block_size": 32}


def _smooth_light(radiance: Array, albedo: Array, region: Array, blur: float) -> Array:
    """Blur the light that falls on a matte region, but not its pattern, so that few paths do."""
    inside = region[..., None]
    light, pattern = (cv2.GaussianBlur(each * inside, (0, 0), blur) for each in (radiance, albedo))
    return np.where(inside, albedo * light / np.maximum(pattern, 1e-6), radiance)


def _without_fireflies(radiance: Array) -> Array:
    """Dim the lone pixels in which one unlikely path found a lamp."""
    return np.minimum(radiance, 1.2 * rank_filter(radiance, -3, size=(3, 3, 1)))
