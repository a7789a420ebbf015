"""specrec paper"""

import csv
from argparse import Namespace

from specrec.config import parse_config, read_config
from specrec.launch import run_workflow


def main(arguments: Namespace) -> int:
    typed = {"results": arguments.out} if arguments.out else {}
    config = parse_config(read_config(arguments.config) | typed)
    outcome = run_workflow(
        "paper", config, cores=arguments.cores, slurm=arguments.slurm, arguments=arguments.snakemake
    )
    if outcome.status or not outcome.executed:
        return outcome.status
    folder = config.results / "paper"
    for path in sorted(folder.glob("200[35]_findings.csv")):
        year = path.name[:4]
        print(f"\n{year}, with its tables and figures in {folder / year}.md")
        for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
            status = "reproduced" if row["reproduced"] == "True" else "NOT reproduced"
            print(f"  {status:<15} {row['finding']}\n  {'':<15} ours: {row['ours']}")
    return 0
