"""What each part of relight contributes, and what its shortlist loses.

python benchmarks/accuracy_ablation.py DATASET...
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from accuracy_trials import Trial, percent, print_table, rank, read_trials

from specrec.recognition.ranking import merge_tiles
from specrec.relight.method import Relight

VARIANTS: Sequence[dict[str, int]] = (
    {},
    {"rendering": False, "shortlist": 2},
    {"correction": False},
    {"lamps": 1},
    {"highlights": False},
    {"colour": False},
    {"albedo": False},
)


def rate(trial: Trial, settings: dict[str, int]) -> str:
    rankings = rank(trial.matcher(Relight(**settings)), trial.queries, list(trial.shapes))
    predicted = [ranking.candidates[0].object for ranking in rankings]
    return percent([name == label for name, label in zip(predicted, trial.labels, strict=True)])


def shortlist_loss(trial: Trial) -> list[str]:
    """Photos whose object misses the shortlist, and those of them that it would have won.

    No other photo can gain from rendering every object, so the second figure bounds the loss.
    """
    method, names = Relight(), list(trial.shapes)
    matcher = trial.matcher(method)
    first_look = merge_tiles([(names, matcher.score(trial.queries, names, None, top=1))])
    missed, lost = [], []
    for picture, label, leaders in zip(trial.queries, trial.labels, first_look, strict=True):
        missed.append(label not in leaders.objects[: method.shortlist])
        lost.append(
            missed[-1]
            and label == min(names, key=lambda name: matcher.explain(picture, name, None).score)
        )
    return [trial.name, *(f"{percent(each)} ({sum(each)})" for each in (missed, lost))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path, help="folders with `rig` registration")
    trials = [trial for folder in parser.parse_args().datasets for trial in read_trials(folder)]

    def row(settings: dict[str, int]) -> list[str]:
        name = ", ".join(f"`{key}: {value}`".lower() for key, value in settings.items())
        return [name or "defaults", *(rate(trial, settings) for trial in trials)]

    print_table(["% right", *(trial.name for trial in trials)], map(row, VARIANTS))
    header = ["data", "true object not shortlisted, % (photos)", "and would have won, % (photos)"]
    print_table(header, map(shortlist_loss, trials))


if __name__ == "__main__":
    main()
