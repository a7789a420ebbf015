"""Files with the regions that were proposed in each photo of a batch."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import h5py
import numpy as np

from specrec.recognition.proposals import Proposal
from specrec.scene import Region
from specrec.store.hdf5 import open_file, read_names, write_arrays, write_names, write_packed


def write_proposals(file: h5py.File, photos: Sequence[str], proposals: Iterable[Proposal]) -> None:
    """The group `i` holds the regions of `photos[i]`, with their weights end to end."""
    write_names(file, "photos", photos)
    advice = []
    for index, proposal in enumerate(proposals):
        advice.append(proposal.advice)
        if regions := proposal.regions:
            group = file.create_group(str(index))
            windows = [(each.left, each.top, *each.weight.shape[::-1]) for each in regions]
            write_arrays(
                group,
                {"windows": windows, "merits": [each.merit for each in regions]},
                leading="region",
            )
            weights = np.concatenate([each.weight.ravel() for each in regions])
            write_packed(group, {"weights": weights})
    write_names(file, "advice", advice)


def read_proposals(path: Path) -> Iterator[Proposal]:
    with open_file(path) as file:
        for index, advice in enumerate(read_names(file, "advice")):
            yield Proposal(_read_regions(file, index), advice)


def read_regions_of(paths: Sequence[Path], photo: str) -> list[Region]:
    """Empty on a rig, which has no such files."""
    for path in paths:
        with open_file(path) as file:
            return _read_regions(file, read_names(file, "photos").index(photo))
    return []


def _read_regions(file: h5py.File, index: int) -> list[Region]:
    if (group := file.get(str(index))) is None:
        return []
    windows, merits = group["windows"][()], group["merits"][()].tolist()
    weights = np.split(group["weights"][()], np.cumsum(windows[:, 2] * windows[:, 3])[:-1])
    return [
        Region(weight.reshape(height, width), left, top, merit)
        for weight, (left, top, width, height), merit in zip(
            weights, windows.tolist(), merits, strict=True
        )
    ]
