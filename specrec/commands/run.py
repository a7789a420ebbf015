"""specrec run"""

import json
import shlex
from argparse import Namespace
from pathlib import Path

from specrec.config import parse_config, read_config
from specrec.errors import capped
from specrec.launch import run_workflow
from specrec.planning.job import SUMMARY


def main(arguments: Namespace) -> int:
    typed = {"datasets": arguments.datasets, "results": arguments.out, "compare": arguments.compare}
    if arguments.methods is not None:
        typed["methods"] = [name.strip() for name in arguments.methods.split(",")]
    config = parse_config(read_config(arguments.config) | {k: v for k, v in typed.items() if v})
    if not config.datasets:
        print("Running the demo, whose photos are rendered.", flush=True)
    outcome = run_workflow(
        "all", config, cores=arguments.cores, slurm=arguments.slurm, arguments=arguments.snakemake
    )
    if outcome.status or not outcome.executed or not (config.results / SUMMARY).exists():
        return outcome.status
    return _summarise(config.results)


def _summarise(results: Path) -> int:
    """Print the table, the problems and where the files are. Fail if a photo was skipped."""
    summary = json.loads((results / SUMMARY).read_bytes())
    print(f"\n{summary['table']}" if summary["table"] else "")
    if summary["remarks"]:
        print(*summary["remarks"], "", sep="\n")
    skipped = 0
    for dataset, problems in summary["problems"].items():
        skipped += sum(problem["skipped"] for problem in problems)
        lines = [_describe(dataset, problem) for problem in problems]
        if lines:
            print(*capped(lines, 10), f"See {results / dataset / 'problems.csv'}\n", sep="\n")
    if summary["table"]:
        print(f"Tables       {results / 'recognition_rates'}.csv, .md and .tex")
    if (results / "report.html").exists():
        print(f"Report       {results / 'report.html'}")
    for dataset in summary["problems"]:
        print(f"Predictions  {results / dataset / 'predictions.csv'}")
    print(f"New photos   specrec identify PHOTO --gallery {shlex.quote(str(results / dataset))}")
    return 1 if skipped else 0


def _describe(dataset: str, problem: dict[str, str]) -> str:
    kind = "skipped" if problem["skipped"] else "warning"
    return f"{kind}: {dataset}: {problem['file']}: {problem['problem']}"
