"""Files with each photo's best objects, its verdict, and the evidence for the best of them."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from specrec.recognition.ranking import Ranking
from specrec.scene import Array
from specrec.store.hdf5 import (
    create_array,
    open_file,
    read_array,
    read_names,
    write_arrays,
    write_names,
)
from specrec.store.objects import protocol_group

_EVIDENCE = ("lighting", "light", "highlights", "residual")
_COMPRESSED: dict[str, Any] = {"compression": "gzip", "compression_opts": 1, "shuffle": True}


@dataclass(frozen=True)
class StoredRankings:
    photos: list[str]
    objects: Array  # (photos, top) names, best first; empty where there are fewer
    scores: Array  # (photos, top); NaN where there is no object
    verdicts: list[str]
    confidence: Array  # (photos,); NaN without a verdict

    def without(self, photos: Container[str]) -> "StoredRankings":
        rows = [row for row, photo in enumerate(self.photos) if photo not in photos]
        return StoredRankings(
            [self.photos[row] for row in rows],
            self.objects[rows],
            self.scores[rows],
            [self.verdicts[row] for row in rows],
            self.confidence[rows],
        )


class RankingWriter:
    """Takes one protocol's rankings one by one, so that their images need not fit in memory."""

    def __init__(
        self, file: h5py.File, protocol: str, photos: Sequence[str], *, top: int, evidence: int
    ) -> None:
        self._group = file.create_group(protocol_group(protocol))
        write_names(self._group, "photos", photos)
        self._evidence = evidence
        self._objects = np.full((len(photos), top), "", object)
        self._scores = np.full((len(photos), top), np.nan)
        self._verdicts = [""] * len(photos)
        self._confidence = np.full(len(photos), np.nan)
        self._arrays: dict[str, h5py.Dataset] = {}

    def add(self, photo: int, ranking: Ranking) -> None:
        if ranking.verdict is not None:
            self._verdicts[photo] = ranking.verdict.label
            self._confidence[photo] = ranking.verdict.confidence
        for rank, candidate in enumerate(ranking.candidates):
            self._objects[photo, rank] = candidate.object
            self._scores[photo, rank] = candidate.score
            for name in _EVIDENCE if rank < self._evidence else ():
                if (values := getattr(candidate.explanation, name)) is not None:
                    array = self._array(name, values)
                    values = values.astype(array.dtype, copy=False)
                    array[photo, rank] = _rounded(values) if name == "residual" else values

    def close(self) -> None:
        self._group.create_dataset("objects", data=self._objects, dtype=h5py.string_dtype())
        write_arrays(self._group, {"scores": self._scores}, leading="photo, rank")
        write_arrays(self._group, {"confidence": self._confidence}, leading="photo")
        write_names(self._group, "verdicts", self._verdicts)

    def _array(self, name: str, values: Array) -> h5py.Dataset:
        if name not in self._arrays:
            shape = (len(self._objects), self._evidence, *values.shape)
            dtype = bool if values.dtype == bool else np.float32
            layout = {"chunks": (1, 1, *values.shape), **_COMPRESSED} if values.ndim > 1 else {}
            self._arrays[name] = create_array(
                self._group, name, shape, dtype, leading="photo, rank", **layout
            )
        return self._arrays[name]


def _rounded(values: Array) -> Array:
    """Float32 to 8 significant bits. The rest is noise, which does not compress."""
    return ((values.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)


def read_stored_evidence(path: Path, protocol: str, photo: str, rank: int) -> dict[str, Any] | None:
    """The `object` at one rank, from 0, and the evidence for it. None if the file has none."""
    with open_file(path) as file:
        group = file.get(protocol_group(protocol))
        if group is None or photo not in (photos := read_names(group, "photos")):
            return None
        if "residual" not in group or not 0 <= rank < group["residual"].shape[1]:
            return None
        cell = photos.index(photo), rank
        arrays = {key: read_array(group[key], cell) if key in group else None for key in _EVIDENCE}
        name = group["objects"].asstr()[cell]
        return {"object": name, "score": float(group["scores"][cell]), **arrays} if name else None


def read_rankings(path: Path, protocol: str) -> StoredRankings:
    with open_file(path) as file:
        group = file[protocol_group(protocol)]
        return StoredRankings(
            read_names(group, "photos"),
            group["objects"].asstr()[()],
            group["scores"][()],
            read_names(group, "verdicts"),
            group["confidence"][()],
        )
