"""Identifying new photos from a finished run's gallery, without Snakemake."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate

import numpy as np

from specrec.answers import Evidence, Identification, answer_of
from specrec.errors import InputError
from specrec.files.faults import blaming_the_machine
from specrec.files.hints import checked_box, checked_camera
from specrec.files.pictures import read_picture
from specrec.files.records import Options, PhotoFile, restore
from specrec.methods.base import Explanation, Model
from specrec.methods.registry import base_name, class_path, method_class
from specrec.planning.code import SEARCH_MODULE, code_fingerprint
from specrec.recognition.ranking import MAX_LEADERS, merge_tiles
from specrec.scene import ANY_SIDE, GalleryObject, Picture, Pose, Region
from specrec.store.index import read_index
from specrec.store.matchers import open_matcher
from specrec.store.objects import Files, stored_shapes

if TYPE_CHECKING:  # a rig's gallery does not wait for the pose code
    from specrec.pose.aligner import Aligner
    from specrec.recognition.proposals import Proposal, Proposer


def _following_reruns[**Arguments, Result](
    call: Callable[Concatenate[Gallery, Arguments], Result],
) -> Callable[Concatenate[Gallery, Arguments], Result]:
    """If a run has replaced the gallery's files, answer from the new ones."""

    @wraps(call)
    def following(gallery: Gallery, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return call(gallery, *args, **kwargs)
        except OSError:
            if (index := read_index(gallery.folder)) == gallery._index:
                raise
        gallery._index = index
        gallery._open()
        return call(gallery, *args, **kwargs)

    return following


class Gallery:
    """The objects of one dataset, as `specrec run` left them in `<results>/<dataset>`.

    `protocol` is needed only if there are several. `method` defaults to relight.
    """

    def __init__(
        self, folder: str | PathLike[str], *, protocol: str | None = None, method: str | None = None
    ) -> None:
        self.folder = Path(folder)
        self._index = read_index(self.folder)
        self.protocol = _choose_protocol(self._index["protocols"], protocol)
        self.method = method or "relight"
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
        self._aligner: Aligner | None = None
        self._proposer: Proposer | None = None
        self.notes: list[str] = index["notes"]  # what a user of this gallery should know
        registration = self.options.registration
        self._matcher = open_matcher(described, registration, self.protocol, self._files)

    @_following_reruns
    def identify(
        self,
        photo: str | PathLike[str],
        *,
        box: Sequence[float] | None = None,
        camera: Sequence[float] | None = None,
        light: Sequence[float] | None = None,
        mask: str | PathLike[str] | None = None,
        landmarks: Sequence[Sequence[float]] | None = None,
        top: int = 5,
    ) -> Identification:
        """Rank the gallery for the object in a `box` or `mask`, or else the most prominent one.

        `box` is x, y, width and height, and `camera` fx, fy, cx and cy, in pixels. `light` is the
        rough direction towards the lamp. `landmarks` are (x, y) in the order of their names.
        """
        file = self._describe_photo(Path(photo), box, camera, light, mask, landmarks)
        picture = self._read(file)
        poses, advice = None, ""
        if self.options.registration != "rig":
            proposal = self._propose(picture)
            poses, advice = self._align().align(picture, proposal.regions), proposal.advice
        answer = self._answer(str(photo), picture, poses, advice, top)
        return answer if file.box is None else replace(answer, box=file.box)

    @_following_reruns
    def find(
        self, photo: str | PathLike[str], *, camera: Sequence[float] | None = None, top: int = 5
    ) -> list[Identification]:
        """Every gallery object in a photo, surest first. Other things in it are left alone."""
        if self.options.registration not in ANY_SIDE:
            raise InputError("Finding every object needs a gallery with `registration: auto`.")
        picture = self._read(self._describe_photo(Path(photo), None, camera, None, None, None))
        proposal = self._propose(picture, everything=True)
        found = self._align().align_all(picture, proposal.regions, None)
        answers = [
            self._answer(str(photo), picture, poses, proposal.advice, top) for poses in found
        ]
        believed = (answer for answer in answers if answer.verdict != "unknown")
        return sorted(believed, key=lambda answer: -(answer.confidence or 0))

    @_following_reruns
    def explain(
        self,
        picture: Picture,
        name: str,
        pose: Pose | None = None,
        *,
        regions: Sequence[Region] | None = None,
    ) -> Evidence | None:
        """Fit any one object to a picture, at `pose` or in `regions` if those are known already.

        None if they cannot be aligned.
        """
        if pose is None and self.options.registration != "rig":
            regions = self._propose(picture).regions if regions is None else regions
            if (pose := self._align().align(picture, regions, [name]).get(name)) is None:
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
            matcher.view(name, pose)[0],
            matcher.photo(picture, name, pose),
            explanation or matcher.explain(picture, name, pose),
        )

    def _answer(
        self, photo: str, picture: Picture, poses: dict[str, Pose] | None, advice: str, top: int
    ) -> Identification:
        if not 1 <= top <= MAX_LEADERS:
            raise InputError(f"top must be from 1 to {MAX_LEADERS}, not {top}.")
        # Ranked as deeply as the run did, so that asking for fewer changes no verdict.
        depth, names = (
            max(top, self._index["top"]),
            self.objects if poses is None else sorted(poses),
        )
        scores = self._matcher.score(
            [picture], names, None if poses is None else [poses], top=depth
        )
        (leaders,) = merge_tiles([(names, scores)])
        ranking = self._matcher.rank(
            picture, leaders, poses or {}, top=depth, explained=1, advice=advice
        )
        best = ranking.candidates[0] if ranking.candidates else None
        evidence = (
            self._evidence(picture, best.object, best.pose, best.explanation) if best else None
        )
        return answer_of(photo, replace(ranking, candidates=ranking.candidates[:top]), evidence)

    def _describe_photo(
        self, path: Path, box: Any, camera: Any, light: Any, mask: Any, landmarks: Any
    ) -> PhotoFile:
        is_glass = self.options.material == "glass"
        if light is not None and not (len(light) == 3 and 0 < np.linalg.norm(light) < np.inf):
            raise InputError("The light is three numbers X,Y,Z that are not all zero.")
        if light is not None and is_glass and light[2] <= 0:
            raise InputError("The lamp must be on the camera's side of the glass, with Z above 0.")
        points = () if landmarks is None else tuple(tuple(point) for point in landmarks)
        names = self._index["landmarks"]
        if points and not names:
            raise InputError("This gallery has no landmarks. Leave out --landmarks.")
        if (points or is_glass) and names and np.shape(points) != (len(names), 2):
            raise InputError(f"Give --landmarks an X,Y for each of, in order: {', '.join(names)}.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give its photos one by one.")
        return PhotoFile(
            path,
            Path(mask) if mask else None,
            None if light is None else tuple(light),
            points,
            box=None if box is None else checked_box(box),
            camera=None if camera is None else checked_camera(camera),
        )

    def _read(self, file: PhotoFile) -> Picture:
        try:
            with blaming_the_machine(file.path):
                return read_picture(file, self.options, resolution=self._index["resolution"])
        except InputError as error:
            raise InputError(f"{file.path}: {error}") from error

    def _propose(self, picture: Picture, *, everything: bool = False) -> Proposal:
        if self._proposer is None:
            from specrec.recognition.proposals import Proposer

            self._proposer = Proposer(
                self.options.registration, self._index["segmenter"], download=True
            )
        return self._proposer.propose(picture, everything=everything)

    def _align(self) -> Aligner:
        if self._aligner is None:
            from specrec.store.aligners import open_aligner

            is_current = self._index["search_code"] == code_fingerprint(SEARCH_MODULE)
            files = self._files["shapes"], self._files["enrolments"] if is_current else None
            self._aligner = open_aligner(
                *files, self.options.registration, self._index["alignment"]
            )
        return self._aligner

    def _describe_method(self) -> dict[str, Any]:
        """The run's settings and models where they serve; otherwise objects are prepared anew."""
        kind = method_class(self.method)
        if kind.material != "any" and self._index["materials"] != [kind.material]:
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


def _choose_protocol(protocols: Sequence[str], chosen: str | None) -> str:
    if chosen is None and len(protocols) == 1:
        return protocols[0]
    if chosen is None or chosen not in protocols:
        raise InputError(f"Choose one of this gallery's with --protocol: {', '.join(protocols)}.")
    return chosen
