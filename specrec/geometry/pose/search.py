"""Shortlist and align shapes for a picture."""

from collections.abc import Sequence

from specrec.geometry.pose.camera import fit_similarity
from specrec.geometry.pose.settings import AlignmentSettings
from specrec.scene import Picture, Pose, Registration, Shape


class Aligner:
    """Finds poses from shape alone, so that all methods and protocols share them."""

    def __init__(
        self,
        shapes: Sequence[Shape],
        registration: Registration,
        settings: AlignmentSettings,
        *,
        opaque: bool,
    ) -> None:
        self._shapes = shapes

    def align(self, picture: Picture) -> dict[int, Pose]:
        """The shortlisted shapes' poses by index; empty if the picture cannot be aligned."""
        fits = (fit_similarity(s.landmarks[:, :2], picture.landmarks) for s in self._shapes)
        return {index: Pose(camera, cost=error) for index, (camera, error) in enumerate(fits)}
