"""What the objects are made of, and what is painted on them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from specrec.scene import Array

Finish = Literal["glossy", "matte", "metal", "glass", "diffuse", "mirror"]
Pattern = Literal["plain", "bands", "scrolls", "dots", "clouds"]

# Linear R, G, B of a ground and of the paint that goes on it.
_PALETTE = (
    ((0.72, 0.72, 0.68), (0.04, 0.09, 0.38)),  # blue and white
    ((0.22, 0.45, 0.34), (0.06, 0.16, 0.12)),  # celadon
    ((0.58, 0.20, 0.08), (0.10, 0.05, 0.04)),  # terracotta
    ((0.70, 0.46, 0.10), (0.24, 0.09, 0.03)),  # amber
    ((0.06, 0.30, 0.42), (0.68, 0.66, 0.52)),  # turquoise
    ((0.40, 0.05, 0.06), (0.70, 0.55, 0.30)),  # oxblood
    ((0.09, 0.14, 0.42), (0.66, 0.66, 0.64)),  # cobalt
)
_PAINTED: tuple[Pattern, ...] = ("scrolls", "bands", "dots")
_ROUGHNESS = {"glossy": (0.08, 0.15), "matte": (0.4, 0.6), "metal": (0.15, 0.3)}


@dataclass(frozen=True)
class Glaze:
    finish: Finish
    ground: tuple[float, ...]  # linear R, G, B
    paint: tuple[float, ...]
    pattern: Pattern = "plain"
    phase: float = 0.0  # moves the pattern
    roughness: float = 0.0  # GGX alpha

    def albedo(self, around: Array, height: Array) -> Array:
        """Linear R, G, B (..., 3) on the wall. `around` is in radians from +z towards +x."""
        cover = self._cover(around + self.phase, height)[..., None]
        return ((1 - cover) * self.ground + cover * self.paint).astype(np.float32)

    def _cover(self, around: Array, y: Array) -> Array:
        """How thickly the paint lies, from 0 to 1."""
        if self.pattern == "plain":
            return np.zeros_like(y)
        if self.pattern == "clouds":
            swirl = np.sin(4 * around + 2 * np.sin(3 * y)) * np.sin(4.5 * y + np.sin(2 * around))
            return 0.5 + 0.5 * swirl * np.sqrt(np.maximum(1 - y**2, 0))  # fading at the poles
        frieze = 0.36 - abs(y + 0.15)  # like the others, positive where there is paint
        lines = np.maximum(0.025 - abs(frieze + 0.1), 0.04 - abs(y - 0.86))
        if self.pattern == "scrolls":
            vine = 0.045 - abs(y + 0.15 - 0.24 * np.sin(5 * around)) / 1.5
            buds = 0.085 - np.hypot(0.12 * np.cos(5 * around), y + 0.15 + 0.17 * np.sin(5 * around))
            figure = np.maximum(vine, buds)
        elif self.pattern == "dots":
            figure = np.minimum(frieze, 0.06 * (np.sin(8 * around) * np.sin(13 * (y + 0.15)) - 0.5))
        else:
            zigzag = 0.09 * np.arcsin(np.sin(7 * around))
            figure = np.maximum(0.07 - abs(y + 0.15 - zigzag), 0.03 - abs(frieze - 0.03))
        return np.clip(0.5 + np.maximum(figure, lines) / 0.025, 0, 1)


def family_glaze(rng: np.random.Generator, kind: int, finish: Finish, *, painted: bool) -> Glaze:
    ground, paint = np.array(_PALETTE[kind % len(_PALETTE)]) * rng.uniform(0.9, 1.1, 3)
    return Glaze(
        finish,
        tuple(ground**0.4 if finish == "metal" else ground),  # metals reflect most of the light
        tuple(paint),
        _PAINTED[kind % len(_PAINTED)] if painted else "plain",
        phase=rng.uniform(0, 2 * np.pi),
        roughness=rng.uniform(*_ROUGHNESS.get(finish, (0, 0))),
    )
