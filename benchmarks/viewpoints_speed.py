"""The time to answer, beside the time that SAM 2.1 tiny takes to encode the photo, on one thread.

    python benchmarks/viewpoints_speed.py DATASET GALLERY OTHER_GALLERY...

DATASET is in sheets with masks, and GALLERY holds its objects. The other galleries' objects are
repeated under new names until there are 200, and then 2,000.
"""

import itertools
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from viewpoints_engine import Recogniser, encoder, one_thread, stored_objects

from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.weights import DEFAULT_SEGMENTER
from specrec.pose.aligner import enrol_shape
from specrec.recognition.proposals import Proposer


def recogniser(own, others, size, options, proposer):
    padding = itertools.islice(itertools.cycle(others), size - len(own))
    engine = Recogniser(own | {f"other {index}": each for index, each in enumerate(padding)})

    def recognise(file):
        picture = read_picture(file, options, resolution=128)
        ranking = engine.rank(picture, proposer.propose(picture).regions)
        return [each.object for each in ranking.candidates[:1]]

    return recognise


def main(dataset, gallery, *others):
    dataset, own, others = (
        load_dataset(Path(dataset)),
        stored_objects(gallery),
        [each for folder in others for each in stored_objects(folder).values()],
    )
    proposer = Proposer("auto", DEFAULT_SEGMENTER, download=True)
    small, large = (
        recogniser(own, others, size, dataset.options, proposer) for size in (200, 2000)
    )

    trials = {  # each with the step between the photos that it is given
        "SAM 2.1 tiny encodes the photo": (encoder(), 24),
        "the photo alone, 200 objects": (
            lambda file: small(replace(file, mask=None, box=None, camera=None)),
            8,
        ),
        "a mask, 200 objects": (small, 2),
        "a mask, 2,000 objects": (large, 2),
        "enrolling an object": (lambda _: enrol_shape(next(iter(own.values()))[0], "auto"), 36),
    }
    seconds, right = ({name: [] for name in trials} for _ in range(2))
    for index, row in enumerate(dataset.photos):
        for name, (trial, step) in trials.items():
            if index % step == 0:
                start = time.process_time()
                answer = trial(row.file)
                seconds[name].append(time.process_time() - start)
                if isinstance(answer, list):
                    right[name].append(answer == [row.label])
    unit = np.median(next(iter(seconds.values())))
    for name, times in seconds.items():
        rate = f"{sum(right[name])} / {len(right[name])}" if right[name] else ""
        print(f"| {name} | {np.median(times):.2f} | {np.median(times) / unit:.3f} | {rate} |")


if __name__ == "__main__":
    with one_thread():
        main(*sys.argv[1:])
