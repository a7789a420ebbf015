"""One method against one protocol's gallery. All scoring goes through here."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from cachetools import LRUCache

from specrec.methods.base import Explanation, Method, Model, Scores, Verdict
from specrec.recognition.grids import View, gallery_object, photo_at, stack_pictures, view_at
from specrec.recognition.ranking import Candidate, Leaders, Ranking
from specrec.recognition.whereabouts import Whereabouts, locate, locate_on_rig
from specrec.scene import (
    Array,
    Enrolment,
    GalleryObject,
    Photos,
    Picture,
    Pose,
    Registration,
    Shape,
)

Poses = Mapping[str, Pose]
"""One picture's pose for each object on its shortlist."""

NOTHING_FOUND = "no object found"

_MODEL_BYTES = 512 * 2**20
_SHAPE_BYTES = 256 * 2**20
_MASKS = 512


class Matcher:
    """Scores, explains and ranks, holding a bounded part of the gallery in memory.

    `shapes`, `enrolments` and `models` map objects' names to values, and may read them on demand.
    Without `models`, objects are prepared as they are needed. `masks` spares a rig's rankings
    from reading whole shapes.
    """

    def __init__(
        self,
        method: Method,
        registration: Registration,
        shapes: Mapping[str, Shape],
        enrolments: Mapping[str, Enrolment],
        models: Mapping[str, Model] | None = None,
        masks: Mapping[str, Array] | None = None,
    ) -> None:
        self.method = method
        self._on_rig = registration == "rig"
        self._latest: tuple[Pose | None, str, View] | None = None
        self._shapes = shapes
        self._enrolments = enrolments
        self._models = models
        self._mask = lru_cache(_MASKS)(
            lambda name: self.shape(name).surface.mask if masks is None else masks[name]
        )
        self._held_models: LRUCache[str, Model] = LRUCache(_MODEL_BYTES, _model_bytes)
        self._held_shapes: LRUCache[str, Shape] = LRUCache(_SHAPE_BYTES, _shape_bytes)

    def shape(self, name: str) -> Shape:
        if name not in self._held_shapes:
            self._held_shapes[name] = self._shapes[name]
        return self._held_shapes[name]

    def view(self, name: str, pose: Pose | None) -> View:
        """The object at a pose. The latest is kept, since its model and its photo both need it."""
        if self._latest is None or self._latest[0] is not pose or self._latest[1] != name:
            self._latest = pose, name, view_at(self.shape(name), pose)
        return self._latest[2]

    def model(self, name: str, pose: Pose | None = None) -> Model:
        """The object's model. Every pose but those that show its front has a model of its own."""
        if pose is not None and not pose.is_front:
            return self.prepare(name, pose)
        if name in self._held_models:
            return self._held_models[name]
        model = self.prepare(name) if self._models is None else self._models[name]
        if _model_bytes(model) <= _MODEL_BYTES:
            self._held_models[name] = model
        return model

    def photo(self, picture: Picture, name: str, pose: Pose | None) -> Photos:
        """The picture on the object's grid."""
        if pose is None:
            return stack_pictures([picture])
        return photo_at(picture, self.view(name, pose)[0], pose)

    def score(
        self,
        pictures: Sequence[Picture],
        objects: Sequence[str],
        poses: Sequence[Poses] | None,
        *,
        top: int,
    ) -> Scores:
        """Take a first look at a tile. Off a rig, a pair without a pose scores infinity."""
        values = np.full((len(pictures), len(objects)), np.inf)
        is_bound = np.zeros(values.shape, bool)
        if poses is not None:
            # Where the method will rescore every pose, the search's own look serves as the first.
            is_short = [len(found) <= self.method.shortlist for found in poses]
            for row in np.flatnonzero(is_short).tolist():
                values[row] = [
                    poses[row][name].cost if name in poses[row] else np.inf for name in objects
                ]
            poses = [{} if short else found for short, found in zip(is_short, poses, strict=True)]
        calls = (
            self._rig_calls(pictures, objects)
            if poses is None
            else self._posed_calls(pictures, objects, poses)
        )
        for cells, models, photos in calls:
            scores = self.method.score(models, photos, top=top)
            values[cells], is_bound[cells] = scores.values, scores.is_bound
        return Scores(values, is_bound)

    def explain(self, picture: Picture, name: str, pose: Pose | None) -> Explanation:
        return self.method.explain(self.model(name, pose), self.photo(picture, name, pose))

    def rank(
        self,
        picture: Picture,
        leaders: Leaders,
        poses: Poses,
        *,
        top: int,
        explained: int,
        advice: str = "",
    ) -> Ranking:
        """Finish one photo: its `top` objects, of which the first `explained` carry evidence.

        `advice` is added to the reason for any verdict but a match.
        """
        if not leaders.objects:
            return Ranking((), _explained(Verdict("unknown", 0.0, NOTHING_FOUND), (), advice))
        rescored = max(self.method.shortlist, top) if self.method.shortlist else 0
        candidates = []
        for rank, name in enumerate(leaders.objects[: rescored or top]):
            pose, score, explanation = poses.get(name), leaders.scores[rank], None
            if rank < (rescored or explained):
                explanation = self.explain(picture, name, pose)
                score = explanation.score if rescored else score
            candidates.append(Candidate(name, float(score), pose, explanation))
        candidates.sort(key=lambda candidate: candidate.score)
        explanations = [each.explanation for each in candidates if each.explanation is not None]
        verdict = self.method.judge(explanations, leaders.scores) if rescored else None
        found = self._locate(picture, candidates[0].object, candidates[0].pose)
        return Ranking(
            tuple(candidates[:top]), verdict and _explained(verdict, candidates, advice), found
        )

    def prepare(self, name: str, pose: Pose | None = None) -> Model:
        return self.method.prepare(self.item(name, pose))

    def item(self, name: str, pose: Pose | None = None) -> GalleryObject:
        """The object as the method sees it."""
        view = self.view(name, pose)
        return gallery_object(
            self.shape(name), self._enrolments[name], view, pose, on_rig=self._on_rig
        )

    def _locate(self, picture: Picture, name: str, pose: Pose | None) -> Whereabouts:
        if pose is None:
            return locate_on_rig(picture, self._mask(name))
        return locate(picture, self.shape(name), self.view(name, pose)[0], pose)

    def _rig_calls(
        self, pictures: Sequence[Picture], objects: Sequence[str]
    ) -> Iterator[tuple[tuple, list[Model], Photos]]:
        """All photos against as many models at a time as memory allows."""
        photos = stack_pictures(pictures)
        models: list[Model] = []
        held = 0
        for end, name in enumerate(objects, 1):
            models.append(self.model(name))
            held += _model_bytes(models[-1])
            if held > _MODEL_BYTES / 2 or end == len(objects):
                yield np.s_[:, end - len(models) : end], models, photos
                models, held = [], 0

    def _posed_calls(
        self, pictures: Sequence[Picture], objects: Sequence[str], poses: Sequence[Poses]
    ) -> Iterator[tuple[tuple, list[Model], Photos]]:
        """One model at a time, against the photos that were aligned with it."""
        for column, name in enumerate(objects):
            aligned = [row for row, found in enumerate(poses) if name in found]
            share_a_model = aligned and poses[aligned[0]][name].is_front
            for rows in [aligned] if share_a_model else [[row] for row in aligned]:
                photos = [self.photo(pictures[row], name, poses[row][name]) for row in rows]
                model = self.model(name, poses[rows[0]][name])
                yield np.ix_(rows, [column]), [model], Photos.join(photos)


def _explained(verdict: Verdict, candidates: Sequence[Candidate], advice: str) -> Verdict:
    if verdict.label == "match":
        return verdict
    names = {f"{{{place}}}": each.object for place, each in enumerate(candidates)}
    reason = re.sub(r"\{\d+}", lambda mark: names.get(mark[0], mark[0]), verdict.reason)
    return replace(verdict, reason="; ".join(filter(None, [reason, advice])))


def _model_bytes(model: Model) -> int:
    return sum(np.asarray(array).nbytes for array in model.values())


def _shape_bytes(shape: Shape) -> int:
    parts = [shape.surface] if shape.mesh is None else [shape.surface, shape.mesh]
    return sum(
        array.nbytes
        for part in parts
        for array in vars(part).values()
        if isinstance(array, np.ndarray)
    )
