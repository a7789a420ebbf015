"""What a gallery says of a photo."""

from dataclasses import dataclass

import numpy as np

from specrec.methods.base import Explanation
from specrec.recognition.ranking import Candidate, Ranking
from specrec.recognition.whereabouts import in_picture
from specrec.scene import Array, Photos, Picture, Pose, Surface


@dataclass(frozen=True)
class Evidence:
    """All that can be shown of one photo against one object."""

    object: str
    picture: Picture
    pose: Pose | None  # None on a rig
    surface: Surface
    photo: Photos  # the picture on the surface's grid
    explanation: Explanation

    @property
    def mask(self) -> Array:
        """The pixels of `picture` that the object covers, hidden ones included."""
        import cv2

        pixels = in_picture(self.surface, self.pose)
        mask = np.zeros(self.picture.clipped.shape, np.uint8)
        columns, rows = np.rint(pixels).astype(int).T
        is_inside = (rows >= 0) & (rows < len(mask)) & (columns >= 0) & (columns < len(mask.T))
        mask[rows[is_inside], columns[is_inside]] = 1
        # The grid may be coarser than the picture.
        gaps = np.linalg.norm(np.diff(pixels, axis=0), axis=1)
        side = 2 * int(np.ceil(np.median(gaps))) + 1 if len(gaps) else 1
        return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8)) > 0


@dataclass(frozen=True)
class Identification:
    """Each is None where it is not known."""

    photo: str
    predicted: str | None = None  # None if the photo could not be aligned
    verdict: str | None = None  # match, ambiguous or unknown; None for a method that gives none
    candidates: tuple[Candidate, ...] = ()  # best first
    evidence: Evidence | None = None  # for the best
    confidence: float | None = None  # the probability that `predicted` is right
    reason: str | None = None  # why the verdict is not match
    box: tuple[float, ...] | None = None  # x, y, width and height: as given, or else as found
    camera: tuple[float, ...] | None = None  # fx, fy, cx and cy: as given, or else as estimated
    R: Array | None = None  # (3, 3); R x + t takes a point of the scan to the camera's axes
    t: Array | None = None  # (3,) in the scan's units


def answer_of(photo: str, ranking: Ranking, evidence: Evidence | None) -> Identification:
    box, camera, rotation, translation = (
        each if np.isfinite(each).all() else None for each in vars(ranking.whereabouts).values()
    )
    verdict = ranking.verdict
    return Identification(
        photo,
        ranking.candidates[0].object if ranking.candidates else None,
        verdict.label if verdict else None,
        ranking.candidates,
        evidence,
        verdict.confidence if verdict else None,
        verdict.reason or None if verdict else None,
        None if box is None else tuple(box.tolist()),
        None if camera is None else tuple(camera.tolist()),
        rotation,
        translation,
    )
