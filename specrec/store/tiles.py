"""A batch's poses against the gallery, and its first-look scores against each block."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path

import h5py
import numpy as np

from specrec.methods.base import Scores
from specrec.scene import Pose
from specrec.store.hdf5 import open_file, read_arrays, read_names, write_arrays, write_names
from specrec.store.objects import protocol_group
from specrec.store.photos import read_photo_names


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


def read_poses(paths: Sequence[Path]) -> list[dict[str, Pose]]:
    """Each photo's poses by object, from the files of one batch. A rig has none."""
    poses: list[dict[str, Pose]] = []
    for path in paths:
        with open_file(path) as file:
            poses = poses or [{} for _ in range(len(file["photos"]))]
            pairs = read_arrays(file["pairs"])
            for row, name in enumerate(read_names(file, "object")):
                turn, tilt, cost = (float(pairs[key][row]) for key in ("turn", "tilt", "cost"))
                poses[pairs["photo"][row]][name] = Pose(pairs["camera"][row], turn, tilt, cost)
    return poses


def read_poses_of(paths: Sequence[Path], photo: str) -> dict[str, Pose]:
    poses: dict[str, Pose] = {}
    for path in paths:
        if photo in (names := read_photo_names([path])):
            poses |= read_poses([path])[names.index(photo)]
    return poses


def write_scores(
    file: h5py.File, photos: Sequence[str], objects: Sequence[str], scores: Mapping[str, Scores]
) -> None:
    write_names(file, "photos", photos)
    write_names(file, "objects", objects)
    for protocol, tile in scores.items():
        arrays = {"scores": tile.values, "is_bound": tile.is_bound}
        write_arrays(file.create_group(protocol_group(protocol)), arrays, leading="photo, object")


def read_scores(paths: Sequence[Path], protocol: str) -> tuple[list[str], Scores]:
    """A batch's tiles as one, in the order of the objects' names, so that blocks decide no tie."""
    names, tiles = [], []
    for path in paths:
        with open_file(path) as file:
            names += read_names(file, "objects")
            tiles.append(read_arrays(file[protocol_group(protocol)]))
    order = sorted(range(len(names)), key=names.__getitem__)
    joined = (np.hstack([tile[key] for tile in tiles])[:, order] for key in ("scores", "is_bound"))
    return sorted(names), Scores(*joined)
