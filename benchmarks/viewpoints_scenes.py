"""Every object in cluttered photos, with the time beside SAM 2.1 tiny's to encode one.

    python benchmarks/viewpoints_scenes.py SCRATCH BOP_DATASET [--every N] [--unlisted]

The search is told which objects a photo holds, as BOP allows, unless they are `--unlisted`.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
from viewpoints_engine import (
    Recogniser,
    encoder,
    enrol,
    estimate,
    one_thread,
    stored_objects,
    true_models,
)

from specrec.dataset.load import load_dataset
from specrec.evaluation.pose_recall import PhotoPoses, average_recalls, detection_rates
from specrec.files.images import image_size
from specrec.files.pictures import read_picture
from specrec.files.weights import DEFAULT_SEGMENTER
from specrec.recognition.proposals import Proposer


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scratch", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use only every nth photo")
    parser.add_argument("--unlisted", action="store_true")
    arguments = parser.parse_args()
    dataset = load_dataset(arguments.dataset.resolve())
    engine = Recogniser(stored_objects(enrol(dataset, arguments.scratch.resolve())))
    proposer, encode = Proposer("auto", DEFAULT_SEGMENTER, download=True), encoder()
    models = true_models(dataset)
    found, matches, ours, theirs = [], [], [], []
    for index, row in enumerate(dataset.photos[:: arguments.every]):
        start = time.process_time()
        if index % 8 == 0:
            encode(row.file)
            theirs.append(time.process_time() - start)
        start, listed = (
            time.process_time(),
            Counter(each.object for each in row.truth if each.counts),
        )
        picture = read_picture(row.file, dataset.options, resolution=128)
        regions = proposer.propose(picture, everything=True).regions
        rankings = engine.rank_all(picture, regions, None if arguments.unlisted else listed)
        ours.append(time.process_time() - start)
        for photos, verdicts in (
            (found, {"match", "ambiguous", *["unknown"] * (not arguments.unlisted)}),
            (matches, {"match"}),
        ):
            kept = [estimate(each) for each in rankings if each.verdict.label in verdicts]
            photos.append(
                PhotoPoses(row.truth, kept, row.file.camera, image_size(row.file.path)[1])
            )
    recalls = average_recalls(found, models)
    print(f"{len(found)} photos: {recalls}, mean {(recalls.mssd + recalls.mspd) / 2:.3f}")
    print(f"all answers: {detection_rates(found, models)}")
    print(f"matches: {detection_rates(matches, models)}")
    print(f"{np.median(ours):.1f} s a photo, and {np.median(theirs):.1f} s to encode one")


if __name__ == "__main__":
    with one_thread():
        main()
