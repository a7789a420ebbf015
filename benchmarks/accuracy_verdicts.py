"""How far relight's verdicts can be trusted when photos show objects that are not in the gallery.

python benchmarks/accuracy_verdicts.py DATASET...
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from accuracy_trials import Trial, percent, print_table, rank, read_trials

from specrec.recognition.matcher import Matcher
from specrec.relight.method import Relight
from specrec.scene import Picture

DRAWS = 5
SMALL_GALLERY_PHOTOS = 40


def quarter_removed(trial: Trial, matcher: Matcher, random: np.random.Generator) -> list[str]:
    """Precision and coverage over several draws, with the worst draw's in brackets."""
    names, labels = list(trial.shapes), np.array(trial.labels)
    right, covered, unknown = [], [], []
    for _ in range(DRAWS):
        kept = sorted(random.permutation(names)[len(names) // 4 :].tolist())
        answers = [
            (ranking.verdict.label, ranking.candidates[0].object)
            for ranking in rank(matcher, trial.queries, kept)
        ]
        verdicts, predicted = np.transpose(answers)
        matched, catalogued = verdicts == "match", np.isin(labels, kept)
        right.append((predicted == labels)[matched])
        covered.append((matched & (predicted == labels))[catalogued])
        unknown.append(verdicts[~catalogued] == "unknown")
    return [
        *(
            f"{percent(np.concatenate(draws))} ({percent(min(draws, key=np.mean))})"
            for draws in (right, covered)
        ),
        percent(np.concatenate(unknown)),
    ]


def strangers_in_small_galleries(trial: Trial, matcher: Matcher) -> Iterator[bool]:
    """Whether a photo is matched in a gallery of only the one or two wrong objects most like it."""
    names = list(trial.shapes)
    step = max(1, len(trial.queries) // SMALL_GALLERY_PHOTOS)
    for picture, label in zip(trial.queries[::step], trial.labels[::step], strict=True):
        order = matcher.score([picture], names, None, top=1).values[0].argsort()
        others = [names[index] for index in order if names[index] != label]
        for size in (1, 2):
            yield from matches(matcher, [picture], others[:size])


def among_four(trial: Trial, matcher: Matcher, random: np.random.Generator) -> list[str]:
    """How often strangers and catalogued photos are matched in galleries of four random objects."""
    matched: dict[bool, list[bool]] = {False: [], True: []}
    for _ in range(DRAWS):
        kept = random.permutation(list(trial.shapes))[:4].tolist()
        for label, outcome in zip(trial.labels, matches(matcher, trial.queries, kept), strict=True):
            matched[label in kept].append(outcome)
    return [percent(matched[False]), percent(matched[True])]


def empty_photos(like: Picture, random: np.random.Generator) -> list[Picture]:
    shape = like.radiance.shape
    images = [np.full(shape, level) for level in (0, 0.2, 1)]
    images += [random.random(shape) for _ in range(5)]
    images += [0.3 + 0.01 * random.standard_normal(shape) for _ in range(5)]
    return [
        replace(like, radiance=image.astype(np.float32), clipped=(image >= 1).any(axis=2))
        for image in images
    ]


def matches(matcher: Matcher, pictures: Sequence[Picture], objects: Sequence[str]) -> list[bool]:
    return [ranking.verdict.label == "match" for ranking in rank(matcher, pictures, objects)]


def measure(trial: Trial) -> list[str]:
    random = np.random.default_rng(0)
    matcher = trial.matcher(Relight())
    strangers = list(strangers_in_small_galleries(trial, matcher))
    empty = matches(matcher, empty_photos(trial.queries[0], random), list(trial.shapes))
    counts = [f"{sum(outcomes)} of {len(outcomes)}" for outcomes in (strangers, empty)]
    quarter = quarter_removed(trial, matcher, random)
    return [trial.name, *quarter, *among_four(trial, matcher, random), *counts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path, help="folders with `rig` registration")
    trials = (trial for folder in parser.parse_args().datasets for trial in read_trials(folder))
    header = [
        "data",
        "matches right, %",
        "catalogued photos matched, %",
        "strangers called unknown, %",
        "strangers matched among 4 objects, %",
        "catalogued matched among 4, %",
        "strangers matched among 1 or 2 objects",
        "blank or noise matched",
    ]
    print_table(header, map(measure, trials))


if __name__ == "__main__":
    main()
