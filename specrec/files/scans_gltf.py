"""glTF and GLB, through trimesh.

trimesh passes over some legal forms without a word, so the header is first rewritten into forms
that it reads, and the rest are refused by name.
"""

import base64
import json
import struct
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import numpy as np

from specrec.errors import InputError, require
from specrec.files.scans import check_count, check_limit, side_file
from specrec.files.scans_parts import Coating, Layer, Part, transformed
from specrec.scene import Array

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
_DRACO = "KHR_draco_mesh_compression"

Json = dict[str, Any]


def side_files(path: Path) -> list[Path]:
    with path.open("rb") as file:
        header = _read_header(file)
    uris = (item.get("uri") for name in ("buffers", "images") for item in header.get(name, ()))
    return [side_file(path, unquote(uri)) for uri in uris if uri and not uri.startswith("data:")]


def read_gltf(path: Path) -> list[Part]:
    with path.open("rb") as file:
        return parse_gltf(file, path)


def parse_gltf(file: IO[bytes], path: Path) -> list[Part]:
    """`path` is where side files are sought."""
    from trimesh.exchange.gltf import load_gltf

    header = _read_header(file)
    primitives = _restate(header)
    _check(header, primitives)
    buffers = {}
    for index, buffer in enumerate(header.get("buffers", ())):
        data = _fetch(buffer["uri"], path) if "uri" in buffer else file.read()[8:]
        if isinstance(data, Path):
            if not data.is_file():
                raise InputError(f"its geometry is in {data.name}, which is missing. Restore it")
            check_limit(data.stat().st_size, "bytes")
            data = data.read_bytes()
        check_count(len(data), buffer["byteLength"], "bytes")
        buffer["uri"] = str(index)
        buffers[str(index)] = data
    scene = load_gltf(BytesIO(json.dumps(header).encode()), buffers, skip_materials=True)
    materials = [_material(each, header, buffers, path) for each in header.get("materials", ())]
    parts = {
        name: _part(decoded, primitive, header, materials)
        for (name, decoded), primitive in zip(scene["geometry"].items(), primitives, strict=True)
    }
    return list(placed_parts(scene, parts))


def placed_parts(scene: Json, parts: dict[str, Part]) -> Iterator[Part]:
    """Each copy of a part in one of trimesh's scene graphs, which list parents first."""
    frames = {scene["base_frame"]: np.eye(4)}
    points = triangles = 0
    for edge in scene["graph"]:
        matrix = frames[edge["frame_to"]] = frames[edge["frame_from"]] @ edge["matrix"]
        if part := parts.get(edge.get("geometry")):
            points, triangles = points + len(part.vertices), triangles + len(part.corners) // 3
            check_limit(points, "points")
            check_limit(triangles, "triangles")
            yield replace(part, vertices=transformed(part.vertices, matrix))


def _read_header(file: IO[bytes]) -> Json:
    """Leaves a GLB file at its binary chunk."""
    start = file.read(20)
    if not start.startswith(b"glTF"):
        return json.loads(start + file.read())
    size, json_size = struct.unpack_from("<II", start, 8)
    check_count(file.seek(0, 2), size, "bytes")
    file.seek(len(start))
    return json.loads(file.read(json_size))


def _restate(header: Json) -> list[Json]:
    """Rewrite the header in place, and list the primitives that are not lines."""
    nodes = header.get("nodes", [])
    for node in nodes:
        node.pop("camera", None)  # or the node and its children would be skipped
    children = {child for node in nodes for child in node.get("children", ())}
    header.setdefault("scenes", [{"nodes": sorted(set(range(len(nodes))) - children)}])
    primitives = []
    for mesh in header.get("meshes", ()):
        mesh["primitives"] = [
            each
            for each in mesh["primitives"]
            if each.setdefault("mode", _TRIANGLES) in (_POINTS, _TRIANGLES, _STRIP, _FAN)
            and "POSITION" in each["attributes"]
        ]
        primitives += mesh["primitives"]
    for primitive in primitives:
        # Attributes that start with an underscore are handed back as they are stored.
        attributes = primitive["attributes"]
        uv = f"TEXCOORD_{_texture_use(header, primitive).get('texCoord', 0)}"
        if uv in attributes:
            attributes["_UV"] = attributes[uv]
        if primitive["mode"] == _FAN:
            primitive.update(mode=_STRIP, fan=True)
            if "indices" in primitive:
                attributes["_FAN"] = primitive["indices"]
    return primitives


def _check(header: Json, primitives: list[Json]) -> None:
    if any("meshopt" in name for name in header.get("extensionsRequired", ())):
        raise InputError("it uses meshopt compression, which is not read. Export it without")
    if "EXT_mesh_gpu_instancing" in header.get("extensionsUsed", ()):
        raise InputError("it uses GPU instancing, which is not read. Export it without")
    points = triangles = 0
    for primitive in primitives:
        place = primitive["attributes"]["POSITION"]
        positions, indices = (
            header["accessors"][at] for at in (place, primitive.get("indices", place))
        )
        if "sparse" in positions or "sparse" in indices:
            raise InputError("it uses sparse accessors, which are not read. Export it without")
        if _DRACO in primitive.get("extensions", ()):
            require("DracoPy", extra="meshes", purpose="Reading Draco compression")
        points += positions["count"]
        triangles += indices["count"] // 3 if primitive["mode"] != _POINTS else 0
    check_limit(points, "points")
    check_limit(triangles, "triangles")


def _part(decoded: Json, primitive: Json, header: Json, materials: list[Coating]) -> Part:
    def real(values: Array, attribute: str) -> Array:
        accessor = header["accessors"][primitive["attributes"][attribute]]
        if accessor.get("normalized") and values.dtype.kind in "iu":
            return np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values

    vertices, stored = real(decoded["vertices"], "POSITION"), decoded.get("vertex_attributes", {})
    if _DRACO in primitive.get("extensions", ()) and not vertices.any():
        raise ValueError("its Draco data cannot be decoded")
    faces = decoded.get("faces", np.zeros(0, np.int32))
    if primitive.get("fan"):
        fan = stored.get("_FAN", np.arange(len(vertices))).reshape(-1)
        faces = np.stack(np.broadcast_arrays(fan[0], fan[1:-1], fan[2:]), axis=1)
    colours = uv = None
    if "vertex_colors" in decoded:
        colours = Layer(real(decoded["vertex_colors"], "COLOR_0")[:, :3])
    if "_UV" in stored:
        uv = Layer(_upright_uv(real(stored["_UV"], "_UV"), _texture_use(header, primitive)))
    material = materials[primitive["material"]] if "material" in primitive else Coating()
    return Part(vertices, faces.reshape(-1), 3, colours, linear=True, uv=uv, materials=[material])


def _base_colour(material: Json) -> tuple[Json, list[float] | None]:
    """How a material uses its colour texture, if it has one, and its factor."""
    if old := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
        return old.get("diffuseTexture", {}), old.get("diffuseFactor")
    model = material.get("pbrMetallicRoughness", {})
    return model.get("baseColorTexture", {}), model.get("baseColorFactor")


def _texture_use(header: Json, primitive: Json) -> Json:
    if "material" not in primitive:
        return {}
    use = _base_colour(header["materials"][primitive["material"]])[0]
    return use | use.get("extensions", {}).get("KHR_texture_transform", {})


def _upright_uv(uv: Array, use: Json) -> Array:
    cos, sin = np.cos(use.get("rotation", 0)), np.sin(use.get("rotation", 0))
    uv = (uv * use.get("scale", 1)) @ [[cos, -sin], [sin, cos]] + use.get("offset", 0)
    return uv * [1, -1] + [0, 1]


def _material(material: Json, header: Json, buffers: dict[str, bytes], path: Path) -> Coating:
    use, factor = _base_colour(material)
    tint = factor and factor[:3]
    if not use:
        return Coating(tint=tint)
    texture = header["textures"][use["index"]]
    sources = (each.get("source") for each in (texture, *texture.get("extensions", {}).values()))
    if (source := next((each for each in sources if each is not None), None)) is None:
        return Coating(tint=tint)
    image = header["images"][source]
    if "uri" in image:
        return Coating(_fetch(image["uri"], path), tint)
    view = header["bufferViews"][image["bufferView"]]
    start = view.get("byteOffset", 0)
    return Coating(buffers[str(view["buffer"])][start : start + view["byteLength"]], tint)


def _fetch(uri: str, path: Path) -> Path | bytes:
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    return side_file(path, unquote(uri))
