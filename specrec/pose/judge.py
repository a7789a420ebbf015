"""Weigh what was measured of a pose into evidence: a log likelihood, up to a constant."""

import json
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from specrec.pose.cues import Cues
from specrec.pose.fits import Fits
from specrec.pose.settings import CUES
from specrec.scene import Array

Stage = Literal["rough", "shaded", "exact", "final"]

FEATURES = {
    "outline on edges": "outline",
    "outline on the region's": "outline",
    "region's outline explained": "outline",
    "outlines' lengths differ": "outline",
    "photo's edges explained": "edges",
    "creases without an edge": "edges",
    "shading explained": "shading",
    "hue agrees": "colour",
    "paint agrees": "colour",
    "outline's precision": "outline",
    "creases' precision": "edges",
    "is glass": "",
    **{
        f"{size} patches {what}": "shading"
        for size in ("small", "medium", "large")
        for what in ("explained", "freedom")
    },
}
"""Each feature's cue. Only the final stage measures patches."""

AFTERWARDS = ("a feature differs", "relief differs", "distinctness", "is doubted")
"""What follows the features of a finished fit, for a method to weigh."""

WEIGHTS_FILE = Path(__file__).with_suffix(".json")
_USUAL_HUE, _WORST_HUE = 0.06, 0.2
_SHADING_GAIN = 2.5  # the weights were fitted mostly to metal and glass, where it says little
# People favour a scan's front, in scanning and in photographing: by these log odds and radians.
_FRONT_ODDS, _FRONT_SPREAD = 2.5, 0.2
_FEW_EDGES = 0.3  # of the region's perimeter; keeps the shares of a bare object near zero


def column_of(name: str) -> int:
    """Its place among the features of a finished fit."""
    return [*FEATURES, *AFTERWARDS].index(name)


def features_of(measures: Array, cues: Cues, is_glass: Array) -> Array:
    """The features of every stage, (n, 12), from `fitting.MEASURES`."""
    outline, in_region, length, creases, inner, shading, hue, paint, outline_near, creases_near = (
        measures.T
    )
    matched, few = creases * inner, _FEW_EDGES * cues.perimeter
    return np.column_stack(
        [
            outline,
            in_region,
            np.minimum(in_region * length / cues.perimeter, 1),
            np.abs(np.log((length + 1) / cues.perimeter)),
            matched / (np.maximum(cues.inner_length, matched) + few),
            (inner - matched) / (inner + few),
            shading,
            (hue > 0) * (_USUAL_HUE - np.minimum(hue, _WORST_HUE)),
            paint,
            outline / (outline_near + 0.02),
            (creases / (creases_near + 0.02) - 0.7) * inner / (inner + few),
            is_glass,
        ]
    )


class Judge:
    """Linear models for each stage, which the scripts in `training/` fit."""

    def __init__(self, cues: Collection[str] = CUES) -> None:
        self._cues = cues
        self._gains = np.array([float(cue in (*cues, "")) for cue in FEATURES.values()])
        self._gains[column_of("shading explained")] *= _SHADING_GAIN

    def uses(self, cue: str) -> bool:
        return cue in self._cues

    def weigh(self, fits: Fits, stage: Stage) -> Array:
        """Evidence, which compares poses in one region."""
        features = fits.features * self._gains[: fits.features.shape[1]]
        prior = _FRONT_ODDS * np.exp((fits.views[:, 2] - 1) / _FRONT_SPREAD**2)
        return features @ read_weights()["evidence"][stage] + prior


def presence(features: Array) -> Array:
    """The log odds that an object of the fitted kind is there, which compares regions too.

    `features` are those of rough fits, or of final ones.
    """
    stage = "final" if features.shape[-1] >= len(FEATURES) else "rough"
    *weights, bias = read_weights()["presence"][stage]
    return features[..., : len(weights)] @ weights + bias


@cache
def read_weights() -> dict[str, dict[str, list[float]]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
