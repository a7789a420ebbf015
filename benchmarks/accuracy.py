"""Recognition rates of every method, through `specrec run`.

python benchmarks/accuracy.py DATASET... --out DIR [--methods A,B] [--cores N]
"""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd
from accuracy_trials import print_table

from specrec.methods.registry import METHODS

OPAQUE_METHODS = [name for name in METHODS if name != "glass"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="finished work here is reused")
    parser.add_argument("--methods", default=",".join(OPAQUE_METHODS))
    parser.add_argument("--cores", default="2")
    arguments = parser.parse_args()
    command = [sys.executable, "-m", "specrec", "run", *arguments.datasets, "--out", arguments.out]
    command += ["--methods", arguments.methods, "--cores", arguments.cores]
    subprocess.run([*command, "--", "--until", "write_tables"], check=True, stdout=sys.stderr)

    rates = pd.read_csv(arguments.out / "recognition_rates.csv")
    rates = rates[rates.dataset.isin([folder.resolve().name for folder in arguments.datasets])]
    rates["data"] = rates.dataset + " " + rates.protocol
    rates["errors"] = rates.queries - rates.correct
    rates["cell"] = [f"{100 * each.rate:.1f} ({each.errors})" for each in rates.itertuples()]
    cells = rates.pivot(index="method", columns="data", values="cell").fillna("–")
    rows = [[f"`{name}`", *cells.loc[name]] for name in METHODS if name in cells.index]
    queries = rates.groupby("data").queries.max()[cells.columns]
    print_table(["% right (errors)", *cells.columns], [["queries", *queries], *rows])


if __name__ == "__main__":
    main()
