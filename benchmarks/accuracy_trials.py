"""Datasets with `rig` registration, held in memory for the accuracy benchmarks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.methods.base import Explanation, Method
from specrec.recognition.matcher import Matcher
from specrec.recognition.ranking import Ranking, merge_tiles
from specrec.scene import Enrolment, Picture, Placed, Pose, Shape

RESOLUTION = 128


@dataclass(frozen=True)
class Trial:
    """One protocol of one dataset."""

    name: str
    shapes: dict[str, Shape]
    enrolments: dict[str, Enrolment]
    queries: list[Picture]
    labels: list[str]

    def matcher(self, method: Method) -> Matcher:
        return _RememberingMatcher(method, self)


class _RememberingMatcher(Matcher):
    """Explains each of a trial's pairs once, however many galleries it is ranked in."""

    def __init__(self, method: Method, trial: Trial) -> None:
        super().__init__(method, "rig", trial.shapes, trial.enrolments)
        self._explained: dict[tuple[int, str], tuple[Picture, Explanation]] = {}

    def explain(self, picture: Picture, name: str, pose: Pose | None) -> Explanation:
        key = id(picture), name  # the picture is kept too, so that its id is never reused
        if key not in self._explained:
            full = super().explain(picture, name, pose)
            brief = Explanation(full.score, np.empty((0, 0)), details=full.details)
            self._explained[key] = picture, brief
        return self._explained[key][1]


def read_trials(folder: Path) -> Iterator[Trial]:
    dataset = load_dataset(folder)
    options = dataset.options
    shapes = {
        row.name: read_shape(row.scan, options, resolution=RESOLUTION) for row in dataset.objects
    }
    photos = [
        (row, read_picture(row.file, options, resolution=RESOLUTION)) for row in dataset.photos
    ]
    for protocol in dataset.protocols:
        references: dict[str, list[Placed]] = {name: [] for name in shapes}
        queries, labels = [], []
        for row, picture in photos:
            if row.reference == protocol:
                references[row.label].append(Placed(picture, None))
            elif row.label in shapes:
                queries.append(picture)
                labels.append(row.label)
        enrolments = {name: Enrolment(tuple(references[name]), None, None) for name in shapes}
        yield Trial(f"{dataset.name} {protocol}", shapes, enrolments, queries, labels)


def rank(
    matcher: Matcher, pictures: Sequence[Picture], objects: Sequence[str]
) -> Iterator[Ranking]:
    """Rank the pictures against some of the objects, as a run does."""
    first_look = matcher.score(pictures, objects, None, top=1)
    for picture, leaders in zip(pictures, merge_tiles([(objects, first_look)]), strict=True):
        yield matcher.rank(picture, leaders, {}, top=1, explained=1)


def percent(outcomes: Sequence[bool]) -> str:
    return f"{100 * np.mean(outcomes):.1f}" if len(outcomes) else "–"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header)):
        print("|", " | ".join(row), "|")
    for cells in rows:
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()
