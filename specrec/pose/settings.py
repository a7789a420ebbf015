"""The config's keys for alignment."""

from dataclasses import dataclass

CUES = ("outline", "edges", "colour", "shading")


@dataclass(frozen=True)
class AlignmentSettings:
    shortlist: int = 8  # objects that get a pose for each photo
    refine: bool = True  # False keeps the landmarks' own fit, as the 2003 paper does
    cues: tuple[str, ...] = CUES  # what the search weighs; fewer only for an ablation

    def __post_init__(self) -> None:
        if type(self.shortlist) is not int or self.shortlist < 1:
            raise ValueError(f"shortlist must be a whole number above 0, not {self.shortlist!r}")
        if not isinstance(self.refine, bool):
            raise ValueError(f"refine must be true or false, not {self.refine!r}")
        if not self.cues or not set(self.cues) <= set(CUES):
            raise ValueError(f"cues must be some of {', '.join(CUES)}")
