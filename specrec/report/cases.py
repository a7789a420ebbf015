"""One photo with the objects that were fitted to it."""

from dataclasses import dataclass

from specrec.scene import Array


@dataclass(frozen=True)
class Fit:
    """One row of a case's panels."""

    object: str
    role: str  # answer, true object or runner-up
    score: float


@dataclass(frozen=True)
class Case:
    kind: str  # failure, success or unlabelled
    photo: str
    protocol: str
    truth: str
    verdict: str
    rank: int  # of the true object; 0 if it is not among those ranked
    fits: list[Fit]
    panels: dict[str, list[Array | None]]  # by title, a picture for each fit
    remark: str = ""
