"""Files with each photo's best objects, its verdict, and the evidence for the best of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from specrec.recognition.ranking import Ranking
from specrec.recognition.whereabouts import Whereabouts
from specrec.rounding import to_steps
from specrec.scene import Array
from specrec.store.hdf5 import (
    COMPRESSED,
    create_array,
    open_file,
    read_array,
    read_arrays,
    read_names,
    write_arrays,
    write_chunk,
    write_names,
    write_packed,
)
from specrec.store.objects import protocol_group

_EVIDENCE = ("lighting", "light", "highlights", "residual")
_RESIDUAL_STEP = 0.25  # of its mean size, which adds at most 0.5% to its variance


@dataclass(frozen=True)
class StoredRankings:
    photos: list[str]
    objects: Array  # (photos, top) names, best first; empty where there are fewer
    scores: Array  # (photos, top); NaN where there is no object
    verdicts: list[str]
    reasons: list[str]
    confidence: Array  # (photos,); NaN without a verdict
    box: Array  # these four are the best object's, as in `Whereabouts`
    intrinsics: Array
    R: Array
    t: Array

    def without(self, photos: Collection[str]) -> StoredRankings:
        if not photos:
            return self
        rows = [row for row, photo in enumerate(self.photos) if photo not in photos]
        columns: Any = (
            [column[row] for row in rows] if isinstance(column, list) else column[rows]
            for column in vars(self).values()
        )
        return StoredRankings(*columns)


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
        self._reasons = [""] * len(photos)
        nowhere = vars(Whereabouts.nowhere())
        self._places = {
            key: np.repeat([each], len(photos), axis=0) for key, each in nowhere.items()
        }
        self._confidence = np.full(len(photos), np.nan)
        self._vectors: dict[str, Array] = {}
        self._images: dict[str, h5py.Dataset] = {}

    def add(self, photo: int, ranking: Ranking) -> None:
        for key, values in vars(ranking.whereabouts).items():
            self._places[key][photo] = values
        if ranking.verdict is not None:
            self._reasons[photo] = ranking.verdict.reason
            self._verdicts[photo] = ranking.verdict.label
            self._confidence[photo] = ranking.verdict.confidence
        for rank, candidate in enumerate(ranking.candidates):
            self._objects[photo, rank] = candidate.object
            self._scores[photo, rank] = candidate.score
            for name in _EVIDENCE if rank < self._evidence else ():
                if (values := getattr(candidate.explanation, name)) is not None:
                    self._keep(name, (photo, rank), values)

    def close(self) -> None:
        write_names(self._group, "objects", self._objects)
        write_arrays(self._group, {"scores": self._scores, **self._vectors}, leading="photo, rank")
        write_packed(self._group, {"confidence": self._confidence, **self._places}, leading="photo")
        write_names(self._group, "verdicts", self._verdicts)
        write_names(self._group, "reasons", self._reasons)

    def _keep(self, name: str, cell: tuple[int, int], values: Array) -> None:
        values = values if values.dtype == bool else values.astype(np.float32, copy=False)
        shape = (len(self._objects), self._evidence, *values.shape)
        if values.ndim < 2:
            if name not in self._vectors:
                self._vectors[name] = np.zeros(shape, values.dtype)
            self._vectors[name][cell] = values
            return
        if name not in self._images:
            layout: dict[str, Any] = {"chunks": (1, 1, *values.shape), **COMPRESSED}
            self._images[name] = create_array(
                self._group, name, shape, values.dtype, leading="photo, rank", **layout
            )
        if (image := self._images[name]).shape != shape:
            raise ValueError(f"each {name} must be {image.shape[2:]}, not {values.shape}")
        values = _rounded(values) if name == "residual" else values
        write_chunk(image, cell, values.astype(image.dtype, copy=False))


def _rounded(residual: Array) -> Array:
    sizes = np.abs(residual[np.isfinite(residual) & (residual != 0)])
    return to_steps(residual, _RESIDUAL_STEP * sizes.mean()) if len(sizes) else residual


def read_stored_evidence(path: Path, protocol: str, photo: str, rank: int) -> dict[str, Any] | None:
    """The `object` at one rank, from 0, and the evidence for it. None if the file has none."""
    with open_file(path) as file:
        group = file.get(protocol_group(protocol))
        if group is None or photo not in (photos := read_names(group, "photos")):
            return None
        if "residual" not in group or not 0 <= rank < group["residual"].shape[1]:
            return None
        rows = [row for row, each in enumerate(photos) if each == photo]
        cell = rows[np.nan_to_num(group["confidence"][rows]).argmax()], rank
        arrays = {key: read_array(group[key], cell) if key in group else None for key in _EVIDENCE}
        name = group["objects"].asstr()[cell]
        return {"object": name, "score": float(group["scores"][cell]), **arrays} if name else None


def read_rankings(path: Path, protocol: str) -> StoredRankings:
    with open_file(path) as file:
        group = file[protocol_group(protocol)]
        texts: dict[str, Any] = {
            key: read_names(group, key) for key in ("photos", "verdicts", "reasons")
        }
        arrays: dict[str, Any] = read_arrays(group, without=[*texts, "objects", *_EVIDENCE])
        return StoredRankings(objects=_objects(group), **texts, **arrays)


def read_leaders(path: Path, protocol: str) -> list[tuple[str, list[str]]]:
    """Only each row's photo and objects."""
    with open_file(path) as file:
        group = file[protocol_group(protocol)]
        return list(zip(read_names(group, "photos"), _objects(group).tolist(), strict=True))


def _objects(group: h5py.Group) -> Array:
    return np.array(read_names(group, "objects"), object).reshape(group["objects"].shape)
