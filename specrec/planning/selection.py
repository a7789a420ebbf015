"""Which datasets and methods a run covers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from specrec.config import Config, Variant
from specrec.dataset.copies import find_copies
from specrec.dataset.load import load_dataset
from specrec.dataset.model import Dataset
from specrec.errors import InputError, capped
from specrec.files.fingerprints import digest_files
from specrec.methods.registry import METHODS, method_class


def open_dataset(
    folder: Path, cache: Path | None = None, others: Sequence[Path] = ()
) -> tuple[Dataset, dict[Path, str]]:
    """Load a dataset, digest its files and `others`, or raise with what the quick checks find."""
    dataset = load_dataset(folder)
    digests = digest_files([*files_of(dataset), *others], cache)
    problems = (*dataset.problems, *find_copies(dataset, digests))
    if errors := [str(problem) for problem in problems if problem.severity == "error"]:
        raise InputError("\n  ".join([f"{folder} cannot be used:", *capped(errors)]))
    return replace(dataset, problems=problems), digests


def files_of(dataset: Dataset) -> list[Path]:
    files = [
        *(row.file for row in dataset.photos),
        *(row.scan for row in dataset.objects),
        *(row.albedo for row in dataset.objects if row.albedo),
    ]
    named = [path for file in files for path in (file.path, file.mask) if path]  # type: ignore[attr-defined]
    named += [info.mesh for info in dataset.models.values() if info.mesh]
    return named + [path for row in dataset.objects for path in row.scan.side_files]


def select_methods(
    dataset: Dataset, config: Config
) -> tuple[dict[str, Variant], dict[str, list[str]], dict[str, str]]:
    """By the name in the tables: each method's settings, its protocols, and why it misses any."""
    referenced = {(row.label, row.reference) for row in dataset.photos if row.reference}
    requested = config.methods
    names = [*(name for name in METHODS if not requested or name in requested), *requested]
    variants = {label: each for name in names for label, each in config.variants(name).items()}
    protocols, left_out = {}, {}
    for name, variant in variants.items():
        method = method_class(variant.name)
        if method.material != "any" and any(
            row.material != method.material for row in dataset.objects
        ):
            if requested:
                left_out[name] = f"for {method.material} objects only"
        elif requested or method.runs_by_default:
            dependent = [
                row.name
                for row in dataset.objects
                if method.needs == "reference" or (method.needs != "nothing" and not row.albedo)
            ]
            usable = [
                protocol
                for protocol in dataset.protocols
                if all((each, protocol) in referenced for each in dependent)
            ]
            if usable:
                protocols[name] = usable
            if lacking := [protocol for protocol in dataset.protocols if protocol not in usable]:
                left_out[name] = f"not every object has a reference in {', '.join(lacking)}"
    return variants, protocols, left_out
