"""What a generated gallery holds, and the galleries that have a name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from specrec.demo.studio import Backdrop
from specrec.errors import InputError
from specrec.scene import Registration


@dataclass(frozen=True)
class Recipe:
    """Lengths are in units of half an object's height, and angles in degrees."""

    seed: int = 0
    objects: int = 20
    photos: int = 80  # in all; each object's first two are its `frontal` and `side` references
    size: int = 128  # pixels
    suffix: Literal[".png", ".jpg"] = ".png"
    samples: int = 9  # paths per pixel and pass

    family_size: int = 4
    relief: float = 3.0  # typical slope of the relief that tells a family's members apart
    spread: float = 0.0  # relative difference between their outlines
    fittings: bool = False  # handles, spouts and oval sections
    finish: Literal["glossy", "matte", "metal", "glass"] = "glossy"
    painted: float = 0.0  # share of the families that have a pattern

    scan_grid: tuple[int, int] = (72, 120)  # vertices along and around the axis
    scan_noise: float = 0.001

    registration: Registration = "rig"
    # Off a rig, "loose" photos differ in size, some have perspective and some are rolled by any
    # angle, while scans come in metres or millimetres with any origin.
    framing: Literal["tidy", "loose"] = "tidy"
    tilt: float = 0.0  # the most by which the camera looks down

    backdrops: tuple[Backdrop, ...] = ("plain",)
    ambient: float = 0.05  # relative to the lamp
    panoramas: Path | None = None  # a folder of .hdr files that light the queries

    def __post_init__(self) -> None:
        if min(self.objects, self.family_size, self.samples) < 1 or self.seed < 0:
            raise InputError("objects, family_size and samples must be positive, and seed from 0.")
        if self.photos < 2 * self.objects:
            raise InputError(f"{self.objects} objects need {2 * self.objects} photos or more.")
        if self.size < 16:
            raise InputError("size must be 16 pixels or more.")
        if self.scan_grid[0] * self.scan_grid[1] > 50_000:
            raise InputError("scan_grid may hold 50,000 vertices at most.")


_TURNED = Recipe(seed=16, registration="turntable", relief=6.0, fittings=True, painted=0.2)

RECIPES = {
    "pottery": Recipe(
        seed=1,
        objects=21,
        photos=84,
        size=192,
        suffix=".jpg",
        family_size=3,
        relief=5.0,
        spread=0.015,
        painted=0.45,
        scan_grid=(64, 84),
        registration="landmarks",
        ambient=0.07,
    ),
    "glassware": Recipe(
        seed=2,
        objects=9,
        photos=36,
        size=160,
        suffix=".jpg",
        samples=64,
        family_size=3,
        relief=2.0,
        spread=0.04,
        finish="glass",
        scan_grid=(80, 56),
        scan_noise=0.0004,
        backdrops=("busy",),
    ),
    "metal": Recipe(seed=11, finish="metal"),
    "matte": Recipe(seed=12, finish="matte"),
    "painted": Recipe(seed=13, painted=1.0),
    "room": Recipe(seed=14, painted=0.2, samples=16),
    "free": Recipe(
        seed=15,
        registration="frontal",
        framing="loose",
        painted=0.2,
        backdrops=("plain", "cloth"),
        ambient=0.02,
    ),
    "turned": _TURNED,
    "tilted": replace(_TURNED, seed=17, tilt=20.0),
}
