"""Where a run may write."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from specrec.config import Config
from specrec.dataset.model import absolute
from specrec.demo.datasets import DEMO_DATASETS
from specrec.errors import InputError
from specrec.planning.job import STATE

_RESERVED_NAMES = ("logs", "paper", STATE, ".snakemake")
_SIGNS_OF_A_DATASET = ("[Oo]bjects.*", "[Ss]cans", "*/filenames.txt")


def check_places(config: Config, target: str) -> None:
    """Refuse to write where the target, `all` or `paper`, would do harm."""
    if target == "paper":
        check_outside(config.paper.datasets.values(), [config.results, config.results / "paper"])
    else:
        _check_apart(config.datasets or DEMO_DATASETS, config.results)


def _check_apart(datasets: Sequence[Path], results: Path) -> None:
    """Refuse a run whose outputs would collide, or land in a dataset."""
    seen: dict[str, Path] = {}
    for folder in datasets:
        name = absolute(folder).name
        if name in seen:
            raise InputError(
                f"{seen[name]} and {folder} have one folder name, so their results would collide. "
                "Rename one, or run them with different --out folders."
            )
        seen[name] = folder
        if name in _RESERVED_NAMES:
            raise InputError(f"{folder}: results use the name '{name}'. Rename the folder.")
    check_outside(datasets, [results, *(results / name for name in seen)])
    for name in seen:
        if any(next((results / name).glob(sign), None) for sign in _SIGNS_OF_A_DATASET):
            raise InputError(
                f"Results would be written to {results / name}, which holds a dataset. "
                "Choose another folder with --out."
            )


def check_outside(datasets: Iterable[Path], outputs: Sequence[Path]) -> None:
    for written in outputs:
        if written.is_file():
            raise InputError(f"{written} is a file, where results need a folder. Change --out.")
    for folder in datasets:
        if not folder.exists():
            raise InputError(f"The dataset {folder} does not exist.")
        for written in outputs:
            if written.resolve().is_relative_to(folder.resolve()):
                raise InputError(
                    f"Results would be written to {written}, which is inside the dataset {folder}. "
                    "Choose another folder with --out."
                )


def name_for_snakemake(parent: Path, name: str) -> str:
    """Snakemake expands {this} and <this>, so it reaches such a folder through a link."""
    alias = name.translate({ord(bracket): quote(bracket) for bracket in "{}<>"})
    if alias != name:
        (parent / name).mkdir(parents=True, exist_ok=True)
        if not (parent / alias).is_symlink():
            (parent / alias).symlink_to(name)
    return alias
