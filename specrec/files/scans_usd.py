"""USDZ and the other containers of Universal Scene Description, through OpenUSD."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from specrec.errors import InputError, require
from specrec.files.scans import side_file
from specrec.files.scans_parts import Coating, Layer, Part, transformed

_CONTAINERS = {b"PK": ".usdz", b"PX": ".usdc", b"#u": ".usda"}
_PER: dict[str, Any] = {
    "vertex": "vertex",
    "varying": "vertex",
    "uniform": "face",
    "faceVarying": "corner",
}


def side_files(path: Path) -> list[Path]:
    if _container(path) == ".usdz":
        return []
    with _suitably_named(path) as name:
        layers, assets, _ = _pxr("UsdUtils").ComputeAllDependencies(name)
    return [*(Path(layer.realPath) for layer in layers[1:]), *map(Path, assets)]


def read_usd(path: Path) -> list[Part]:
    """Every visible mesh and set of points, as at the first moment of any animation."""
    usd, geom = _pxr("Usd"), _pxr("UsdGeom")
    if _container(path) == ".usdz":
        zipfile.ZipFile(path).close()  # OpenUSD would not miss the end of a truncated one
    with _suitably_named(path) as name:
        stage, time = usd.Stage.Open(name), usd.TimeCode.EarliestTime()
        if errors := stage.GetCompositionErrors():
            raise InputError(f"a part of it is missing ({errors[0]}). Export it as one USDZ file")
        parts = []
        for prim in stage.Traverse(usd.TraverseInstanceProxies()):
            shape = geom.Imageable(prim)
            if not shape or shape.ComputeVisibility(time) == "invisible":
                continue
            if shape.ComputePurpose() in ("guide", "proxy") or prim.IsA(geom.Curves):
                continue
            if prim.IsA(geom.Mesh) or prim.IsA(geom.Points):
                parts.append(_part(prim, time, path))
            elif prim.IsA(geom.Gprim) or prim.IsA(geom.PointInstancer):
                raise InputError(f"it holds a {prim.GetTypeName()}. Export it as meshes alone")
    return parts


def _pxr(name: str) -> ModuleType:
    return require(f"pxr.{name}", extra="meshes", purpose="Reading USD")


def _container(path: Path) -> str:
    with path.open("rb") as file:
        return _CONTAINERS.get(file.read(2), path.suffix)


@contextmanager
def _suitably_named(path: Path) -> Iterator[str]:
    """OpenUSD goes by the suffix."""
    suffix = _container(path)
    if path.suffix == suffix or (path.suffix == ".usd" and suffix != ".usdz"):
        yield str(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, f"scan{suffix}")
        link.symlink_to(path.resolve())
        yield str(link)


def _part(prim: Any, time: Any, path: Path) -> Part:
    geom, shade = _pxr("UsdGeom"), _pxr("UsdShade")

    def values(owner: Any, name: str, dtype: type = np.int32) -> Any:
        attribute = owner.GetAttribute(name)
        return np.array((attribute and attribute.Get(time)) or (), dtype)

    def layer(variable: Any) -> Layer | None:
        if not variable or not variable.HasValue() or variable.GetInterpolation() not in _PER:
            return None
        return Layer(np.array(variable.ComputeFlattened(time)), _PER[variable.GetInterpolation()])

    sides, variables = values(prim, "faceVertexCounts"), geom.PrimvarsAPI(prim)
    subsets = [each.GetPrim() for each in shade.MaterialBindingAPI(prim).GetMaterialBindSubsets()]
    face_materials = np.zeros(len(sides), np.int32)
    for index, subset in enumerate(subsets, 1):
        face_materials[values(subset, "indices")] = index
    pairs = (
        each
        for each in (variables.GetPrimvar("st"), *variables.GetPrimvars())
        if each and str(each.GetTypeName()) in ("texCoord2f[]", "float2[]")
    )
    matrix = np.array(geom.Xformable(prim).ComputeLocalToWorldTransform(time)).T
    colours = layer(variables.GetPrimvar("displayColor"))
    materials = [_material(each, path) for each in (prim, *subsets)]
    return Part(
        transformed(values(prim, "points", np.float64).reshape(-1, 3), matrix),
        values(prim, "faceVertexIndices"),
        sides,
        colours,
        linear=True,
        uv=layer(next(pairs, None)),
        materials=[each._replace(tint=None) if colours else each for each in materials],
        face_materials=face_materials,
    )


def _material(prim: Any, path: Path) -> Coating:
    """The diffuse colour of a UsdPreviewSurface."""
    shade = _pxr("UsdShade")
    material = shade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
    surface = material and material.ComputeSurfaceSource()[0]
    diffuse = surface and surface.GetInput("diffuseColor")
    for source in diffuse.GetValueProducingAttributes() if diffuse else ():
        if not shade.Output.IsOutput(source):
            return Coating(tint=tuple(source.Get()))
        file = shade.Shader(source.GetPrim()).GetInput("file")
        for named in file.GetValueProducingAttributes() if file else ():
            return Coating(_texture(named.Get(), path))
    return Coating()


def _texture(asset: Any, path: Path) -> Path | bytes:
    package, member = _pxr("Ar").SplitPackageRelativePathOuter(asset.resolvedPath)
    if not member:
        return Path(package) if package else side_file(path, asset.path)
    with zipfile.ZipFile(package) as archive:
        return archive.read(member)
