"""Formats whose readers are in extras."""

import sys
from itertools import product

import numpy as np
import pytest
import trimesh

from specrec.errors import InputError, MissingLibraryError
from specrec.files.scans import side_files
from specrec.files.scans_spatial import read_spatial
from tests.scans.test_paint import CLOUD, FACES, SQUARE, assert_painted_by_position, shown, texture


def write_las(path):
    cloud = pytest.importorskip("laspy").create(point_format=2)
    cloud.header.scales = [1e-5] * 3
    cloud.x, cloud.y, cloud.z = CLOUD.T
    cloud.red, cloud.green, cloud.blue = shown(CLOUD).T.astype(np.uint16) * 257
    cloud.write(path)


def write_e57(path):
    """Two scans, of which one was taken from elsewhere."""
    with pytest.importorskip("pye57").E57(str(path), mode="w") as file:
        for points, offset in zip(
            np.split(CLOUD, 2), np.array([[0.0, 0, 0], [5, 0, 0]]), strict=True
        ):
            names = [
                "cartesianX",
                "cartesianY",
                "cartesianZ",
                "colorRed",
                "colorGreen",
                "colorBlue",
            ]
            columns = map(np.ascontiguousarray, [*(points - offset).T, *shown(points).T])
            data = dict(zip(names, columns, strict=True))
            file.write_scan_raw(data, rotation=np.array([1.0, 0, 0, 0]), translation=offset)


def write_pcd(path):
    pytest.importorskip("pypcd4")
    rows = np.zeros(len(CLOUD), "3<f8, <u4")
    rows["f0"], rows["f1"] = CLOUD, shown(CLOUD) @ [1 << 16, 1 << 8, 1]
    path.write_bytes(
        b"# .PCD v0.7\nVERSION 0.7\nFIELDS x y z rgb\nSIZE 8 8 8 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
        b"WIDTH 500\nHEIGHT 1\nPOINTS 500\nDATA binary\n" + rows.tobytes()
    )


def write_draco(path):
    draco = pytest.importorskip("DracoPy")
    path.write_bytes(draco.encode(SQUARE, np.array(FACES), colors=shown(SQUARE)))


def write_dae(path):
    pytest.importorskip("collada")
    texture(path.with_name("skin.png"))

    def source(name, values, axes):
        return (
            f'<source id="{name}"><float_array id="{name}s" count="{values.size}">'
            f"{' '.join(map(str, values.flat))}</float_array><technique_common>"
            f'<accessor source="#{name}s" count="4" stride="{len(axes)}">'
            + "".join(f'<param name="{axis}" type="float"/>' for axis in axes)
            + "</accessor></technique_common></source>"
        )

    path.write_text(f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_images><image id="i"><init_from>skin.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="s"><surface type="2D"><init_from>i</init_from></surface></newparam>
<newparam sid="t"><sampler2D><source>s</source></sampler2D></newparam><technique sid="c">
<lambert><diffuse><texture texture="t" texcoord="uv"/></diffuse></lambert>
</technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
{source("place", SQUARE - [5, 0, 0], "XYZ")}{source("uv", SQUARE[::-1, :2], "ST")}
<vertices id="v"><input semantic="POSITION" source="#place"/></vertices>
<lines count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 2</p></lines>
<polylist count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#uv" offset="1" set="0"/><vcount>4</vcount>
<p>0 3 1 2 2 1 3 0</p></polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node><translate>5 0 0</translate>
<instance_geometry url="#g"><bind_material><technique_common>
<instance_material symbol="m" target="#m"/></technique_common></bind_material></instance_geometry>
</node></visual_scene></library_visual_scenes><scene><instance_visual_scene url="#w"/></scene>
</COLLADA>""")


def write_usda(path):
    pytest.importorskip("pxr")
    texture(path.with_name("skin.png"))
    path.write_text("""#usda 1.0
def Xform "Scan" {
    double3 xformOp:translate = (0, 0, -5)
    uniform token[] xformOpOrder = ["xformOp:translate"]
    def Mesh "Square" (prepend apiSchemas = ["MaterialBindingAPI"]) {
        point3f[] points = [(0, 0, 5), (1, 0, 5), (1, 1, 5), (0, 1, 5)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [1, 2, 3, 0]
        texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "faceVarying")
        int[] primvars:st:indices = [1, 2, 3, 0]
        rel material:binding = </Scan/Skin>
    }
    def Cube "Hidden" {
        token visibility = "invisible"
    }
    def Material "Skin" {
        token outputs:surface.connect = </Scan/Skin/Surface.outputs:surface>
        def Shader "Surface" {
            uniform token info:id = "UsdPreviewSurface"
            color3f inputs:diffuseColor.connect = </Scan/Skin/Texture.outputs:rgb>
            token outputs:surface
        }
        def Shader "Texture" {
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = @./skin.png@
            float3 outputs:rgb
        }
    }
}
""")


def write_usdz(path):
    write_usda(layer := path.with_suffix(".usda"))
    pytest.importorskip("pxr.UsdUtils").CreateNewUsdzPackage(str(layer), str(path))
    layer.unlink()
    path.with_name("skin.png").unlink()


def write_3mf(path):
    pytest.importorskip("lxml")
    scene = trimesh.Scene()
    for x in (0.5, 1.5):
        placed = trimesh.transformations.translation_matrix([x, 1.5, 2])
        scene.add_geometry(trimesh.creation.box([1, 3, 4]), transform=placed)
    scene.export(path)


def write_step(path, unit="SI_UNIT(.MILLI.,.METRE.)"):
    """The box from the origin to (2, 3, 4), as six bounded planes."""
    pytest.importorskip("cascadio")
    lines = []

    def add(entity):
        lines.append(f"#{len(lines) + 1}={entity};")
        return f"#{len(lines)}"

    def triple(kind, values):
        return add(f"{kind}('',({','.join(f'{value:.1f}' for value in values)}))")

    faces = []
    for axis, side in product(range(3), (0, 1)):
        ring = np.roll(np.add(SQUARE[:: 2 * side - 1], [0, 0, side]), axis + 1, axis=1) * [2, 3, 4]
        corners = [triple("CARTESIAN_POINT", corner) for corner in ring]
        normal = triple("DIRECTION", np.eye(3)[axis] * (2 * side - 1))
        frame = add(f"AXIS2_PLACEMENT_3D('',{corners[0]},{normal},$)")
        loop, plane = add(f"POLY_LOOP('',({','.join(corners)}))"), add(f"PLANE('',{frame})")
        bound = add(f"FACE_OUTER_BOUND('',{loop},.T.)")
        faces.append(add(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
    shell = add(f"CLOSED_SHELL('',({','.join(faces)}))")
    solid, length = add(f"FACETED_BREP('',{shell})"), add(f"(LENGTH_UNIT()NAMED_UNIT(*){unit})")
    context = add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT(({length}))"
        "REPRESENTATION_CONTEXT('',''))"
    )
    shape = add(f"FACETED_BREP_SHAPE_REPRESENTATION('',({solid}),{context})")
    field = add("APPLICATION_CONTEXT('')")
    kind = add(f"PRODUCT_CONTEXT('',{field},'')")
    item = add(f"PRODUCT('box','box','',({kind}))")
    version = add(f"PRODUCT_DEFINITION_FORMATION('','',{item})")
    stage = add(f"PRODUCT_DEFINITION_CONTEXT('',{field},'design')")
    definition = add(f"PRODUCT_DEFINITION('','',{version},{stage})")
    owner = add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
    add(f"SHAPE_DEFINITION_REPRESENTATION({owner},{shape})")
    path.write_text(
        "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION((''),'2;1');\n"
        "FILE_NAME('','',(''),(''),'','','');\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));\nENDSEC;\nDATA;\n"
        + "\n".join(lines)
        + "\nENDSEC;\nEND-ISO-10303-21;\n"
    )


COLOURED = {
    "a.las": write_las,
    "a.laz": write_las,
    "a.e57": write_e57,
    "a.pcd": write_pcd,
    "a.drc": write_draco,
    "a.dae": write_dae,
    "a.usda": write_usda,
    "a.usdz": write_usdz,
}
BOXES = {
    "a.3mf": write_3mf,
    "a.step": write_step,
    "centimetres.stp": lambda path: write_step(path, "SI_UNIT(.CENTI.,.METRE.)"),
}
WRITERS = COLOURED | BOXES


@pytest.mark.parametrize("name", COLOURED)
def test_places_and_colours_are_kept(tmp_path, name):
    COLOURED[name](path := tmp_path / name)
    assert_painted_by_position(read_spatial(path))
    assert set(side_files(path)) == set(tmp_path.iterdir()) - {path}


@pytest.mark.parametrize("name", BOXES)
def test_a_design_keeps_its_own_axes_and_units(tmp_path, name):
    BOXES[name](path := tmp_path / name)
    scan = read_spatial(path)
    mesh = trimesh.Trimesh(scan.vertices, scan.faces)
    np.testing.assert_allclose(mesh.bounds, [[0, 0, 0], [2, 3, 4]], atol=1e-5)
    assert mesh.volume == pytest.approx(24)


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"a.usda"}))
def test_the_suffix_does_not_matter(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    expected = read_spatial(path).vertices
    np.testing.assert_array_equal(read_spatial(path.rename(tmp_path / "b.obj")).vertices, expected)


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_file_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    whole = path.read_bytes()
    for kept in (0.1, 0.5, 0.9):
        path.write_bytes(whole[: int(kept * len(whole))])
        with pytest.raises(InputError):
            read_spatial(path)


def test_pts_is_held_to_its_counts(tmp_path):
    (path := tmp_path / "a.pts").write_text("2\n0 0 0\n1 0 0\n2\n0 1 0\n")
    with pytest.raises(InputError, match="fewer than its 4 points"):
        read_spatial(path)


def test_a_missing_reader_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cascadio", None)
    (tmp_path / "a.step").write_text("ISO-10303-21;")
    with pytest.raises(MissingLibraryError, match="'meshes' extra"):
        read_spatial(tmp_path / "a.step")
