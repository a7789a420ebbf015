"""What a recognition method provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from specrec.scene import Array, GalleryObject, Material, Photos

Model = dict[str, Array]
"""What a method keeps of one object. It is stored in HDF5."""


@dataclass(frozen=True)
class Scores:
    """Photos against objects. Lower is better, and exposure has no effect."""

    values: Array  # (photos, objects) float64, never NaN
    is_bound: Array  # (photos, objects) bool: the score is only known to be at least this

    @staticmethod
    def exact(values: Array) -> Scores:
        return Scores(np.asarray(values, np.float64), np.zeros(values.shape, bool))


@dataclass(frozen=True)
class Explanation:
    """How one object accounts for one photo. Images are in the photo's units, zero outside."""

    score: float
    residual: Array  # (H, W) signed: the photo less the rendering, or the method's own error map
    diffuse: Array | None = None  # (H, W) or (H, W, 3)
    specular: Array | None = None  # shaped like `diffuse`
    highlights: Array | None = None  # (H, W) bool
    lighting: Array | None = None  # coefficients of real harmonics, as many for every pair
    light: Array | None = None  # (3,) towards the dominant lamp
    details: dict[str, Any] = field(default_factory=dict)  # the method's own; not stored


@dataclass(frozen=True)
class Verdict:
    label: Literal["match", "ambiguous", "unknown"]
    confidence: float  # the probability that the best object is the right one
    reason: str = ""  # why it is no match; `{0}`, `{1}` and so on stand for the leaders' names


class Method(ABC):
    """Prepare an object, score photos against objects, explain one pair.

    A pair's score depends on that object and photo alone, never on the rest of the call.
    """

    material: ClassVar[Material | Literal["any"]] = "opaque"
    needs: ClassVar[Literal["nothing", "albedo or reference", "reference"]] = "reference"
    runs_by_default: ClassVar[bool] = True
    seconds_per_pair: ClassVar[float] = 1e-5  # rough, at 128 pixels; sizes cluster jobs
    derived: ClassVar[tuple[str, ...]] = ()  # arrays that are stored for users, and never read back

    @dataclass(frozen=True)
    class Settings:
        """The method's keys in the config. `__post_init__` raises ValueError for a bad value."""

    def __init__(self, **settings: Any) -> None:
        self.settings: Any = self.Settings(**settings)

    @property
    def shortlist(self) -> int:
        """If positive, `score` is only a first look, and `explain` rescores this many leaders.

        Off a rig, if no more objects than this have a pose, the poses' costs are the first look.
        """
        return 0

    @abstractmethod
    def prepare(self, item: GalleryObject) -> Model:
        """Do all the work that needs no query."""

    def condense(self, model: Model) -> Model:
        """The model as it is stored. Only its `derived` arrays may lose anything."""
        return model

    def restore(self, stored: Model) -> Model:
        """The model, from all but its `derived` arrays."""
        return stored

    @abstractmethod
    def score(self, models: Sequence[Model], photos: Photos, *, top: int) -> Scores:
        """Score every pair. Objects that cannot be among a photo's `top` best may get a bound."""

    @abstractmethod
    def explain(self, model: Model, photo: Photos) -> Explanation:
        """Fit one pair in full. `photo` is a batch of one."""

    def judge(self, leaders: Sequence[Explanation], scores: Array) -> Verdict | None:
        """Say whether to trust the best of the rescored `leaders`, which come best first.

        `scores` holds the photo's finite first-look scores against the gallery, in rising order.
        """
        return None
