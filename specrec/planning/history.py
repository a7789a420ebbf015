"""What a results folder remembers of a dataset: where it was, and how it was grouped."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from specrec.errors import InputError
from specrec.files.atomic import read_record
from specrec.planning.groups import Members
from specrec.planning.job import STATE
from specrec.store.names import GALLERY

_GROUPS = {"batches": "photos", "blocks": "shapes"}  # each with the folder of its first file


@dataclass
class History:
    places: list[str] = field(default_factory=list)  # absolute, and as seen from the results
    content: dict[str, list[str]] = field(default_factory=dict)  # digests of batches' and blocks'
    batches: dict[str, Members] = field(default_factory=dict)
    blocks: dict[str, Members] = field(default_factory=dict)


def history_file(results: Path, folder: str) -> Path:
    return results / STATE / "datasets" / f"{folder}.json"


def read_history(results: Path, folder: str) -> History:
    """Without the groups that are of no more use."""
    history = History(**read_record(history_file(results, folder)))
    for kind, home in _GROUPS.items():
        groups, current = getattr(history, kind), set(history.content.get(kind, ()))
        for group in list(groups):
            is_stored = (results / folder / home / f"{group}.h5").exists()
            if not is_stored and current.isdisjoint(groups[group].values()):
                del groups[group]
    return history


def places_of(source: Path, results: Path) -> list[str]:
    return [str(source.resolve()), os.path.relpath(source.resolve(), results.resolve())]


def refuse_another_dataset(before: History, now: History, folder: Path) -> None:
    """A dataset may be edited in place, moved or copied, but not replaced by a namesake."""
    holds_results = any((folder / name).exists() for name in (GALLERY, "predictions.csv"))
    if not (holds_results and before.places) or set(before.places) & set(now.places):
        return
    has_moved = not Path(before.places[0]).exists()
    for kind, digests in before.content.items():
        kept = len(set(digests) & set(now.content[kind]))
        if kept < len(digests) * (0.5 if has_moved else 1):
            raise InputError(
                f"{folder.resolve()} holds the results of another dataset of this name, "
                f"{before.places[0]}. To keep both, rename {now.places[0]} or choose another --out."
            )
