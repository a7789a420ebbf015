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

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from transformers import Sam2Model

from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.weights import DEFAULT_SEGMENTER
from specrec.pose.aligner import Aligner, enrol_shape
from specrec.pose.atlas import Atlas
from specrec.pose.settings import AlignmentSettings
from specrec.recognition.matcher import Matcher
from specrec.recognition.proposals import Proposer
from specrec.recognition.ranking import merge_tiles
from specrec.relight.method import Relight
from specrec.scene import Enrolment
from specrec.store.objects import stored_searches, stored_shapes


def stored(folder):
    shapes, enrolments = (
        dict.fromkeys(Path(folder, role).glob("*.h5"), ()) for role in ("shapes", "enrolments")
    )
    atlases = stored_searches(enrolments)
    return [(name, shape, Atlas(**atlases[name])) for name, shape in stored_shapes(shapes).items()]


def recogniser(own, others, size, options, proposer):
    padding = itertools.islice(itertools.cycle(others), size - len(own))
    objects = own + [(f"other {index}", *rest) for index, (_, *rest) in enumerate(padding)]
    shapes, atlases = ({each[0]: each[k] for each in objects} for k in (1, 2))
    aligner = Aligner(shapes, atlases, "auto", AlignmentSettings())
    matcher = Matcher(Relight(), "auto", shapes, dict.fromkeys(shapes, Enrolment()))

    def recognise(file):
        picture = read_picture(file, options, resolution=128)
        poses = aligner.align(picture, proposer.propose(picture).regions)
        (leaders,) = merge_tiles(
            [(list(poses), matcher.score([picture], list(poses), [poses], top=5))]
        )
        return [
            each.object
            for each in matcher.rank(picture, leaders, poses, top=5, explained=1).candidates[:1]
        ]

    return recognise


def main(dataset, gallery, *others):
    dataset, own, others = (
        load_dataset(Path(dataset)),
        stored(gallery),
        [each for folder in others for each in stored(folder)],
    )
    proposer, sam = (
        Proposer("auto", DEFAULT_SEGMENTER, download=True),
        Sam2Model.from_pretrained(DEFAULT_SEGMENTER),
    )
    small, large = (
        recogniser(own, others, size, dataset.options, proposer) for size in (200, 2000)
    )

    def encode(file):
        pixels = torch.from_numpy(
            cv2.resize(cv2.imread(str(file.path)), (1024, 1024)) / np.float32(255)
        )
        with torch.inference_mode():
            sam.get_image_embeddings(pixels.permute(2, 0, 1)[None])

    trials = {  # each with the step between the photos that it is given
        "SAM 2.1 tiny encodes the photo": (encode, 24),
        "the photo alone, 200 objects": (
            lambda file: small(replace(file, mask=None, box=None, camera=None)),
            8,
        ),
        "a mask, 200 objects": (small, 2),
        "a mask, 2,000 objects": (large, 2),
        "enrolling an object": (lambda _: enrol_shape(own[0][1], "auto"), 36),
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
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main(*sys.argv[1:])
