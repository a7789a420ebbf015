"""The pose search, by objects' names."""

from collections.abc import Mapping
from typing import Any

from specrec.dataset.model import Options
from specrec.pose.search import Aligner
from specrec.pose.settings import AlignmentSettings
from specrec.scene import Array, Picture, Pose, Shape


class BlockAligner:
    """Finds the poses of one block's objects in pictures.

    `searches` holds what `prepare_shape` made of each shape, and is made here if None.
    """

    def __init__(
        self,
        shapes: Mapping[str, Shape],
        searches: Mapping[str, dict[str, Array]] | None,
        options: Options,
        settings: Mapping[str, Any],
    ) -> None:
        self._names = list(shapes)
        self._aligner = Aligner(
            [shapes[name] for name in self._names],
            options.registration,
            AlignmentSettings(**settings),
            opaque=options.material == "opaque",
            prepared=None if searches is None else [searches[name] for name in self._names],
        )

    def align(self, picture: Picture) -> dict[str, Pose]:
        return {self._names[index]: pose for index, pose in self._aligner.align(picture).items()}
