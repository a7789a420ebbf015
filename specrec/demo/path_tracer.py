"""Photos and exact surface maps from Mitsuba 3, which shares no code with the recognisers."""

from typing import Any

import cv2
import numpy as np

from specrec.demo.glazes import Glaze
from specrec.demo.studio import Lighting, View
from specrec.demo.vessels import Vessel
from specrec.errors import InputError, require
from specrec.scene import Array

Plugin = dict[str, Any]

_BACKDROP_DEPTH = 2.0
_LAMP_DISTANCE = 100.0
# Mitsuba picks one emitter per sample. Broad ones are found well enough by the rays that bounce,
# and picking them too would make the lamp's direct light noisy.
_RARELY = 1e-4


class PathTracer:
    """Renders one object."""

    def __init__(self, vessel: Vessel, glaze: Glaze) -> None:
        self._mi = require("mitsuba", extra="render", purpose="Rendering a dataset")
        self._mi.set_variant("scalar_rgb")  # needs neither LLVM nor a GPU
        self._vertices, self._faces = vessel.triangles(170, 220, inside=True)
        self._texture_coordinates = _unroll(self._vertices)
        self._paint = {"type": "bitmap", "bitmap": self._bitmap(_texture(glaze))}
        self._glaze = glaze

    def photograph(
        self, view: View, lighting: Lighting, backdrop: Array, *, lit: bool, samples: int, seed: int
    ) -> Array:
        """Linear radiance (H, W, 3).

        A `lit` backdrop reflects the light and catches the object's shadow; any other glows.
        `samples` is the number of paths per pixel and pass.
        """
        depth = 10 if self._glaze.finish == "glass" else 3
        # A glowing backdrop is its own picture, so only the object's surroundings are traced.
        rows, columns = window = _whole(view) if lit else self._surroundings(view)
        scene = self._scene(
            self._camera(view, rows, columns),
            view,
            _bsdf(self._glaze, self._paint),
            integrator={"type": "path", "max_depth": depth, "rr_depth": depth, "block_size": 32},
            backdrop=self._backdrop(view, backdrop, lit=lit),
            **self._emitters(lighting),
        )
        # The median of three passes drops the fireflies that glossy interreflections leave.
        passes = 3 if self._glaze.roughness else 1
        images = [self._mi.render(scene, spp=samples, seed=3 * seed + k) for k in range(passes)]
        radiance = backdrop.copy()
        radiance[window] = np.median(np.array(images), axis=0)
        return radiance

    def survey(self, view: View) -> tuple[Array, Array, Array]:
        """Unit normals (H, W, 3), albedo (H, W, 3) and the share of each pixel covered (H, W)."""
        maps = {"type": "aov", "aovs": "n:sh_normal,a:albedo", "block_size": 32}
        matte = {"type": "diffuse", "reflectance": self._paint}
        scene = self._scene(self._camera(view, *_whole(view)), view, matte, integrator=maps)
        normals, albedo = np.split(np.array(self._mi.render(scene, spp=64))[..., -6:], 2, axis=-1)
        # Normals barely vary within a pixel, so their mean is as long as the share covered.
        covered = np.linalg.norm(normals, axis=-1, keepdims=True)
        divisor = np.maximum(covered, 1e-6)
        return normals / divisor, albedo / divisor, covered[..., 0]

    def _surroundings(self, view: View) -> tuple[slice, slice]:
        pixels, limits = view.project(self._vertices), (view.width, view.height)
        left, top = np.clip(pixels.min(axis=0) - 1, 0, limits).astype(int).tolist()
        right, bottom = np.clip(pixels.max(axis=0) + 3, 0, limits).astype(int).tolist()
        return slice(top, bottom), slice(left, right)

    def _scene(self, camera: Plugin, view: View, bsdf: Plugin, **parts: Plugin) -> Any:
        mi = self._mi
        properties = mi.Properties()
        properties["bsdf"] = mi.load_dict(bsdf)
        counts = len(self._vertices), len(self._faces)
        mesh = mi.Mesh(
            "object", *counts, props=properties, has_vertex_normals=True, has_vertex_texcoords=True
        )
        buffers = mi.traverse(mesh)
        buffers["vertex_positions"] = view.place(self._vertices).astype(np.float32).ravel()
        buffers["faces"] = self._faces.astype(np.uint32).ravel()
        buffers["vertex_texcoords"] = self._texture_coordinates.astype(np.float32).ravel()
        buffers.update()
        return mi.load_dict({"type": "scene", "object": mesh, "camera": camera, **parts})

    def _camera(self, view: View, rows: slice, columns: slice) -> Plugin:
        half_width = view.width * view.pixel_size / 2
        position = [0, 0, min(view.distance, _LAMP_DISTANCE / 2)]
        frame = self._mi.ScalarTransform4f().look_at(position, [0, 0, 0], [0, 1, 0])
        if np.isinf(view.distance):
            lens = {"type": "orthographic", "to_world": frame.scale([half_width, half_width, 1])}
        else:
            angle = 2 * np.degrees(np.arctan(half_width / view.distance))
            lens = {"type": "perspective", "to_world": frame, "fov": angle}
        film = {
            "type": "hdrfilm",
            "rfilter": {"type": "box"},
            "width": view.width,
            "height": view.height,
            "crop_offset_x": columns.start,
            "crop_offset_y": rows.start,
            "crop_width": columns.stop - columns.start,
            "crop_height": rows.stop - rows.start,
        }
        return {**lens, "film": film, "sampler": {"type": "multijitter"}}

    def _backdrop(self, view: View, image: Array, *, lit: bool) -> Plugin:
        reach = view.pixel_size / 2 * (1 + _BACKDROP_DEPTH / view.distance)
        behind = self._mi.ScalarTransform4f().translate([0, 0, -_BACKDROP_DEPTH])
        to_world = behind.scale([view.width * reach, view.height * reach, 1])
        texture = {"type": "bitmap", "bitmap": self._bitmap(image[::-1]), "wrap_mode": "clamp"}
        surface = (
            {"type": "diffuse", "reflectance": texture}
            if lit
            else {"type": "area", "radiance": texture, "sampling_weight": _RARELY}
        )
        return {"type": "rectangle", "to_world": to_world, "surface": surface}

    def _emitters(self, lighting: Lighting) -> dict[str, Plugin]:
        if lighting.panorama is not None:
            return {"room": self._room(lighting)}
        if lighting.radius:
            sine = np.sin(np.radians(lighting.radius))
            lamp = {
                "type": "sphere",
                "center": (lighting.direction * _LAMP_DISTANCE).tolist(),
                "radius": sine * _LAMP_DISTANCE,
                "emitter": {"type": "area", "radiance": _grey(lighting.strength / sine**2)},
            }
        else:
            lamp = {
                "type": "directional",
                "direction": (-lighting.direction).tolist(),
                "irradiance": _grey(np.pi * lighting.strength),
            }
        sky = {"type": "constant", "radiance": _grey(lighting.ambient), "sampling_weight": _RARELY}
        return {"lamp": lamp, "sky": sky}

    def _room(self, lighting: Lighting) -> Plugin:
        image = cv2.imread(str(lighting.panorama), cv2.IMREAD_UNCHANGED)
        if image is None or image.ndim != 3:
            raise InputError(f"{lighting.panorama} is not a Radiance HDR panorama. Remove it.")
        latitude = np.linspace(0, np.pi, len(image))
        mean = np.average(image.mean(axis=(1, 2)), weights=np.sin(latitude))
        return {
            "type": "envmap",
            "bitmap": self._bitmap(image[..., ::-1]),
            "scale": float(0.6 * lighting.strength / mean),
            "to_world": self._mi.ScalarTransform4f().rotate([0, 1, 0], lighting.panorama_turn),
        }

    def _bitmap(self, image: Array) -> Any:
        return self._mi.Bitmap(np.ascontiguousarray(image, np.float32))


def _whole(view: View) -> tuple[slice, slice]:
    return slice(0, view.height), slice(0, view.width)


def _unroll(vertices: Array) -> Array:
    """Texture coordinates with no seam: the wall becomes a ring, with the rim outermost."""
    x, y, z = vertices.T
    around, radius = np.arctan2(x, z), 0.3 + 0.19 * y
    return 0.5 + radius[:, None] * np.column_stack([np.sin(around), np.cos(around)])


def _texture(glaze: Glaze) -> Array:
    """The albedo at the coordinates that `_unroll` gives."""
    size = 2 if glaze.pattern == "plain" else 768
    v, u = (np.indices((size, size), np.float32) + 0.5) / size - 0.5
    return glaze.albedo(np.arctan2(u, v), (np.hypot(u, v) - 0.3) / 0.19)


def _grey(level: float) -> Plugin:
    return {"type": "rgb", "value": float(level)}


def _bsdf(glaze: Glaze, paint: Plugin) -> Plugin:
    lobe = {"distribution": "ggx", "alpha": glaze.roughness}
    match glaze.finish:
        case "glossy" | "matte":
            return {"type": "roughplastic", "diffuse_reflectance": paint, **lobe}
        case "metal":
            return {"type": "roughconductor", "specular_reflectance": paint, **lobe}
        case "glass":
            return {"type": "dielectric", "int_ior": 1.5}
        case "diffuse":
            return {"type": "diffuse", "reflectance": paint}
        case "mirror":
            return {"type": "conductor"}
