"""The linear models behind `confidence`, which the scripts in `training/` fit."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from specrec.scene import Array

WEIGHTS_FILE = Path(__file__).with_suffix(".json")


def log_odds_of(model: str, features: Sequence[float] | Array) -> float:
    *weights, bias = read_models()[model]
    return float(np.dot(weights, features)) + bias


def logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


@cache
def read_models() -> dict[str, list[float]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
