"""specrec check"""

from argparse import Namespace

from specrec.config import Config, parse_config, read_config
from specrec.dataset.check import check_dataset, describe
from specrec.dataset.model import Dataset
from specrec.planning.recognition_jobs import RecognitionJobs


def main(arguments: Namespace) -> int:
    config = parse_config(read_config(arguments.config))
    dataset, problems = check_dataset(arguments.dataset)
    print(describe(dataset))
    if not any(problem.severity == "error" for problem in problems):
        print(_forecast(dataset, config))
    print()
    for problem in problems:
        print(f"{problem.severity}: {problem}")
    if not problems:
        print("No problems found.")
    return int(any(problem.severity != "warning" for problem in problems))


def _forecast(dataset: Dataset, config: Config) -> str:
    plan = RecognitionJobs(dataset, {}, config, dataset.name)
    minutes = sum(job.seconds for job in plan.jobs) / 60
    lines = [f"Methods: {', '.join(plan.protocols) or 'none'}"]
    lines += [f"Left out: {method} ({reason})" for method, reason in plan.left_out.items()]
    lines.append(
        f"Cost of a run: {len(plan.jobs)} jobs, roughly {max(round(minutes), 1)} min of CPU"
    )
    return "\n".join(lines)
