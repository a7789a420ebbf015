"""Files with each query's shortlist of the gallery, and those objects' poses."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import h5py
import numpy as np

from specrec.scene import Pose
from specrec.store.hdf5 import (
    open_file,
    read_arrays,
    read_names,
    write_arrays,
    write_names,
)


@dataclass(frozen=True)
class Query:
    """One thing to be named. A photo is one query, or one for each object that was found in it."""

    photo: str
    poses: dict[str, Pose] | None  # the shortlist, best first; None on a rig
    advice: str = ""


def write_queries(file: h5py.File, queries: Sequence[Query]) -> None:
    """Store one row for each aligned pair."""
    pairs = [
        (row, *pair) for row, each in enumerate(queries) for pair in (each.poses or {}).items()
    ]
    write_names(file, "photos", (each.photo for each in queries))
    write_names(file, "advice", (each.advice for each in queries))
    write_names(file, "object", (name for _, name, _ in pairs))
    columns = {key.name: [getattr(pose, key.name) for *_, pose in pairs] for key in fields(Pose)}
    columns["photo"] = [row for row, *_ in pairs]
    write_arrays(file.create_group("pairs"), columns, leading="pair")


def read_queries(path: Path) -> list[Query]:
    with open_file(path) as file:
        photos = read_names(file, "photos")
        advice = read_names(file, "advice") if "advice" in file else [""] * len(photos)
        poses: list[dict[str, Pose]] = [{} for _ in photos]
        pairs = read_arrays(file["pairs"])
        rows = pairs.pop("photo")
        for pair, name in enumerate(read_names(file, "object")):
            poses[rows[pair]][name] = Pose(**{key: column[pair] for key, column in pairs.items()})
    return list(map(Query, photos, poses, advice, strict=True))


def read_poses_of(paths: Sequence[Path], photo: str, name: str) -> dict[str, Pose]:
    """The poses of a photo's query; of several, the one that the named object fits best."""
    found = [
        each.poses or {} for path in paths for each in read_queries(path) if each.photo == photo
    ]
    return min(found, key=lambda poses: poses[name].cost if name in poses else np.inf, default={})
