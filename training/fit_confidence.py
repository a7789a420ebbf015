"""Fit what the inspector's odds are worth in a ranking, and the models behind a verdict.

    python training/fit_confidence.py FOLDER [--presence]

It uses those families of `photograph.py` that the inspector was not fitted to.
"""

import argparse
from collections import deque
from functools import cache, partial
from itertools import batched
from pathlib import Path

import cv2
import numpy as np
from models import FEATURE_BOUNDS, FREE, RISES, UNUSED, cached, fit_logistic, fit_ranking, save
from pairs import can_be_told, is_held_out, read_family, spoilt
from verdicts import Compared, fit_sameness, fit_verdicts

from specrec.demo.handheld import loose_box
from specrec.files.weights import DEFAULT_SEGMENTER
from specrec.pose import judge
from specrec.pose.aligner import Aligner, enrol_shape
from specrec.pose.settings import AlignmentSettings
from specrec.recognition.matcher import Matcher
from specrec.recognition.proposals import Proposer
from specrec.relight import calibration
from specrec.relight.method import Relight
from specrec.relight.standing import rank_features, standing_of
from specrec.scene import Enrolment, Picture

FAMILIES = 9  # of one gallery
# Many of these look-alikes differ by a few pixels of a poor photo, or only at the true pose.
WRONGLY_MATCHED = 0.15
# Which of a standing's own measures each network may read. All are told the kind of scan.
WAYS_TO_DIFFER = [
    [UNUSED, RISES, UNUSED, UNUSED, UNUSED, UNUSED, FREE, FREE],  # by one feature
    [UNUSED, UNUSED, RISES, RISES, UNUSED, FREE, FREE, FREE],  # by slight relief
    [UNUSED, UNUSED, UNUSED, RISES, RISES, UNUSED, FREE, FREE],  # altogether
]


def search_gallery(paths):
    """For each photo: its kind, its label, and the supports of its kin and of two other objects."""
    families, strangers = {path.stem: read_family(path) for path in paths}, deque(maxlen=40)
    shapes = {(key, k): each for key, kin in families.items() for k, each in enumerate(kin[1])}
    strangers += [photo[1:3] for family in families.values() for photo in family[2]]
    prepared = {}
    for path, (key, family) in zip(paths, families.items(), strict=True):
        make = partial(prepare, np.random.default_rng(int(key)), *family, strangers)
        prepared[key] = cached(path.with_suffix(".prepared"), make)
    atlases = {(key, k): prepared[key][0][k] for key, k in shapes}
    aligner = Aligner(shapes, atlases, "auto", AlignmentSettings(shortlist=6))
    matcher = Matcher(Relight(), "auto", shapes, dict.fromkeys(shapes, Enrolment()))

    def supports(picture, regions, among, most):
        poses = list(aligner.align(picture, regions, among).items())[:most]
        return {
            name: matcher.explain(picture, name, pose).details["support"] for name, pose in poses
        }

    for key, (noun, kin, photos) in families.items():
        others = [name for name in shapes if name[0] != key]
        for (member, *_, lens, truth), seen in zip(photos, prepared[key][1], strict=True):
            # A toy's look-alikes differ by no more than its scan errs, so they are left out.
            rivals = [
                (key, k)
                for k in range(len(kin))
                if k == member
                or noun in ("pot", "glass")
                or (noun != "toy" and can_be_told(noun, kin, member, k, truth, lens))
            ]
            yield noun, (key, member), supports(*seen, rivals, None), supports(*seen, others, 2)


def prepare(rng, noun, shapes, photos, strangers):
    """A family's atlases, and its pictures with the segmenter's regions in a loose box."""
    pictures = []
    for index, (_, radiance, covered, lens, _) in enumerate(photos):
        photo, visible = spoilt(rng, radiance, covered, strangers, noun)
        bounds = cv2.boundingRect(((covered > 0.5) & visible).astype(np.uint8))
        box = np.array([*loose_box(rng, bounds, *covered.shape).values()], float)
        known = np.append(lens, 0.0 if index % 2 else 0.4)
        clipped, light = photo.max(axis=2) > 0.99, np.full(3, np.nan)
        picture = Picture(photo, clipped, None, light, np.zeros((0, 2)), box, known)
        pictures.append((picture, proposer().propose(picture).regions))
    return [enrol_shape(each, "auto") for each in shapes], pictures


@cache
def proposer():
    return Proposer("auto", DEFAULT_SEGMENTER, download=True)


def fit_presence(records):
    """A photo's own scan against the best unlike one. Toys, most like real scans, count thrice."""
    examples = [
        (each.fit[1 : 1 + len(FEATURE_BOUNDS)], name == label, 3 if noun == "toy" else 1)
        for noun, label, kin, others in records
        for name, each in (*kin.items(), *list(others.items())[:1])
        if name == label or name in others
    ]
    features, is_there, weights = map(np.array, zip(*examples, strict=True))
    return fit_logistic(features, is_there, FEATURE_BOUNDS, 0.02, weights)


def fit_ranks(records):
    choices = [
        (np.array([rank_features(each) for each in kin.values()]), is_right)
        for _, label, kin, _ in records
        if (is_right := np.array([name == label for name in kin])).any()
    ]
    # The odds of a differing feature are a likelihood ratio already, so they count at least once.
    return fit_ranking(choices, [RISES, RISES, (1, None), RISES], ridge=0.5)


def compared(records):
    for _, label, kin, others in records:
        standings = {name: standing_of(each) for name, each in kin.items()}
        true = standings.pop(label, None)
        yield Compared(true, list(standings.values()), list(map(standing_of, others.values())))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="which also keeps the searches")
    parser.add_argument(
        "--presence", action="store_true", help="refit that too; the odds in a scene depend on it"
    )
    arguments = parser.parse_args()
    paths = sorted(filter(is_held_out, arguments.folder.glob("*.pickle")))
    records = []
    for gallery in batched(paths, FAMILIES, strict=False):
        records += cached(
            gallery[0].with_suffix(".records"), partial(list, search_gallery(gallery))
        )
    if arguments.presence:
        judge.read_weights()["presence"]["final"] = fit_presence(records)
        save(judge.WEIGHTS_FILE, judge.read_weights())
    calibration.read_models()["ranks"] = fit_ranks(records)
    photos = list(compared(records))
    same = fit_sameness(photos, WAYS_TO_DIFFER, rival=0.3, unlike=0.3, ridge=1.5)
    fit_verdicts("any side", photos, same, wrongly_matched=WRONGLY_MATCHED, sure=0.8)
    save(calibration.WEIGHTS_FILE, calibration.read_models())


if __name__ == "__main__":
    main()
