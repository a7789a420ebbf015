"""The jobs behind the `paper` target."""

from collections.abc import Callable
from dataclasses import replace

from specrec.config import Config
from specrec.demo.datasets import embedded
from specrec.errors import InputError
from specrec.papers.outputs import OUTPUTS_2003, OUTPUTS_2005
from specrec.planning.costs import Cost
from specrec.planning.job import Job
from specrec.planning.keys import JobList
from specrec.planning.recognition_jobs import RecognitionJobs
from specrec.planning.targets import add_pruning, plan_dataset

_METHODS = {
    "pottery": ["correlation", "gradient", "subspace9", "lambertian", "lambertian_specular"],
    "glassware": ["glass"],
    "ball": ["harmonic_lin"],
    "shaker": ["harmonic_lin"],
}


def plan_paper(config: Config, tell: Callable[[str], None]) -> list[Job]:
    """Recognition on each experiment's dataset, then each paper's tables and figures."""
    # The 2003 paper aligns by landmarks alone, and compares a photo with every object.
    published = config.model_copy(update={"alignment": replace(config.alignment, refine=False)})
    plans = {role: _plan(role, published) for role in _METHODS}
    paper = JobList("paper")

    def add(rule: str, outputs: list[str], roles: list[str], **settings: int) -> None:
        inputs = {}
        for role in roles:
            plan = plans[role]
            inputs[role] = [plan.evaluation, plan.gallery]
            inputs[f"{role}/photos"] = plan.pictures
        data = {role: _describe(role, plans[role]) for role in roles}
        paper.add(rule, outputs, Cost(60, 1000), inputs=inputs, settings={"data": data, **settings})

    add("reproduce_2003", OUTPUTS_2003, ["pottery", "glassware"])
    trials = config.paper.trials
    add("reproduce_2005", OUTPUTS_2005, ["ball", "shaker"], order=config.order, trials=trials)
    add_pruning(paper, list(plans.values()))
    return [job for jobs in (*plans.values(), paper) for job in jobs.jobs]


def _plan(role: str, config: Config) -> RecognitionJobs:
    source = config.paper.datasets[role]
    chosen = config.model_copy(update={"methods": _METHODS[role]})
    plan = plan_dataset(source, chosen, f"paper/datasets/{role}")
    for method, reason in plan.left_out.items():
        raise InputError(f"{source} cannot serve as paper.{role}, which runs {method} ({reason}).")
    if role in ("pottery", "glassware") and len(plan.dataset.objects) < 2:
        raise InputError(f"{source} cannot serve as paper.{role}: it needs two objects or more.")
    return plan


def _describe(role: str, plan: RecognitionJobs) -> str:
    is_embedded = plan.dataset.folder.resolve() == embedded(role).resolve()
    return f"the embedded {role} (rendered)" if is_embedded else plan.dataset.name
