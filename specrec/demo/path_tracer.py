"""Photos and exact surface maps from Mitsuba 3, which shares no code with the recognisers."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from specrec.demo.glazes import Glaze
from specrec.demo.studio import Lighting, Viewpoint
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
        self._mi = load_mitsuba()
        self._vertices, self._faces = vessel.triangles(170, 220, inside=True)
        self._texture_coordinates = unroll(self._vertices)
        self._paint = paint(glaze)
        self._glaze = glaze

    def photograph(
        self,
        view: Viewpoint,
        lighting: Lighting,
        backdrop: Array,
        *,
        lit: bool,
        samples: int,
        seed: int,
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
            bsdf(self._glaze, self._paint),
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

    def survey(self, view: Viewpoint) -> tuple[Array, Array, Array]:
        """Unit normals (H, W, 3), albedo (H, W, 3) and the share of each pixel covered (H, W)."""
        maps = {"type": "aov", "aovs": "n:sh_normal,a:albedo", "block_size": 32}
        matte = {"type": "diffuse", "reflectance": self._paint}
        scene = self._scene(self._camera(view, *_whole(view)), view, matte, integrator=maps)
        normals, albedo = np.split(np.array(self._mi.render(scene, spp=64))[..., -6:], 2, axis=-1)
        # Normals barely vary within a pixel, so their mean is as long as the share covered.
        covered = np.linalg.norm(normals, axis=-1, keepdims=True)
        divisor = np.maximum(covered, 1e-6)
        return normals / divisor, albedo / divisor, covered[..., 0]

    def _surroundings(self, view: Viewpoint) -> tuple[slice, slice]:
        return surroundings(view.project(self._vertices), view.width, view.height)

    def _scene(self, camera: Plugin, view: Viewpoint, material: Plugin, **parts: Plugin) -> Any:
        body = mesh(material, view.place(self._vertices), self._faces, self._texture_coordinates)
        return self._mi.load_dict({"type": "scene", "object": body, "camera": camera, **parts})

    def _camera(self, view: Viewpoint, rows: slice, columns: slice) -> Plugin:
        half_width = view.width * view.pixel_size / 2
        position = [0, 0, min(view.distance, _LAMP_DISTANCE / 2)]
        frame = self._mi.ScalarTransform4f().look_at(position, [0, 0, 0], [0, 1, 0])
        if np.isinf(view.distance):
            lens = {"type": "orthographic", "to_world": frame.scale([half_width, half_width, 1])}
        else:
            angle = 2 * np.degrees(np.arctan(half_width / view.distance))
            lens = {"type": "perspective", "to_world": frame, "fov": angle}
        sensor = film(view.width, view.height, rows, columns)
        return {**lens, "film": sensor, "sampler": {"type": "multijitter"}}

    def _backdrop(self, view: Viewpoint, image: Array, *, lit: bool) -> Plugin:
        reach = view.pixel_size / 2 * (1 + _BACKDROP_DEPTH / view.distance)
        behind = self._mi.ScalarTransform4f().translate([0, 0, -_BACKDROP_DEPTH])
        to_world = behind.scale([view.width * reach, view.height * reach, 1])
        texture = {"type": "bitmap", "bitmap": bitmap(image[::-1]), "wrap_mode": "clamp"}
        surface = (
            {"type": "diffuse", "reflectance": texture}
            if lit
            else {"type": "area", "radiance": texture, "sampling_weight": _RARELY}
        )
        return {"type": "rectangle", "to_world": to_world, "surface": surface}

    def _emitters(self, lighting: Lighting) -> dict[str, Plugin]:
        if lighting.panorama is not None:
            panorama = read_panorama(lighting.panorama)
            return {"room": environment(panorama, 0.6 * lighting.strength, lighting.panorama_turn)}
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


def load_mitsuba() -> Any:
    mi = require("mitsuba", extra="render", purpose="Rendering a dataset")
    mi.set_variant("scalar_rgb")  # needs neither LLVM nor a GPU
    return mi


def mesh(
    material: Plugin,
    vertices: Array,
    faces: Array,
    coordinates: Array,
    normals: Array | None = None,
) -> Any:
    """Mitsuba's shape, with texture `coordinates`. Without `normals` it is smooth all over."""
    mi = load_mitsuba()
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict(material)
    counts = len(vertices), len(faces)
    shape = mi.Mesh(
        "object", *counts, props=properties, has_vertex_normals=True, has_vertex_texcoords=True
    )
    buffers = mi.traverse(shape)
    buffers["vertex_positions"] = vertices.astype(np.float32).ravel()
    buffers["faces"] = faces.astype(np.uint32).ravel()
    buffers["vertex_texcoords"] = coordinates.astype(np.float32).ravel()
    buffers.update()
    if normals is not None:  # afterwards, because new positions make Mitsuba work out its own
        buffers["vertex_normals"] = normals.astype(np.float32).ravel()
        buffers.update()
    return shape


def film(width: int, height: int, rows: slice, columns: slice) -> Plugin:
    return {
        "type": "hdrfilm",
        "rfilter": {"type": "box"},
        "width": width,
        "height": height,
        "crop_offset_x": columns.start,
        "crop_offset_y": rows.start,
        "crop_width": columns.stop - columns.start,
        "crop_height": rows.stop - rows.start,
    }


def surroundings(pixels: Array, width: int, height: int) -> tuple[slice, slice]:
    """The rows and columns of a frame that hold the points `pixels`, with a margin."""
    left, top = np.clip(pixels.min(axis=0) - 1, 0, (width, height)).astype(int).tolist()
    right, bottom = np.clip(pixels.max(axis=0) + 3, 0, (width, height)).astype(int).tolist()
    return slice(top, bottom), slice(left, right)


def find_panoramas(folder: Path | None) -> list[Path]:
    if folder is None:
        return []
    if not (files := sorted(folder.glob("*.hdr"))):
        raise InputError(f"{folder} holds no .hdr files. Name a folder of panoramas.")
    return files


def read_panorama(path: Path) -> Array:
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if image is None or image.ndim != 3:
        raise InputError(f"{path} is not a Radiance HDR panorama. Remove it.")
    return image[..., ::-1]


def mean_radiance(panorama: Array) -> float:
    latitude = np.linspace(0, np.pi, len(panorama))
    return np.average(panorama.mean(axis=(1, 2)), weights=np.sin(latitude))


def environment(panorama: Array, brightness: float, turn: float) -> Plugin:
    """Light from all round, whose mean radiance is `brightness`."""
    return {
        "type": "envmap",
        "bitmap": bitmap(panorama),
        "scale": float(brightness / mean_radiance(panorama)),
        "to_world": load_mitsuba().ScalarTransform4f().rotate([0, 1, 0], turn),
    }


def bitmap(image: Array) -> Any:
    return load_mitsuba().Bitmap(np.ascontiguousarray(image, np.float32))


def _whole(view: Viewpoint) -> tuple[slice, slice]:
    return slice(0, view.height), slice(0, view.width)


def unroll(vertices: Array) -> Array:
    """Texture coordinates with no seam: the wall becomes a ring, with the rim outermost."""
    x, y, z = vertices.T
    around, radius = np.arctan2(x, z), 0.3 + 0.19 * y
    return 0.5 + radius[:, None] * np.column_stack([np.sin(around), np.cos(around)])


def paint(glaze: Glaze) -> Plugin:
    """The albedo at the coordinates that `unroll` gives."""
    size = 2 if glaze.pattern == "plain" else 768
    v, u = (np.indices((size, size), np.float32) + 0.5) / size - 0.5
    albedo = glaze.albedo(np.arctan2(u, v), (np.hypot(u, v) - 0.3) / 0.19)
    return {"type": "bitmap", "bitmap": bitmap(albedo)}


def _grey(level: float) -> Plugin:
    return {"type": "rgb", "value": float(level)}


def bsdf(glaze: Glaze, albedo: Plugin) -> Plugin:
    lobe = {"distribution": "ggx", "alpha": glaze.roughness}
    match glaze.finish:
        case "glossy" | "matte":
            return {"type": "roughplastic", "diffuse_reflectance": albedo, **lobe}
        case "metal":
            return {"type": "roughconductor", "specular_reflectance": albedo, **lobe}
        case "glass":
            return {"type": "dielectric", "int_ior": 1.5}
        case "diffuse":
            return {"type": "diffuse", "reflectance": albedo}
        case "mirror":
            return {"type": "conductor"}
