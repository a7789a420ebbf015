"""The legal forms of glTF, each of which must give the unit square."""

import base64
import json

import numpy as np
import pytest
import trimesh

from specrec.errors import InputError
from specrec.files.scans import side_files
from specrec.files.scans_spatial import read_spatial
from tests.scans.test_paint import FACES, SQUARE, assert_painted_by_position, texture

TYPES = {"int16": 5122, "uint16": 5123, "float32": 5126}


class Document(dict):
    def __init__(self):
        super().__init__(asset={"version": "2.0"}, buffers=[], bufferViews=[], accessors=[])
        self.update(nodes=[{"mesh": 0}], scenes=[{"nodes": [0]}], meshes=[{"primitives": []}])

    def view(self, data):
        uri = f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"
        self["bufferViews"].append({"buffer": len(self["buffers"]), "byteLength": len(data)})
        self["buffers"].append({"uri": uri, "byteLength": len(data)})
        return len(self["buffers"]) - 1

    def accessor(self, values, dtype="float32", **more):
        values = np.array(values, dtype)
        self["accessors"].append(
            {"bufferView": self.view(values.tobytes()), "componentType": TYPES[dtype]}
            | {
                "count": len(values),
                "type": f"VEC{values.shape[1]}" if values.ndim > 1 else "SCALAR",
            }
            | more
        )
        return len(self["accessors"]) - 1

    def add(self, positions=None, indices=(0, 1, 2, 0, 2, 3), **more):
        place = self.accessor(SQUARE) if positions is None else positions
        primitive = {"attributes": {"POSITION": place}} | more
        if indices:
            primitive["indices"] = self.accessor(indices, "uint16")
        self["meshes"][0]["primitives"].append(primitive)
        return primitive

    def read(self, folder):
        (folder / "scan.gltf").write_text(json.dumps(self))
        return read_spatial(folder / "scan.gltf")


def on_a_camera(document):
    document.add()
    document["cameras"] = [
        {"type": "perspective", "perspective": {"yfov": 1, "znear": 1, "aspectRatio": 1}}
    ]
    document["nodes"][0]["camera"] = 0


def beside_lines_and_points(document):
    for mode in range(4):
        document.add(document.accessor(SQUARE * 9), None, mode=mode)
    document.add()


def draco(document):
    encoded = pytest.importorskip("DracoPy").encode(SQUARE, np.array(FACES))
    extension = {"bufferView": document.view(encoded), "attributes": {"POSITION": 0}}
    document.add(extensions={"KHR_draco_mesh_compression": extension})
    for accessor in document["accessors"]:
        del accessor["bufferView"]


FORMS = {
    "strip": lambda d: d.add(indices=[1, 2, 0, 3], mode=5),
    "fan": lambda d: d.add(indices=[1, 2, 3, 0], mode=6),
    "fan without indices": lambda d: d.add(indices=None, mode=6),
    "quantised": lambda d: d.add(d.accessor(SQUARE * 32767, "int16", normalized=True)),
    "no scene": lambda d: (d.add(), d.pop("scenes")),
    "on a camera": on_a_camera,
    "beside lines and points": beside_lines_and_points,
    "draco": draco,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_square(tmp_path, form):
    FORMS[form](document := Document())
    scan = document.read(tmp_path)
    mesh = trimesh.Trimesh(scan.vertices, scan.faces)
    np.testing.assert_allclose(scan.vertices.max(axis=0), [1, 1, 0], atol=1e-3)
    np.testing.assert_allclose([mesh.area, *mesh.centroid], [1, 0.5, 0.5, 0], atol=1e-3)


def test_unread_forms_are_named(tmp_path):
    (document := Document()).add()
    document["extensionsRequired"] = ["EXT_meshopt_compression"]
    with pytest.raises(InputError, match="meshopt"):
        document.read(tmp_path)
    (document := Document()).add(document.accessor(SQUARE, sparse={"count": 1}))
    with pytest.raises(InputError, match="sparse"):
        document.read(tmp_path)


def test_a_side_buffer_must_be_whole(tmp_path):
    (document := Document()).add()
    document["buffers"][0]["uri"] = "my%20mesh.bin"
    with pytest.raises(InputError, match=r"my mesh\.bin, which is missing"):
        document.read(tmp_path)
    (tmp_path / "my mesh.bin").write_bytes(bytes(20))
    with pytest.raises(InputError, match="truncated"):
        document.read(tmp_path)
    assert side_files(tmp_path / "scan.gltf") == [tmp_path / "my mesh.bin"]


def test_a_texture_follows_its_own_coordinates_and_transform(tmp_path):
    texture(tmp_path / "skin.png")
    document = Document()
    stored = np.abs(SQUARE[:, :2] - [0, 1]) * 20_000 + 10_000
    attributes = document.add(material=0)["attributes"]
    attributes["TEXCOORD_1"] = document.accessor(stored, "uint16", normalized=True)
    transform = {"scale": [65535 / 20_000] * 2, "offset": [-0.5, -0.5]}
    use = {"index": 0, "texCoord": 1, "extensions": {"KHR_texture_transform": transform}}
    document["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": use}}]
    document.update(textures=[{"source": 0}], images=[{"uri": "skin.png"}])
    assert_painted_by_position(document.read(tmp_path))


def test_vertex_colours_are_linear_already(tmp_path):
    document = Document()
    document.add()["attributes"]["COLOR_0"] = document.accessor(SQUARE)
    points, albedo = document.read(tmp_path).paint
    np.testing.assert_allclose(albedo, points, atol=1e-6)
