"""specrec check"""

from argparse import Namespace

from specrec.config import Config, parse_config, read_config
from specrec.dataset.check import check_dataset, describe
from specrec.dataset.model import Dataset
from specrec.errors import capped
from specrec.planning.history import History
from specrec.planning.recognition_jobs import RecognitionJobs

_PROBLEMS_SHOWN = 100


def main(arguments: Namespace) -> int:
    config = parse_config(read_config(arguments.config))
    dataset, problems = check_dataset(arguments.dataset)
    print(describe(dataset))
    if not any(problem.severity == "error" for problem in problems):
        print(_forecast(dataset, config))
    print()
    lines = [f"{problem.severity}: {problem}" for problem in problems] or ["No problems found."]
    print(*(lines if arguments.all else capped(lines, _PROBLEMS_SHOWN)), sep="\n")
    if len(lines) > _PROBLEMS_SHOWN and not arguments.all:
        print("Add --all to see them.")
    return int(any(problem.severity != "warning" for problem in problems))


def _forecast(dataset: Dataset, config: Config) -> str:
    plan = RecognitionJobs(dataset, {}, config, dataset.name, History())
    minutes = sum(job.seconds for job in plan.jobs) / 60
    lines = [f"Methods: {', '.join(plan.protocols) or 'none'}"]
    lines += [f"Left out: {method} ({reason})" for method, reason in plan.left_out.items()]
    lines.append(
        f"Cost of a run: {len(plan.jobs)} jobs, roughly {max(round(minutes), 1)} min of CPU"
    )
    return "\n".join(lines)
