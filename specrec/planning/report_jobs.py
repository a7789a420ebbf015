"""The jobs that write the figures and report.html."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from specrec.config import Config
from specrec.demo.datasets import EMBEDDED_FOLDER
from specrec.planning import costs
from specrec.planning.job import Job
from specrec.planning.keys import JobList
from specrec.planning.recognition_jobs import RecognitionJobs

FIGURES = ("rates", "rank_curves", "precision_coverage", "confusions", "object_rates", "evidence")


def add_report(run: JobList, plans: Sequence[RecognitionJobs], config: Config) -> None:
    """Add the report to the jobs that end a run."""
    earlier = [job for each in (*plans, run) for job in each.jobs]
    sections = [_section(plan, config) for plan in plans]
    methods = {
        method: config.method_settings(method) for plan in plans for method in plan.protocols
    }
    shared = config.model_dump(
        mode="json", exclude={"datasets", "results", "methods", "settings", "paper"}
    )
    logs = [(job.rule, _method(job), job.log) for job in (*earlier, *sections)]
    rules = list(dict.fromkeys(rule for rule, _, _ in logs))
    run.jobs += sections
    run.add(
        "write_report",
        ["report.html"],
        costs.Cost(),
        # Every other job comes before one of these, so all the logs are whole by then.
        inputs={"sections": sections, "published": [job for job in earlier if job.is_published]},
        settings=shared | methods,
        sources=sorted(logs, key=lambda log: (rules.index(log[0]), log[1])),
    )


def _section(plan: RecognitionJobs, config: Config) -> Job:
    dataset = plan.dataset
    rows = len(dataset.photos) * sum(map(len, plan.protocols.values()))
    # A list of its own, since the plan's fingerprints leave out the pose code on a rig.
    return JobList(plan.folder).add(
        "report_dataset",
        [".report.json", *(f"figures/{name}.pdf" for name in FIGURES)],
        costs.tabulating(rows),
        inputs={
            "evaluation": [plan.evaluation],
            "gallery": [plan.gallery],
            "photos": plan.pictures,
            "poses": [job for batch in plan.batches for job in batch.poses],
            "shapes": [job for block in plan.blocks for job in block.shapes],
        },
        settings={
            "dataset": dataset.name,
            "is_demo": dataset.folder.resolve().parent == EMBEDDED_FOLDER.resolve(),
            "objects": len(dataset.objects),
            "photos": len(dataset.photos),
            "material": dataset.options.material,
            "registration": dataset.options.registration,
            "depth": min(config.top, len(dataset.objects)),
            "left_out": plan.left_out,
        },
    )


def _method(job: Job) -> str:
    place = PurePosixPath(job.outputs[0]).relative_to(job.folder).parts
    return place[1] if place[0] == "methods" else ""
