"""Files for a batch of photos against a block of objects: poses and first-look scores."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import fields
from pathlib import Path

import h5py

from specrec.methods.base import Scores
from specrec.scene import Pose
from specrec.store.hdf5 import open_file, read_arrays, read_names, write_arrays, write_names
from specrec.store.objects import protocol_group


def write_poses(
    file: h5py.File, photos: Sequence[str], poses: Sequence[Mapping[str, Pose]]
) -> None:
    """Store one row for each aligned pair."""
    pairs = [(photo, *pair) for photo, found in enumerate(poses) for pair in found.items()]
    write_names(file, "photos", photos)
    write_names(file, "object", (name for _, name, _ in pairs))
    columns = {key.name: [getattr(pose, key.name) for *_, pose in pairs] for key in fields(Pose)}
    columns["photo"] = [photo for photo, *_ in pairs]
    write_arrays(file.create_group("pairs"), columns, leading="pair")


def read_poses(
    paths: Sequence[Path], wanted: Sequence[Container[str]] | None = None
) -> list[dict[str, Pose]]:
    """Each photo's poses by object, from tiles of one batch; only the `wanted` ones, if given."""
    poses: list[dict[str, Pose]] = []
    for path in paths:
        with open_file(path) as file:
            poses = poses or [{} for _ in range(len(file["photos"]))]
            pairs = read_arrays(file["pairs"])
            for row, name in enumerate(read_names(file, "object")):
                photo = pairs["photo"][row]
                if wanted is None or name in wanted[photo]:
                    turn, tilt, cost = (float(pairs[key][row]) for key in ("turn", "tilt", "cost"))
                    poses[photo][name] = Pose(pairs["camera"][row], turn, tilt, cost)
    return poses


def write_scores(
    file: h5py.File, photos: Sequence[str], objects: Sequence[str], scores: Mapping[str, Scores]
) -> None:
    write_names(file, "photos", photos)
    write_names(file, "objects", objects)
    for protocol, tile in scores.items():
        arrays = {"scores": tile.values, "is_bound": tile.is_bound}
        write_arrays(file.create_group(protocol_group(protocol)), arrays, leading="photo, object")


def read_scores(path: Path, protocol: str) -> tuple[list[str], Scores]:
    """A tile's objects and its scores."""
    with open_file(path) as file:
        arrays = read_arrays(file[protocol_group(protocol)])
        return read_names(file, "objects"), Scores(arrays["scores"], arrays["is_bound"])
