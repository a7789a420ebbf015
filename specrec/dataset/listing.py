"""What a layout finds on disk, before protocols and landmarks are worked out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from specrec.dataset.model import ModelInfo, ObjectRow, PhotoRow, Problem
from specrec.dataset.paths import Locator
from specrec.scene import Material

Severity = Literal["error", "skip", "warning"]


@dataclass
class Listing:
    locator: Locator
    objects: list[ObjectRow] = field(default_factory=list)
    photos: list[PhotoRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # For messages: the sheet and row, if any, that each name came from.
    object_places: dict[str, tuple[str, int]] = field(default_factory=dict)
    photo_places: dict[str, tuple[str, int]] = field(default_factory=dict)
    refused: list[Problem] = field(default_factory=list)
    landmarks: tuple[str, ...] = ()
    materials: dict[str, Material] = field(default_factory=dict)  # of the objects that state one
    models: dict[str, ModelInfo] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.locator.folder

    def report(
        self,
        file: str,
        problem: str,
        remedy: str,
        row: int | None = None,
        *,
        severity: Severity = "error",
    ) -> None:
        self.problems.append(Problem(file, problem, remedy, row, severity))

    def refuse(self, photo: str, problem: str, remedy: str) -> None:
        """Report a query that is left out."""
        self.report(photo, problem, remedy, severity="skip")
        self.refused.append(self.problems[-1])
