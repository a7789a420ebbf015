"""Files with one tile each: the first-look scores of a batch against a block."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from specrec.methods.base import Scores
from specrec.store.hdf5 import (
    open_file,
    read_arrays,
    read_names,
    write_names,
    write_packed,
)
from specrec.store.objects import protocol_group


def write_scores(
    file: h5py.File, photos: Sequence[str], objects: Sequence[str], scores: Mapping[str, Scores]
) -> None:
    write_names(file, "photos", photos)
    write_names(file, "objects", objects)
    for protocol, tile in scores.items():
        arrays = {"scores": tile.values, "is_bound": tile.is_bound}
        write_packed(file.create_group(protocol_group(protocol)), arrays, leading="photo, object")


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
