"""The small models behind verdicts, which the scripts in `training/` fit."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from specrec.scene import Array

WEIGHTS_FILE = Path(__file__).with_suffix(".json")


def chance(model: list[list[float]], features: Sequence[float] | Array) -> float:
    """A model is rows of a tanh unit's weights, bias and worth; and then a bias of its own."""
    *rows, (bias,) = model
    units = np.array(rows)
    return logistic(np.tanh(units[:, :-2] @ features + units[:, -2]) @ units[:, -1] + bias)


def logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


@cache
def read_models() -> dict[str, Any]:
    return json.loads(WEIGHTS_FILE.read_bytes())
