"""The jobs behind the workflow's targets: those of each dataset, and those that close the run."""

import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from specrec.config import Config
from specrec.dataset.model import Dataset, absolute
from specrec.demo.datasets import DEMO_DATASETS, EMBEDDED_FOLDER
from specrec.errors import InputError
from specrec.files.fingerprints import digest_files, digest_value
from specrec.files.weights import NO_SEGMENTER, find_weights, weight_files
from specrec.planning.costs import Cost
from specrec.planning.history import places_of, read_history, refuse_another_dataset
from specrec.planning.job import STATE
from specrec.planning.job_list import JobList
from specrec.planning.places import name_for_snakemake
from specrec.planning.recognition_jobs import RecognitionJobs
from specrec.planning.selection import (
    compared_on,
    describe_left_out,
    may_need_segmenter,
    open_dataset,
)

Tell = Callable[[str], None]

_PAPER_METHODS = {
    "pottery": ["correlation", "gradient", "subspace9", "lambertian", "lambertian_specular"],
    "glassware": ["glass"],
    "ball": ["harmonic_lin"],
    "shaker": ["harmonic_lin"],
}


def plan_all(config: Config, tell: Tell) -> tuple[list[RecognitionJobs], JobList]:
    """Recognition on every dataset, then the tables and the report."""
    plans = []
    if not config.datasets:  # the demo needs no download
        config = config.model_copy(update={"segmenter": NO_SEGMENTER})
    sources = config.datasets or DEMO_DATASETS
    names = [absolute(source).name for source in sources]
    for source, name in zip(sources, names, strict=True):
        folder = name_for_snakemake(config.results, name)
        compared = compared_on(name, names, config.compare)
        plan = _plan_dataset(source, config.model_copy(update={"compare": compared}), folder)
        before = read_history(config.results, folder)
        refuse_another_dataset(before, plan.history, config.results / folder)
        for methods in describe_left_out(plan.left_out):
            tell(f"{plan.dataset.name}: left out {methods}")
        if plan.protocols:
            plan.add_report(is_demo=_is_embedded(plan))
            plans.append(plan)
    if not plans:
        raise InputError("None of the chosen methods suits these datasets.")
    _check_compared(config.compare, plans)
    plans.sort(key=lambda plan: plan.folder)

    closing, folders = JobList(), [plan.folder for plan in plans]
    closing.add("write_tables", Cost(), {"datasets": folders})
    shared = config.model_dump(
        mode="json", exclude={"datasets", "results", "methods", "settings", "paper", "compare"}
    )
    own = {label: plan.variants[label].settings for plan in plans for label in plan.protocols}
    closing.add("write_report", Cost(), shared | own, sources=folders)
    # Outside the job's key, since other words for the same run are no reason to write it again.
    program = Path(sys.argv[0].removesuffix("__main__.py")).name
    closing.jobs[-1].sources = {"command": shlex.join([program, *sys.argv[1:]])}
    return plans, closing


def plan_paper(config: Config, tell: Tell) -> tuple[list[RecognitionJobs], JobList]:
    """Recognition on each experiment's dataset, then each paper's tables and figures."""
    # The 2003 paper aligns by landmarks alone, and compares a photo with every object.
    published = config.model_copy(update={"alignment": replace(config.alignment, refine=False)})
    plans = {role: _plan_experiment(role, published) for role in _PAPER_METHODS}

    def data(*roles: str) -> dict[str, dict[str, str]]:
        return {"data": {role: _describe(plans[role]) for role in roles}}

    closing, cost = JobList("paper"), Cost(60, 1000)
    closing.add("reproduce_2003", cost, data("pottery", "glassware"))
    settings = {"order": config.order, "trials": config.paper.trials}
    closing.add("reproduce_2005", cost, data("ball", "shaker") | settings)
    return list(plans.values()), closing


TARGETS = {"all": plan_all, "paper": plan_paper}


def _plan_dataset(source: Path, config: Config, folder: str) -> RecognitionJobs:
    results = config.results
    dataset, digests = open_dataset(
        source, results / STATE / "digests" / f"{folder}.json", config.compare
    )
    plan = RecognitionJobs(
        dataset, digests, config, folder, read_history(results, folder), _weights(dataset, config)
    )
    plan.history.places = places_of(source, results)
    return plan


def _check_compared(files: list[Path], plans: list[RecognitionJobs]) -> None:
    for path in files:
        if not path.is_file():
            raise InputError(f"The results to compare, {path}, are not a file.")
        if not any(path in plan.compared for plan in plans):
            raise InputError(f"{path} cannot be compared: that needs a dataset in BOP's layout.")


def _weights(dataset: Dataset, config: Config) -> str | None:
    """Fetch the segmenter if a photo may need it, since a cluster's jobs never download."""
    if not may_need_segmenter(dataset):
        return None
    if (folder := find_weights(config.segmenter, download=True)) is None:
        return None
    cache = config.results / STATE / "digests" / ".segmenter.json"
    return digest_value(list(digest_files(weight_files(folder), cache).values()))


def _plan_experiment(role: str, config: Config) -> RecognitionJobs:
    source = config.paper.datasets[role]
    chosen = config.model_copy(update={"methods": _PAPER_METHODS[role]})
    plan = _plan_dataset(source, chosen, f"paper/datasets/{role}")
    for method, reason in plan.left_out.items():
        raise InputError(f"{source} cannot serve as paper.{role}, which runs {method} ({reason}).")
    for variant in (each for each in plan.variants.values() if each.swept):
        raise InputError(f"The papers' experiments take no sweep. Give {variant.name} one setting.")
    if role in ("pottery", "glassware") and len(plan.dataset.objects) < 2:
        raise InputError(f"{source} cannot serve as paper.{role}: it needs two objects or more.")
    return plan


def _is_embedded(plan: RecognitionJobs) -> bool:
    return plan.dataset.folder.resolve().parent == EMBEDDED_FOLDER.resolve()


def _describe(plan: RecognitionJobs) -> str:
    name = plan.dataset.name
    return f"the embedded {name} (rendered)" if _is_embedded(plan) else name
