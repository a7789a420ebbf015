"""How often answers are right, against their confidence, from what `viewpoints.py` kept.

python benchmarks/viewpoints_reliability.py CONFIDENCES.csv PICTURE.png
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

FEWEST = 8  # answers in a bin that is drawn


def main(table, picture):
    figure = Figure(figsize=(5.5, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    for (data, given), answers in pd.read_csv(table).groupby(["data", "given"]):
        bins = answers.groupby(np.digitize(answers.confidence, [0.3, 0.5, 0.6, 0.7, 0.8, 0.9]))
        means = bins[["confidence", "is_right"]].mean()[bins.size() >= FEWEST]
        axes.plot(means.confidence, means.is_right, "o-", label=f"{data}: {given}")
    axes.set(xlabel="confidence", ylabel="share of the answers that are right")
    figure.legend(loc="outside lower center", fontsize="small", ncols=2)
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
