"""Rankings beside the truth."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from specrec.store.rankings import StoredRankings

COLUMNS = ["protocol", "method", "photo", "object", "predicted", "score", "runner_up", "verdict"]


def tabulate_predictions(
    protocol: str,
    method: str,
    batches: Mapping[str, StoredRankings],
    labels: Mapping[str, str],
    references: Collection[str],
) -> pd.DataFrame:
    """One row for each readable query, in the order of their names.

    `rank` is the true object's place from 1, or 0 if it is not among those ranked. `batch`
    names the files that hold the photo's arrays.
    """
    photos = np.array([photo for batch in batches.values() for photo in batch.photos], object)
    truth = np.array([labels[photo] for photo in photos], object)

    def joined(name: str, empty: tuple[int, ...]) -> np.ndarray:
        parts = [np.asarray(getattr(batch, name)) for batch in batches.values() if batch.photos]
        return np.concatenate(parts) if parts else np.empty(empty)

    objects = joined("objects", (0, 2)).astype(object)
    scores = joined("scores", (0, 2))
    is_truth = (objects == truth[:, None]) & (objects != "")
    table = pd.DataFrame(
        {
            "protocol": protocol,
            "method": method,
            "photo": photos,
            "object": truth,
            "predicted": objects[:, 0],
            "score": scores[:, 0],
            "runner_up": objects[:, 1],
            "verdict": joined("verdicts", (0,)).astype(object),
            "confidence": joined("confidence", (0,)),
            "tied": scores[:, 0] == scores[:, 1],
            "batch": [name for name, batch in batches.items() for _ in batch.photos],
            "rank": np.where(is_truth.any(axis=1), is_truth.argmax(axis=1) + 1, 0),
        }
    )
    return table[~table["photo"].isin(references)].sort_values("photo", ignore_index=True)
