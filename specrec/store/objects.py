"""Files with one group per object: shapes, references and the methods' models."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from specrec.methods.base import Method, Model
from specrec.scene import Array, Enrolment, Mesh, Picture, Placed, Pose, Shape, Surface
from specrec.store.hdf5 import (
    map_arrays,
    open_file,
    read_array,
    read_arrays,
    read_names,
    write_arrays,
    write_names,
    write_packed,
)

Files = Mapping[Path, Container[str]]
"""Files, each with the names in it to ignore."""


class Stored[Value](Mapping[str, Value]):
    """What some files hold for each object, read when it is asked for."""

    def __init__(self, paths: Files, read: Callable[[h5py.Group], Value]) -> None:
        self._paths = paths
        self._read = read
        self._open = lru_cache(maxsize=32)(open_file)

    @cached_property
    def _places(self) -> dict[str, tuple[Path, str]]:
        places = {
            name: (path, str(index))
            for path in self._paths
            for index, name in enumerate(read_names(self._open(path), "objects"))
            if name not in self._paths[path]
        }
        return dict(sorted(places.items()))

    def __getitem__(self, name: str) -> Value:
        path, group = self._places[name]
        return self._read(self._open(path)[group])

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def protocol_group(protocol: str) -> str:
    """A group's name for a protocol, whose own name may hold a slash or be a dot."""
    return "protocol=" + protocol.replace("%", "%25").replace("/", "%2F")


def write_shape(group: h5py.Group, shape: Shape, warnings: Sequence[str]) -> None:
    write_packed(group.create_group("surface"), vars(shape.surface))
    write_arrays(group, {"landmarks": shape.landmarks, "to_scan": shape.to_scan})
    write_names(group, "warnings", warnings)
    if (mesh := shape.mesh) is not None:
        home = group.create_group("mesh")
        write_arrays(home, {"vertices": mesh.vertices, "is_closed": mesh.is_closed})
        write_packed(home, {"faces": mesh.faces})
        write_arrays(home, {"normals": mesh.normals}, axes="vertex, xyz")
        write_arrays(home, {"albedo": mesh.albedo}, axes="vertex, rgb")


def stored_shapes(paths: Files) -> Stored[Shape]:
    def read(group: h5py.Group) -> Shape:
        arrays: dict[str, Any] = read_arrays(group["mesh"]) if "mesh" in group else {}
        is_closed = bool(arrays.pop("is_closed", False))
        mesh = Mesh(**arrays, is_closed=is_closed) if arrays else None
        to_scan = group["to_scan"][()] if "to_scan" in group else None
        return Shape(
            Surface(**read_arrays(group["surface"])), group["landmarks"][()], mesh, to_scan
        )

    return Stored(paths, read)


def stored_masks(paths: Files) -> Stored[Array]:
    """Each object's pixels from the front, without the rest of its shape."""
    return Stored(paths, lambda group: read_array(group["surface/mask"]))


def stored_warnings(paths: Files) -> Stored[list[str]]:
    """What the user should know of each object's scan."""
    return Stored(paths, lambda group: read_names(group, "warnings"))


def write_enrolment(
    group: h5py.Group, enrolments: Mapping[str, Enrolment], search: Mapping[str, Array]
) -> None:
    """Store an object's enrolment in each protocol, and what the pose search keeps of it."""
    write_arrays(group.create_group("search"), search)
    for protocol, enrolment in enrolments.items():
        home = group.create_group(protocol_group(protocol))
        write_arrays(home, {"mirror": enrolment.mirror})
        references = home.create_group("references")
        for index, reference in enumerate(enrolment.references):
            _write_placed(references.create_group(str(index)), reference)
        if enrolment.albedo is not None:
            _write_placed(home.create_group("albedo"), enrolment.albedo)


def stored_enrolments(paths: Files, protocol: str) -> Stored[Enrolment]:
    def read(group: h5py.Group) -> Enrolment:
        home = group[protocol_group(protocol)]
        references = home["references"]
        return Enrolment(
            tuple(_read_placed(references[str(index)]) for index in range(len(references))),
            _read_placed(home["albedo"]) if "albedo" in home else None,
            float(home["mirror"][()]) if "mirror" in home else None,
        )

    return Stored(paths, read)


def stored_searches(paths: Files) -> Stored[dict[str, Array]]:
    """Mapped into memory and not read, since a photo needs little of a large gallery's."""
    mapped = cache(lambda filename: np.memmap(filename, mode="r").view(np.ndarray))
    return Stored(paths, lambda group: map_arrays(group["search"], mapped(group.file.filename)))


def stored_unaligned(paths: Files) -> Stored[list[str]]:
    """The names of each object's pictures that could not be aligned with it."""
    return Stored(paths, lambda group: read_names(group, "unaligned"))


def write_models(group: h5py.Group, models: Mapping[str, Model], *, packed: bool) -> None:
    """An object's model in each protocol. An array that they share is stored once, and linked."""
    written: dict[tuple, h5py.Dataset] = {}
    for protocol, model in models.items():
        home = group.create_group(protocol_group(protocol))
        for name, array in ((k, np.asarray(v)) for k, v in model.items() if v is not None):
            content = name, array.dtype, array.shape, array.tobytes()
            if content in written:
                home[name] = written[content]
            else:
                (write_packed if packed else write_arrays)(home, {name: array})
                written[content] = home[name]


def stored_models(paths: Files, protocol: str, method: Method) -> Stored[Model]:
    def read(group: h5py.Group) -> Model:
        return method.restore(read_arrays(group[protocol_group(protocol)], without=method.derived))

    return Stored(paths, read)


def _write_placed(group: h5py.Group, placed: Placed) -> None:
    write_packed(group.create_group("picture"), vars(placed.picture))
    if placed.pose is not None:
        write_arrays(group.create_group("pose"), vars(placed.pose))


def _read_placed(group: h5py.Group) -> Placed:
    picture = Picture(**{"mask": None, **read_arrays(group["picture"])})  # type: ignore[arg-type]
    pose = Pose(**read_arrays(group["pose"])) if "pose" in group else None  # type: ignore[arg-type]
    return Placed(picture, pose)
