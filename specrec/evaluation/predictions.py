"""Rankings beside the truth."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from specrec.files.hints import BOX_COLUMNS, CAMERA_COLUMNS
from specrec.store.rankings import StoredRankings

COLUMNS = [
    *("protocol", "method", "photo", "object", "predicted", "score", "runner_up", "verdict"),
    *("confidence", "reason", *BOX_COLUMNS, *CAMERA_COLUMNS, "R", "t"),
]


def tabulate_answers(
    protocol: str,
    method: str,
    batches: Mapping[str, StoredRankings],
    sheet: pd.DataFrame,
    references: Collection[str],
) -> pd.DataFrame:
    """One row for each answer, in the order of the queries' names and then from the surest.

    `sheet` has each query's `photo`, `label` and `box`, by its name. `rank` is the true object's
    place from 1, or 0 if it is not among those ranked. `batch` names the files with its arrays.
    """
    queries = np.array([name for batch in batches.values() for name in batch.photos], object)
    rows = sheet.loc[queries]
    truth = rows["label"].to_numpy(object)

    def joined(name: str, *tail: int) -> np.ndarray:
        parts = [np.asarray(getattr(batch, name)) for batch in batches.values() if batch.photos]
        return np.concatenate(parts) if parts else np.empty((0, *tail))

    objects, scores, boxes = (
        joined("objects", 2).astype(object),
        joined("scores", 2),
        joined("box", 4),
    )
    is_boxed = rows["box"].notna().to_numpy()
    boxes[is_boxed] = np.reshape(rows["box"][is_boxed].tolist(), (-1, 4))
    is_truth = (objects == truth[:, None]) & (objects != "")
    table = pd.DataFrame(
        {
            "protocol": protocol,
            "method": method,
            "photo": rows["photo"].to_numpy(object),
            "object": truth,
            "predicted": objects[:, 0],
            "score": scores[:, 0],
            "runner_up": objects[:, 1],
            "verdict": joined("verdicts").astype(object),
            "confidence": joined("confidence"),
            "reason": joined("reasons").astype(object),
            **dict(zip(BOX_COLUMNS, boxes.T, strict=True)),
            **dict(zip(CAMERA_COLUMNS, joined("intrinsics", 4).T, strict=True)),
            "R": _cells(joined("R", 3, 3).reshape(-1, 9)),
            "t": _cells(joined("t", 3)),
            "tied": scores[:, 0] == scores[:, 1],
            "query": queries,
            "batch": [name for name, batch in batches.items() for _ in batch.photos],
            "rank": np.where(is_truth.any(axis=1), is_truth.argmax(axis=1) + 1, 0),
        }
    )
    table = table[~table["query"].isin(references)]
    return table.sort_values(
        ["query", "confidence"], ascending=[True, False], kind="stable", ignore_index=True
    )


def _cells(rows: np.ndarray) -> np.ndarray:
    """Each row's numbers with spaces between, or nothing where they are not known."""
    cells = np.full(len(rows), "", object)
    for index in np.flatnonzero(np.isfinite(rows).all(axis=1)):
        cells[index] = " ".join(f"{value:.12g}" for value in rows[index])
    return cells
