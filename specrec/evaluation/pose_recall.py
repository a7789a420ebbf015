"""Estimated poses against the true ones: BOP's average recalls, and detection's two rates."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from specrec.dataset.model import Instance
from specrec.evaluation.pose_errors import ErrorModel, mspd, mssd, pose_matrix, project
from specrec.files.records import Intrinsics
from specrec.scene import Array

_MSSD_THRESHOLDS = np.arange(1, 11) * 0.05  # of the diameter
_MSPD_THRESHOLDS = np.arange(1, 11) * 5.0  # pixels, in a photo of the standard width
_STANDARD_WIDTH = 640
_LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class Estimate:
    object: str
    score: float  # higher is better
    rotation: tuple[float, ...]  # nine numbers, row by row
    translation: tuple[float, ...]


@dataclass(frozen=True)
class PhotoPoses:
    """One query's truth beside what a method said. A query without an answer has no estimates."""

    truth: Sequence[Instance]
    estimates: Sequence[Estimate]
    camera: Intrinsics | None  # the true one
    width: int  # of the photo, in pixels


@dataclass(frozen=True)
class AverageRecalls:
    """NaN where there is nothing to measure. MSPD covers the photos whose camera is known."""

    mssd: float
    mspd: float
    instances: int  # that had to be found


@dataclass(frozen=True)
class DetectionRates:
    precision: float
    recall: float


def average_recalls(
    photos: Iterable[PhotoPoses], models: Mapping[str, ErrorModel]
) -> AverageRecalls:
    """The share of the instances that are found, averaged over BOP's ten thresholds.

    Of each object in a photo, only as many estimates are tried as instances count, the best-scored
    first. An instance of an object that is not in `models` is a miss.
    """
    by_surface: list[float] = []
    by_projection: list[float] = []
    for photo in photos:
        for name, instances, estimates in _by_object(photo):
            wanted = [each for each in instances if each.counts]
            tried = estimates[: len(wanted)] if name in models else []
            surface, projection = np.zeros((2, len(tried), len(wanted)))
            if tried:
                model = models[name]
                surface = _table(partial(mssd, model), tried, wanted) / model.diameter
                if photo.camera is not None:
                    pixels = _table(partial(mspd, model, camera=photo.camera), tried, wanted)
                    projection = pixels * _STANDARD_WIDTH / photo.width
            by_surface.extend(_found(surface, _MSSD_THRESHOLDS))
            if photo.camera is not None:
                by_projection.extend(_found(projection, _MSPD_THRESHOLDS))
    return AverageRecalls(_mean(by_surface), _mean(by_projection), len(by_surface))


def detection_rates(
    photos: Iterable[PhotoPoses], models: Mapping[str, ErrorModel]
) -> DetectionRates:
    """How many estimates are right, and how many instances are found, whatever their rotation.

    An estimate is right if it names the object, and the boxes round the model at the two poses
    share over half of their union. One that finds an instance which does not count is neither
    right nor wrong. Photos without a camera are left out.
    """
    right: list[float] = []
    found: list[float] = []
    for photo in photos:
        if photo.camera is None:
            continue
        for name, instances, estimates in _by_object(photo):
            apart = np.ones((len(estimates), len(instances)))
            if name in models:
                overlap = partial(_overlap, models[name], photo.camera)
                apart -= _table(overlap, estimates, instances)
            counts = np.array([each.counts for each in instances], bool)
            matched = match(apart[:, counts], 1 - _LEAST_OVERLAP)
            spare = apart[matched < 0][:, ~counts]
            right += [1.0] * int((matched >= 0).sum())
            right += [0.0] * int((match(spare, 1 - _LEAST_OVERLAP) < 0).sum())
            found.extend(np.isin(np.arange(counts.sum()), matched))
    return DetectionRates(_mean(right), _mean(found))


def match(errors: Array, threshold: float) -> Array:
    """Each row in turn takes the free column of least error below `threshold`, or else -1."""
    free = np.ones(errors.shape[1], bool)
    taken = np.full(len(errors), -1)
    for row, each in enumerate(errors):
        if len(near := np.flatnonzero(free & (each < threshold))):
            taken[row] = near[each[near].argmin()]
            free[taken[row]] = False
    return taken


def _by_object(photo: PhotoPoses) -> Iterator[tuple[str, list[Instance], list[Estimate]]]:
    ranked = sorted(photo.estimates, key=lambda each: -each.score)
    for name in sorted({each.object for each in photo.truth} | {each.object for each in ranked}):
        instances = [each for each in photo.truth if each.object == name]
        yield name, instances, [each for each in ranked if each.object == name]


def _table(
    measure: Callable[[Array, Array], float],
    estimates: Sequence[Estimate],
    instances: Sequence[Instance],
) -> Array:
    guesses = [pose_matrix(each.rotation, each.translation) for each in estimates]
    truths = [pose_matrix(each.rotation, each.translation) for each in instances]
    values = [measure(guess, truth) for guess in guesses for truth in truths]
    return np.reshape(values, (len(guesses), len(truths)))


def _found(errors: Array, thresholds: Array) -> Array:
    """For each instance, the share of the thresholds at which an estimate takes it."""
    instances = np.arange(errors.shape[1])
    return np.mean([np.isin(instances, match(errors, each)) for each in thresholds], axis=0)


def _overlap(model: ErrorModel, camera: Intrinsics, estimate: Array, truth: Array) -> float:
    """Intersection over union of the boxes round the model at two poses."""
    pixels = project(np.array([estimate, truth]), model.points, camera)
    low, high = pixels.min(axis=1), pixels.max(axis=1)
    shared = (high.min(axis=0) - low.max(axis=0)).clip(0).prod()
    return float(shared / ((high - low).prod(axis=1).sum() - shared))


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if values else np.nan
