"""The jobs behind the workflow's default target."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from specrec.config import Config
from specrec.dataset.model import absolute
from specrec.demo.datasets import DEMO_DATASETS
from specrec.errors import InputError
from specrec.planning.costs import Cost
from specrec.planning.job import STATE, SUMMARY, Job
from specrec.planning.keys import JobList
from specrec.planning.places import name_for_snakemake
from specrec.planning.recognition_jobs import RecognitionJobs
from specrec.planning.report_jobs import add_report
from specrec.planning.selection import open_dataset


def plan_dataset(source: Path, config: Config, folder: str) -> RecognitionJobs:
    cache = config.results / STATE / "digests" / f"{folder}.json"
    return RecognitionJobs(*open_dataset(source, cache), config, folder)


def plan_all(config: Config, tell: Callable[[str], None]) -> list[Job]:
    """Recognition on every dataset, then the tables and the report."""
    plans = [
        plan_dataset(source, config, name_for_snakemake(config.results, absolute(source).name))
        for source in config.datasets or DEMO_DATASETS
    ]
    for plan in plans:
        by_reason = defaultdict(list)
        for method, reason in plan.left_out.items():
            by_reason[reason].append(method)
        for reason, methods in by_reason.items():
            tell(f"{plan.dataset.name}: left out {', '.join(methods)} ({reason})")
    plans = sorted((plan for plan in plans if plan.protocols), key=lambda plan: plan.folder)
    if not plans:
        raise InputError("None of the chosen methods suits these datasets.")

    run = JobList()
    evaluations = {"evaluations": [plan.evaluation for plan in plans]}
    tables = [f"recognition_rates.{suffix}" for suffix in ("csv", "md", "tex")]
    run.add("write_tables", [*tables, SUMMARY], Cost(), inputs=evaluations)
    add_report(run, plans, config)
    add_pruning(run, plans)
    return [job for jobs in (*plans, run) for job in jobs.jobs]


def add_pruning(last: JobList, plans: Sequence[RecognitionJobs]) -> None:
    """End a target by removing superseded files. A run that fails keeps all earlier work."""
    jobs = [job for each in (*plans, last) for job in each.jobs]
    last.add(
        "prune_results",
        [f"{STATE}/pruned.txt"],
        Cost(),
        inputs={"published": [job for job in jobs if job.is_published]},
        sources={
            "keys": [job.key for job in jobs],
            "job_folders": [each.folder for each in (*plans, last)],
            "keyed_folders": [folder for plan in plans for folder in plan.keyed_folders],
        },
    )
