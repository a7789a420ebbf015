"""Where to look in a picture, with a segmenter that is loaded only if some picture calls for it."""

from dataclasses import dataclass
from functools import cached_property

from specrec.files.weights import NO_SEGMENTER, find_weights
from specrec.pose.regions import needs_segmenter, propose_regions, propose_scene
from specrec.pose.segmenter import Segmenter
from specrec.scene import Picture, Region, Registration

_INSTALL = (
    "the backdrop is not plain: give a mask, or install the segmenter with pip install '.[scenes]'"
)
_ENABLE = (
    "the backdrop is not plain: give a mask, or run with `registration: auto` and a `segmenter`"
)


@dataclass(frozen=True)
class Proposal:
    regions: list[Region]
    advice: str = ""  # what would help, should the answer be no match


class Proposer:
    """`segmenter` names the weights, which serve only for photos from any viewpoint."""

    def __init__(
        self, registration: Registration, segmenter: str, *, download: bool = False
    ) -> None:
        self._name = segmenter if registration == "auto" else NO_SEGMENTER
        self._download = download

    def propose(self, picture: Picture, *, everything: bool = False) -> Proposal:
        if len(picture.landmarks):
            return Proposal([])
        regions = (propose_scene if everything else propose_regions)(
            picture, lambda: self._segmenter
        )
        if needs_segmenter(picture) and self._segmenter is None:
            return Proposal(regions, _ENABLE if self._name == NO_SEGMENTER else _INSTALL)
        return Proposal(regions)

    @cached_property
    def _segmenter(self) -> Segmenter | None:
        folder = find_weights(self._name, download=self._download)
        return None if folder is None else Segmenter(str(folder))
