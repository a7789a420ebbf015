"""Rates, pose recall and verdicts from any viewpoint.

    python benchmarks/viewpoints.py SCRATCH DATASET... [--given alone box mask] [--ablate]

A dataset is in sheets, with true poses and whichever of boxes, masks and cameras are asked for;
`bop_sheets.py` makes one from a BOP folder. `box` and `mask` come with the camera. The confidences
are added to SCRATCH/confidences.csv, from which `viewpoints_reliability.py` draws its curve.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from itertools import batched, product
from pathlib import Path

import numpy as np
import pandas as pd
from viewpoints_engine import Recogniser, enrol, estimate, one_thread, stored_objects, true_models

from specrec.dataset.load import load_dataset
from specrec.evaluation.pose_recall import PhotoPoses, average_recalls
from specrec.files.images import image_size
from specrec.files.pictures import read_picture
from specrec.files.weights import DEFAULT_SEGMENTER
from specrec.pose.settings import CUES
from specrec.recognition.proposals import Proposer

HIDDEN = {"alone": ("mask", "box", "camera"), "box": ("mask",), "mask": ("box",)}


def variants(objects, arguments):
    """Each row's name, its recogniser, and its galleries, from which objects go in turn."""
    whole, names = Recogniser(objects), list(objects)
    if not arguments.thin:
        yield "", whole, [names]
    for cue in (*CUES, "highlights") if arguments.ablate else ():
        yield f", without {cue}", Recogniser(objects, without=cue), [names]
    rng, families = np.random.default_rng(0), defaultdict(list)
    if arguments.thin == "families":
        for name, entry in pd.read_json(arguments.families, orient="index").iterrows():
            families[entry.family].append(str(name))
        shuffled = [rng.permutation(each).tolist() for each in families.values()]
        size = len(shuffled[0])
        for share, count in (("half", size - size // 2), ("one", 1)):
            kept = [np.roll(shuffled, k, axis=1)[:, :count].ravel().tolist() for k in range(size)]
            yield f", {share} of each family", whole, kept
    if arguments.thin == "two":
        pairs = batched(rng.permutation(names), 2, strict=False)
        yield ", two objects removed", whole, [[n for n in names if n not in two] for two in pairs]


def measure(recogniser, galleries, queries, models):
    answers, poses = [], []
    for among, (row, picture, regions, seconds) in product(galleries, queries):
        start = time.process_time()
        ranking = recogniser.rank(picture, regions, among)
        name = "".join(each.object for each in ranking.candidates[:1])
        answers.append(
            {
                "is_catalogued": row.label in among,
                "is_right": name == row.label,
                "is_match": ranking.verdict.label == "match",
                "confidence": ranking.verdict.confidence,
                "seconds": seconds + time.process_time() - start,
            }
        )
        found = [estimate(ranking)] if name else []
        if row.label in among:
            poses.append(
                PhotoPoses(row.truth, found, row.file.camera, image_size(row.file.path)[1])
            )
    return pd.DataFrame(answers), average_recalls(poses, models)


def read_queries(dataset, given, every, proposer):
    for row in dataset.photos[::every]:
        start, file = time.process_time(), replace(row.file, **dict.fromkeys(HIDDEN[given]))
        picture = read_picture(file, dataset.options, resolution=128)
        yield row, picture, proposer.propose(picture).regions, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scratch", type=Path)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--given", nargs="+", choices=HIDDEN, default=["box"])
    parser.add_argument("--every", type=int, default=1, help="use only every nth query")
    parser.add_argument("--ablate", action="store_true", help="also leave out each cue in turn")
    parser.add_argument("--thin", choices=["families", "two"], help="remove these objects")
    parser.add_argument("--families", type=Path, help="a models_info.json that names them")
    arguments = parser.parse_args()
    proposer, kept = Proposer("auto", DEFAULT_SEGMENTER, download=True), arguments.scratch
    print("| data | given | queries | top-1 % | pose recall | right matches % | wrong % | CPU s |")
    for dataset in map(load_dataset, arguments.datasets):
        objects = stored_objects(enrol(dataset, arguments.scratch.resolve()))
        models = true_models(dataset)
        for given in arguments.given:
            queries = list(read_queries(dataset, given, arguments.every, proposer))
            for label, recogniser, galleries in variants(objects, arguments):
                answers, recalls = measure(recogniser, galleries, queries, models)
                known = answers[answers.is_catalogued]
                cells = [
                    *(f"`{dataset.name}`", given + label, len(answers)),
                    f"{100 * known.is_right.mean():.1f}",
                    "" if given == "alone" else f"{(recalls.mssd + recalls.mspd) / 2:.3f}",
                    f"{100 * (known.is_right & known.is_match).mean():.1f}",
                    f"{100 * (answers.is_match & ~answers.is_right).mean():.1f}",
                    f"{answers.seconds.median():.2f}",
                ]
                print("|", " | ".join(map(str, cells)), "|", flush=True)
                table = answers.assign(data=dataset.name, given=given + label)
                path = kept / "confidences.csv"
                table.to_csv(path, mode="a", header=not path.exists(), index=False)


if __name__ == "__main__":
    with one_thread():
        main()
