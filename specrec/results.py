"""Reading a finished run from Python."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from specrec.errors import InputError
from specrec.gallery import Gallery
from specrec.methods.registry import method_folder
from specrec.scene import Array
from specrec.store.data_frames import read_data_frame
from specrec.store.hdf5 import open_file
from specrec.store.poses import read_poses_of
from specrec.store.rankings import read_stored_evidence

_EVALUATION = "evaluation.h5"


@dataclass(frozen=True)
class StoredEvidence:
    """One photo against one of its best objects, on its grid. None where a method has none."""

    object: str
    score: float
    normals: Array  # (H, W, 3)
    mask: Array  # (H, W)
    basis: Array | None  # (pixels, harmonics)
    lighting: Array | None  # (harmonics,)
    light: Array | None  # (3,)
    highlights: Array | None  # (H, W)
    residual: Array  # (H, W)


def read_predictions(folder: str | PathLike[str]) -> pd.DataFrame:
    """The predictions in one dataset's results, or in all those in a run's folder."""
    folder = Path(folder)
    paths = [*folder.glob(_EVALUATION)] or sorted(folder.glob(f"*/{_EVALUATION}"))
    if not paths:
        raise InputError(f"{folder} holds no predictions. `specrec run` makes them in its --out.")
    tables = {}
    for path in paths:
        with open_file(path) as file:
            tables[path.resolve().parent.name] = read_data_frame(file, "predictions")
    table = pd.concat(tables, names=["dataset", None]).reset_index("dataset")
    text = dict.fromkeys(table.select_dtypes("category"), str)
    return table.astype(text).reset_index(drop=True)


def read_evidence(
    folder: str | PathLike[str],
    photo: str,
    *,
    protocol: str | None = None,
    method: str | None = None,
    rank: int = 1,
) -> StoredEvidence:
    """What a run stored for a query, named as in its sheet, and its object of that `rank`."""
    gallery = Gallery(folder, protocol=protocol, method=method)
    table = read_predictions(folder)
    queries = table.get("query", table["photo"])  # format 1 has one query for each photo
    is_named = (queries == photo) | (table["photo"] == photo)
    rows = table[
        is_named & (table["protocol"] == gallery.protocol) & (table["method"] == gallery.method)
    ]
    if len(rows) > 1:
        raise InputError(f"{photo!r} has several rows. Name one: {'; '.join(queries[rows.index])}")
    if rows.empty:
        raise InputError(
            f"{gallery.method} has no query {photo!r} in the protocol {gallery.protocol!r}. "
            "Name the photo as predictions.csv does."
        )
    photo = queries[rows.index[0]]
    files = f"{rows.iloc[0].get('batch', '*')}.h5"  # format 1 does not say which
    rankings = gallery.folder / "methods" / method_folder(gallery.method) / "rankings"
    for path in rankings.glob(files):
        if found := read_stored_evidence(path, gallery.protocol, photo, rank - 1):
            name = found["object"]
            pose = read_poses_of(list(gallery.folder.glob(f"poses/{files}")), photo, name).get(name)
            surface, model = gallery.item(name, pose).surface, gallery.model(name, pose)
            return StoredEvidence(
                normals=surface.normals, mask=surface.mask, basis=model.get("basis"), **found
            )
    raise InputError(
        f"No evidence is stored for {photo!r} at rank {rank}. "
        "Either it could not be aligned, or the setting `evidence` was lower."
    )
