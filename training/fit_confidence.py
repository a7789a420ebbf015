"""Fit what the inspector's odds are worth in a ranking, and the models behind a verdict.

    python training/fit_confidence.py FOLDER

It uses those families of `photograph.py` that the inspector was not fitted to.
"""

import argparse
from collections import deque
from functools import cache, partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from models import FEATURE_BOUNDS, FREE, RISES, cached, fit_logistic, fit_ranking, save
from pairs import can_be_told, is_held_out, read_family, spoilt

from specrec.demo.handheld import loose_box
from specrec.files.weights import DEFAULT_SEGMENTER
from specrec.pose import judge
from specrec.pose.aligner import Aligner, enrol_shape
from specrec.pose.settings import AlignmentSettings
from specrec.recognition.matcher import Matcher
from specrec.recognition.proposals import Proposer
from specrec.relight import calibration, confidence
from specrec.relight.method import Relight
from specrec.scene import Enrolment, Picture

FAMILIES = 9  # of one gallery
CATALOGUED = 0.8  # the share of photos whose object is taken to be in the gallery
WRONGLY_MATCHED = 0.06  # of these look-alikes, many of which differ by a few pixels of a poor photo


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
                or (noun == "part" and can_be_told(kin, member, k, truth, lens))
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
        (np.array([confidence.rank_features(each) for each in kin.values()]), is_right)
        for _, label, kin, _ in records
        if (is_right := np.array([name == label for name in kin])).any()
    ]
    # The odds of a differing feature are a likelihood ratio already, so they count at least once.
    return fit_ranking(choices, [RISES, RISES, (1, None), RISES], ridge=0.5)


def fit_sameness(records, model, describe):
    """A photo's own scan, against what this model must refuse: only vessels differ in relief."""
    examples = [
        (describe(each), name == label)
        for noun, label, kin, others in records
        for name, each in (kin if model == "relief" else kin | others).items()
        if name == label or name in others or (noun in ("pot", "glass")) == (model == "relief")
    ]
    features, is_same = map(np.array, zip(*examples, strict=True))
    weights = np.where(is_same, 1.0, 0.3)
    return fit_logistic(features, is_same, [FREE] * features.shape[1], 0.05, weights)


def match_limit(records):
    strangers = (
        each for _, label, kin, _ in records for name, each in kin.items() if name != label
    )
    return [round(np.quantile([*map(confidence.sameness, strangers)], 1 - WRONGLY_MATCHED), 3)]


def gallery_examples(records):
    """With the whole family, half of it, one member or none: features, rightness and presence."""
    rng = np.random.default_rng(2)
    for _, label, kin, others in records:
        names, found = list(kin), kin | others
        for size in (len(kin), len(kin) // 2, 1, 0) * 4:
            kept = [*(names[k] for k in rng.permutation(len(kin))[:size]), *others]
            if kept := sorted(kept, key=lambda name: -confidence.total_evidence(found[name])):
                features = confidence.standing_features([found[name] for name in kept])
                yield features, kept[0] == label, label in kept


def fit_rightness(records):
    features, is_right, is_there = map(np.array, zip(*gallery_examples(records), strict=True))
    share = is_there.mean()
    chances = np.where(is_there, CATALOGUED / share, (1 - CATALOGUED) / (1 - share))
    return fit_logistic(features, is_right, [FREE] * features.shape[1], 0.1, chances / 16)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="which keeps the searches, in `records`")
    folder = parser.parse_args().folder
    paths = sorted(filter(is_held_out, folder.glob("*.pickle")))
    galleries = (paths[first : first + FAMILIES] for first in range(0, len(paths), FAMILIES))
    records = cached(folder / "records", lambda: list(chain(*map(search_gallery, galleries))))
    judge.read_weights()["presence"]["final"] = fit_presence(records)
    save(judge.WEIGHTS_FILE, judge.read_weights())
    models = calibration.read_models()  # each builds on those before it
    models["ranks"] = fit_ranks(records)
    models["shape"] = fit_sameness(records, "shape", confidence.shape_features)
    models["relief"] = fit_sameness(records, "relief", confidence.relief_features)
    models["match"] = match_limit(records)
    models["right"] = fit_rightness(records)
    save(calibration.WEIGHTS_FILE, models)


if __name__ == "__main__":
    main()
