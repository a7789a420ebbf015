"""COLLADA, through pycollada."""

import html
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from specrec.errors import require
from specrec.files.scans import side_file
from specrec.files.scans_parts import Coating, Layer, Part


def side_files(path: Path) -> list[Path]:
    """Found by a search of the text, as parsing it takes too long for planning."""
    images = re.findall(rb"(?s)<image\b.*?<init_from>(?:\s*<ref>)?([^<]+)", path.read_bytes())
    return [_image_file(path, html.unescape(name.decode(errors="replace"))) for name in images]


def read_dae(path: Path) -> list[Part]:
    collada = require("collada", extra="meshes", purpose="Reading COLLADA")
    with path.open("rb") as file:
        document = collada.Collada(file)
    scene = document.scene or document.scenes[0]
    return [
        _part(primitive, path)
        for geometry in scene.objects("geometry")
        for primitive in geometry.primitives()
        if len(primitive) and not isinstance(primitive, collada.lineset.BoundLineSet)
    ]


def _part(primitive: Any, path: Path) -> Part:
    colours = uv = None
    for offset, *_, source in primitive.original.sources.get("COLOR", ())[:1]:
        colours = Layer(source.data[:, :3], "corner", primitive.index[..., offset].reshape(-1))
    if len(primitive.texcoordset):
        uv = Layer(primitive.texcoordset[0], "corner", primitive.texcoord_indexset[0].reshape(-1))
    diffuse = primitive.material and primitive.material.effect.diffuse
    if hasattr(diffuse, "sampler"):
        material = Coating(_image_file(path, diffuse.sampler.surface.image.path))
    else:
        material = Coating(tint=diffuse[:3] if diffuse and colours is None else None)
    return Part(
        primitive.vertex.astype(np.float64),
        primitive.vertex_index.reshape(-1),
        getattr(primitive.original, "vcounts", 3),
        colours,
        uv=uv,
        materials=[material],
    )


def _image_file(path: Path, uri: str) -> Path:
    return side_file(path, unquote(uri.strip().removeprefix("file://")))
