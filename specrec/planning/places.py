"""Where a run may write."""

from collections.abc import Sequence
from pathlib import Path

from specrec.errors import InputError
from specrec.planning.job import STATE

_RESERVED_NAMES = ("logs", "paper", STATE, ".snakemake")


def check_places(datasets: Sequence[Path], results: Path) -> None:
    """Refuse a run whose outputs would collide, or land in a dataset."""
    seen: dict[str, Path] = {}
    for folder in datasets:
        name = folder.resolve().name
        if name in seen:
            raise InputError(
                f"{seen[name]} and {folder} have one folder name, so their results would collide. "
                "Rename one, or run them with different --out folders."
            )
        seen[name] = folder
        if name in _RESERVED_NAMES:
            raise InputError(f"{folder}: results use the name '{name}'. Rename the folder.")
    for folder in datasets:
        for written in [results, *(results / name for name in seen)]:
            if written.resolve().is_relative_to(folder.resolve()):
                raise InputError(
                    f"Results would be written to {written}, which is inside the dataset {folder}. "
                    "Choose another folder with --out."
                )


def name_for_snakemake(parent: Path, name: str) -> str:
    """Snakemake takes braces for wildcards, so it reaches such a folder through a link."""
    alias = name.replace("{", "%7B").replace("}", "%7D")
    if alias != name:
        (parent / name).mkdir(parents=True, exist_ok=True)
        if not (parent / alias).is_symlink():
            (parent / alias).symlink_to(name)
    return alias
