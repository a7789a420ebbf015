"""Which datasets and methods a run covers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from specrec.config import Config, Variant
from specrec.dataset.copies import find_copies
from specrec.dataset.load import load_dataset
from specrec.dataset.model import DEFAULT_PROTOCOL, Dataset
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
                left_out[name] = _lack_of_references(variant.name, lacking)
    return variants, protocols, left_out


def _lack_of_references(method: str, protocols: list[str]) -> str:
    where = "" if protocols == [DEFAULT_PROTOCOL] else f" in {', '.join(protocols)}"
    remedy = "" if method in METHODS else '; a method that uses none sets needs = "nothing"'
    return f"not every object has a reference photo{where}{remedy}"


def describe_left_out(reasons: Mapping[str, str]) -> list[str]:
    """The methods, on one line for each reason."""
    by_reason = defaultdict(list)
    for method, reason in reasons.items():
        by_reason[reason].append(method)
    return [f"{', '.join(methods)} ({reason})" for reason, methods in by_reason.items()]


def may_need_segmenter(dataset: Dataset) -> bool:
    files = [*(row.file for row in dataset.photos), *(row.albedo for row in dataset.objects)]
    return dataset.options.registration == "auto" and not all(file.mask for file in files if file)


def compared_on(dataset: str, datasets: Sequence[str], files: Sequence[Path]) -> list[Path]:
    """Other systems' results, but not those whose names say that they are for another dataset."""
    meant = {path: [name for name in datasets if f"_{name}-" in path.stem] for path in files}
    return [path for path, names in meant.items() if dataset in names or not names]
