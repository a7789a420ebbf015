"""Tables of answers as poses: for BOP's recalls, and for its results file."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from specrec.dataset.model import Instance
from specrec.evaluation.pose_errors import ErrorModel
from specrec.evaluation.pose_recall import Estimate, PhotoPoses, average_recalls, detection_rates
from specrec.files.records import Intrinsics

Estimates = Mapping[str, list[Estimate]]
"""By the query's name."""


@dataclass(frozen=True)
class Truth:
    """What is known of one query's scene."""

    instances: tuple[Instance, ...]
    camera: Intrinsics | None
    width: int


def estimates_in(answers: pd.DataFrame) -> Estimates:
    """A method without a confidence is ranked by its score, turned so that higher is better."""
    estimates = defaultdict(list)
    for row in answers[answers["R"] != ""].itertuples():
        rotation, translation = (tuple(map(float, cell.split())) for cell in (row.R, row.t))
        score = 1 / (1 + row.score) if pd.isna(row.confidence) else row.confidence
        estimates[row.query].append(Estimate(row.predicted, score, rotation, translation))
    return estimates


def pose_rates(
    estimates: Estimates,
    truths: Mapping[str, Truth],
    models: Mapping[str, ErrorModel],
    *,
    detects: bool,
) -> dict[str, float]:
    """The columns that true poses add to the rates. Empty without any."""
    if not truths:
        return {}
    photos = [
        PhotoPoses(each.instances, estimates.get(name, []), each.camera, each.width)
        for name, each in truths.items()
    ]
    recalls = average_recalls(photos, models)
    rates = {"ar_mssd": recalls.mssd, "ar_mspd": recalls.mspd}
    if detects:
        found = detection_rates(photos, models)
        rates |= {"detection_precision": found.precision, "detection_recall": found.recall}
    return rates
