"""Identifying new photos from a finished run's gallery, without Snakemake."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from specrec.dataset.model import Options, PhotoFile, restore
from specrec.errors import InputError
from specrec.files.pictures import read_picture
from specrec.methods.base import Explanation
from specrec.methods.registry import METHODS, method_class
from specrec.planning.code import SEARCH_MODULE, code_fingerprint
from specrec.planning.job import GALLERY
from specrec.recognition.grids import surface_at
from specrec.recognition.ranking import MAX_LEADERS, Candidate, merge_tiles
from specrec.scene import GalleryObject, Photos, Picture, Pose, Surface
from specrec.store.hdf5 import check_version
from specrec.store.matchers import open_matcher
from specrec.store.objects import stored_searches, stored_shapes

_DEFAULT_METHODS = {"opaque": "relight", "glass": "glass"}


@dataclass(frozen=True)
class Evidence:
    """All that can be shown of one photo against one object."""

    object: str
    picture: Picture
    pose: Pose | None  # None on a rig
    surface: Surface
    photo: Photos  # the picture on the surface's grid
    explanation: Explanation


@dataclass(frozen=True)
class Identification:
    photo: str
    predicted: str | None  # None if the photo could not be aligned
    verdict: str | None  # match, ambiguous or unknown; None for a method that gives none
    candidates: tuple[Candidate, ...]  # best first
    evidence: Evidence | None  # for the best


class Gallery:
    """The objects of one dataset, as `specrec run` left them in `<results>/<dataset>`.

    `protocol` is needed only if there are several. `method` defaults to relight, or to glass.
    """

    def __init__(
        self, folder: str | PathLike[str], *, protocol: str | None = None, method: str | None = None
    ) -> None:
        self.folder = Path(folder)
        self._index = index = _read_index(self.folder)
        self.options = restore(Options, index["options"])
        self.protocol = _choose_protocol(index["protocols"], protocol)
        self.method = method or _DEFAULT_METHODS[self.options.material]
        self._blocks = [
            {role: self._paths(names) for role, names in block.items()} for block in index["blocks"]
        ]
        self._names = [list(stored_shapes(block["shapes"])) for block in self._blocks]
        self._aligners: dict[tuple[int, str], Any] = {}
        files = {
            role: [path for block in self._blocks for path in block[role]]
            for role in ("shapes", "enrolments")
        }
        described = self._describe_method()
        files["models"] = self._paths(described["models"])
        self._matcher = open_matcher(described, self.options.registration, self.protocol, files)

    @property
    def objects(self) -> list[str]:
        return sorted(name for names in self._names for name in names)

    def identify(
        self,
        photo: str | PathLike[str],
        *,
        light: Sequence[float] | None = None,
        mask: str | PathLike[str] | None = None,
        landmarks: Sequence[Sequence[float]] | None = None,
        top: int = 5,
    ) -> Identification:
        """Rank the gallery for one photo.

        `light` is the rough direction towards the lamp, which glass needs. `landmarks` are (x, y)
        pixels in the order of their names; without them, an opaque object is found automatically.
        """
        if not 1 <= top <= MAX_LEADERS:
            raise InputError(f"top must be from 1 to {MAX_LEADERS}, not {top}.")
        picture = self._read(Path(photo), light, mask, landmarks)
        # Ranked as deeply as the run did, so that asking for fewer changes no verdict.
        depth = max(top, self._index["top"])
        tiles, poses = [], {}
        for block, names in enumerate(self._names):
            found = self._align(picture, block)
            poses.update(found or {})
            scores = self._matcher.score(
                [picture], names, None if found is None else [found], top=depth
            )
            tiles.append((names, scores))
        ranking = self._matcher.rank(picture, merge_tiles(tiles)[0], poses, top=depth, explained=1)
        best = ranking.candidates[0] if ranking.candidates else None
        return Identification(
            str(photo),
            best.object if best else None,
            ranking.verdict.label if ranking.verdict else None,
            ranking.candidates[:top],
            self._evidence(picture, best.object, best.pose, best.explanation) if best else None,
        )

    def explain(self, picture: Picture, name: str, pose: Pose | None = None) -> Evidence | None:
        """Fit any one object to a picture, at `pose` if given. None if they cannot be aligned."""
        if pose is None and self.options.registration != "rig":
            block = next(index for index, names in enumerate(self._names) if name in names)
            if (pose := self._aligner(picture, block, [name]).align(picture).get(name)) is None:
                return None
        return self._evidence(picture, name, pose, None)

    def item(self, name: str, pose: Pose | None = None) -> GalleryObject:
        """An object's surface, references and measured albedo, on its grid."""
        return self._matcher.item(name, pose)

    def _evidence(
        self, picture: Picture, name: str, pose: Pose | None, explanation: Explanation | None
    ) -> Evidence:
        matcher = self._matcher
        return Evidence(
            name,
            picture,
            pose,
            surface_at(matcher.shape(name), pose),
            matcher.photo(picture, name, pose),
            explanation or matcher.explain(picture, name, pose),
        )

    def _read(self, path: Path, light: Any, mask: Any, landmarks: Any) -> Picture:
        is_glass = self.options.material == "glass"
        if light is None and is_glass:
            raise InputError("Glass needs the rough direction towards the lamp: --light X,Y,Z.")
        if light is not None and not (len(light) == 3 and 0 < np.linalg.norm(light) < np.inf):
            raise InputError("The light is three numbers X,Y,Z that are not all zero.")
        points = () if landmarks is None else tuple(tuple(point) for point in landmarks)
        names = self._index["landmarks"]
        if points and not names:
            raise InputError("This gallery has no landmarks. Leave out --landmarks.")
        if (points or is_glass) and names and np.shape(points) != (len(names), 2):
            raise InputError(f"Give --landmarks an X,Y for each of, in order: {', '.join(names)}.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give its photos, as in {path / '*'}")
        file = PhotoFile(
            path, Path(mask) if mask else None, None if light is None else tuple(light), points
        )
        try:
            return read_picture(
                file, self._options_for(points), resolution=self._index["resolution"]
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    def _options_for(self, landmarks: Any) -> Options:
        """A new photo need not be clicked on just because the gallery's were."""
        unclicked = self.options.registration == "landmarks" and len(landmarks) == 0
        return replace(self.options, registration="auto") if unclicked else self.options

    def _align(self, picture: Picture, block: int) -> dict[str, Pose] | None:
        if self.options.registration == "rig":
            return None
        key = block, self._options_for(picture.landmarks).registration
        if key not in self._aligners:
            self._aligners[key] = self._aligner(picture, block, self._names[block])
        return self._aligners[key].align(picture)

    def _aligner(self, picture: Picture, block: int, names: Sequence[str]) -> Any:
        from specrec.recognition.posing import BlockAligner

        options = self._options_for(picture.landmarks)
        is_current = self._index["search_code"] == code_fingerprint(SEARCH_MODULE)
        return BlockAligner(
            {name: self._matcher.shape(name) for name in names},
            stored_searches(self._blocks[block]["enrolments"])
            if is_current and options == self.options
            else None,
            options,
            self._index["alignment"],
        )

    def _describe_method(self) -> dict[str, Any]:
        """The run's settings and models where they serve; otherwise objects are prepared anew."""
        if self.method not in METHODS:
            raise InputError(f"Unknown method '{self.method}'. Choose from: {', '.join(METHODS)}.")
        kind = method_class(self.method)
        if kind.material != self.options.material:
            raise InputError(f"{self.method} is for {kind.material} objects; this gallery is not.")
        stored = self._index["methods"].get(self.method)
        if stored is None and kind.needs == "nothing":
            return {"class": METHODS[self.method], "settings": {}, "models": []}
        if stored is None or self.protocol not in stored["protocols"]:
            raise InputError(
                f"The last run did not prepare {self.method} for this protocol. "
                f"Run again with --methods {self.method}."
            )
        if stored["code"] == code_fingerprint(kind.__module__):
            return stored
        # Another version of the code made these models, and may have had other settings.
        known = {field.name for field in fields(kind.Settings)}
        settings = {key: value for key, value in stored["settings"].items() if key in known}
        return {"class": METHODS[self.method], "settings": settings, "models": []}

    def _paths(self, names: Sequence[str]) -> list[Path]:
        return [self.folder / name for name in names]


def _read_index(folder: Path) -> dict[str, Any]:
    path = folder / GALLERY
    if not path.is_file():
        inside = ", ".join(str(each.parent) for each in sorted(folder.glob(f"*/{GALLERY}")))
        hint = f"Did you mean {inside}?" if inside else "`specrec run` makes one in DIR/<dataset>."
        raise InputError(f"{folder} holds no finished gallery. {hint}")
    index = json.loads(path.read_bytes())
    check_version(path, index["format_version"])
    return index


def _choose_protocol(protocols: Sequence[str], chosen: str | None) -> str:
    if chosen is None and len(protocols) == 1:
        return protocols[0]
    if chosen is None or chosen not in protocols:
        raise InputError(f"Choose one of this gallery's with --protocol: {', '.join(protocols)}.")
    return chosen
