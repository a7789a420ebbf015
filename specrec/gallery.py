"""Identifying new photos from a finished run's gallery, without Snakemake."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from specrec.dataset.model import Options, PhotoFile, restore
from specrec.errors import InputError
from specrec.files.atomic import read_record
from specrec.files.faults import blaming_the_machine
from specrec.files.pictures import read_picture
from specrec.methods.base import Explanation, Model
from specrec.methods.registry import base_name, class_path, method_class
from specrec.planning.code import SEARCH_MODULE, code_fingerprint
from specrec.planning.job import GALLERY
from specrec.recognition.grids import surface_at
from specrec.recognition.ranking import MAX_LEADERS, Candidate, merge_tiles
from specrec.scene import GalleryObject, Photos, Picture, Pose, Surface
from specrec.store.hdf5 import check_version
from specrec.store.matchers import open_matcher
from specrec.store.objects import Files, stored_searches, stored_shapes

_DEFAULT_METHODS = {"opaque": "relight", "glass": "glass"}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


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


def _following_reruns(
    call: Callable[Concatenate["Gallery", Arguments], Result],
) -> Callable[Concatenate["Gallery", Arguments], Result]:
    """If a run has replaced the gallery's files, answer from the new ones."""

    @wraps(call)
    def following(
        gallery: "Gallery", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        try:
            return call(gallery, *args, **kwargs)
        except OSError:
            if (index := _read_index(gallery.folder)) == gallery._index:
                raise
        gallery._index = index
        gallery._open()
        return call(gallery, *args, **kwargs)

    return following


class Gallery:
    """The objects of one dataset, as `specrec run` left them in `<results>/<dataset>`.

    `protocol` is needed only if there are several. `method` defaults to relight, or to glass.
    """

    def __init__(
        self, folder: str | PathLike[str], *, protocol: str | None = None, method: str | None = None
    ) -> None:
        self.folder = Path(folder)
        self._index = _read_index(self.folder)
        self.protocol = _choose_protocol(self._index["protocols"], protocol)
        self.method = method or _DEFAULT_METHODS[self._index["options"]["material"]]
        self._open()

    @_following_reruns
    def _open(self) -> None:
        index, blocks = self._index, self._index["blocks"]
        self.options = restore(Options, index["options"])
        _choose_protocol(index["protocols"], self.protocol)
        described = self._describe_method()
        retired = [block.get("retired", ()) for block in blocks]
        self._files: dict[str, Files] = {
            role: {
                self.folder / name: names
                for block, names in zip(blocks, retired, strict=True)
                for name in block[role]
            }
            for role in ("shapes", "enrolments")
        }
        models = (self.folder / name for name in described["models"])
        self._files["models"] = dict(zip(models, retired, strict=False))  # one a block, or none
        self.objects: list[str] = list(stored_shapes(self._files["shapes"]))
        self._aligners: dict[str, Any] = {}
        registration = self.options.registration
        self._matcher = open_matcher(described, registration, self.protocol, self._files)

    @_following_reruns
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
        poses = self._align(picture)
        found = None if poses is None else [poses]
        scores = self._matcher.score([picture], self.objects, found, top=depth)
        (leaders,) = merge_tiles([(self.objects, scores)])
        ranking = self._matcher.rank(picture, leaders, poses or {}, top=depth, explained=1)
        best = ranking.candidates[0] if ranking.candidates else None
        return Identification(
            str(photo),
            best.object if best else None,
            ranking.verdict.label if ranking.verdict else None,
            ranking.candidates[:top],
            self._evidence(picture, best.object, best.pose, best.explanation) if best else None,
        )

    @_following_reruns
    def explain(self, picture: Picture, name: str, pose: Pose | None = None) -> Evidence | None:
        """Fit any one object to a picture, at `pose` if given. None if they cannot be aligned."""
        if pose is None and self.options.registration != "rig":
            pose = self._aligner(picture, [name]).align(picture).get(name)
            if pose is None:
                return None
        return self._evidence(picture, name, pose, None)

    @_following_reruns
    def model(self, name: str, pose: Pose | None = None) -> Model:
        """The arrays that the method keeps of an object."""
        return self._matcher.model(name, pose)

    @_following_reruns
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
            with blaming_the_machine(path):
                options, resolution = self._options_for(points), self._index["resolution"]
                return read_picture(file, options, resolution=resolution)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    def _options_for(self, landmarks: Any) -> Options:
        """A new photo need not be clicked on just because the gallery's were."""
        unclicked = self.options.registration == "landmarks" and len(landmarks) == 0
        return replace(self.options, registration="auto") if unclicked else self.options

    def _align(self, picture: Picture) -> dict[str, Pose] | None:
        if self.options.registration == "rig":
            return None
        key = self._options_for(picture.landmarks).registration
        if key not in self._aligners:
            self._aligners[key] = self._aligner(picture, self.objects)
        return self._aligners[key].align(picture)

    def _aligner(self, picture: Picture, names: Sequence[str]) -> Any:
        from specrec.recognition.posing import BlockAligner

        options = self._options_for(picture.landmarks)
        is_current = self._index["search_code"] == code_fingerprint(SEARCH_MODULE)
        return BlockAligner(
            {name: self._matcher.shape(name) for name in names},
            stored_searches(self._files["enrolments"])
            if is_current and options == self.options
            else None,
            options,
            self._index["alignment"],
        )

    def _describe_method(self) -> dict[str, Any]:
        """The run's settings and models where they serve; otherwise objects are prepared anew."""
        kind = method_class(self.method)
        if kind.material != self.options.material:
            raise InputError(f"{self.method} is for {kind.material} objects; this gallery is not.")
        stored = self._index["methods"].get(self.method)
        fresh: dict[str, Any] = {"class": class_path(kind), "settings": {}, "models": []}
        sweep = [
            name for name in self._index["methods"] if base_name(name) == base_name(self.method)
        ]
        if stored is None and (sweep or self.method != base_name(self.method)):
            raise InputError(
                f"Choose one of this gallery's with --method: {', '.join(self._index['methods'])}."
            )
        if stored is None and kind.needs == "nothing":
            return fresh
        if stored is None or self.protocol not in stored["protocols"]:
            raise InputError(
                f"The last run did not prepare {self.method} for this protocol. "
                f"Run again with --methods {self.method}."
            )
        if stored["code"] == code_fingerprint(kind.__module__):
            return stored | {"class": fresh["class"]}
        # Another version of the code made these models, and may have had other settings.
        known = {field.name for field in fields(kind.Settings)}
        settings = {key: value for key, value in stored["settings"].items() if key in known}
        return fresh | {"settings": settings}


def _read_index(folder: Path) -> dict[str, Any]:
    path = folder / GALLERY
    if not path.is_file():
        inside = ", ".join(str(each.parent) for each in sorted(folder.glob(f"*/{GALLERY}")))
        hint = f"Did you mean {inside}?" if inside else "`specrec run` makes one in DIR/<dataset>."
        raise InputError(f"{folder} holds no finished gallery. {hint}")
    if not (index := read_record(path)):
        raise InputError(f"{path} is damaged. Repeat the `specrec run` that made it.")
    check_version(path, index["format_version"])
    return index


def _choose_protocol(protocols: Sequence[str], chosen: str | None) -> str:
    if chosen is None and len(protocols) == 1:
        return protocols[0]
    if chosen is None or chosen not in protocols:
        raise InputError(f"Choose one of this gallery's with --protocol: {', '.join(protocols)}.")
    return chosen
