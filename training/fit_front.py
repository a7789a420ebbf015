"""Fit the models behind a verdict from the front, to the galleries of `front_galleries.py`.

python training/fit_front.py FOLDER
"""

import sys
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from models import FREE, RISES, cached, save
from verdicts import Compared, fit_sameness, fit_verdicts

from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.recognition.matcher import Matcher
from specrec.relight import calibration
from specrec.relight.method import Relight
from specrec.relight.standing import standing_of
from specrec.scene import Enrolment, Placed

RESOLUTION, QUERIES = 128, 100
EXPLAINED = 12  # objects for each photo: those that look most like it, and as many others


def explain_gallery(folder):
    """For each photo: its label, the objects by likeness, and some of their supports."""
    dataset, rng, method = load_dataset(folder), np.random.default_rng(3), Relight()
    read = {"options": dataset.options, "resolution": RESOLUTION}
    shapes = {row.name: read_shape(row.scan, **read) for row in dataset.objects}
    photos = [(row, read_picture(row.file, **read)) for row in dataset.photos]
    matchers = {}
    for protocol in ("frontal", "side", "none"):
        placed = {row.label: (Placed(each),) for row, each in photos if row.reference == protocol}
        enrolments = {name: Enrolment(placed.get(name, ())) for name in shapes}
        matchers[protocol] = Matcher(method, "rig", shapes, enrolments)
    names = list(shapes)
    for index in rng.permutation(len(photos))[:QUERIES]:
        row, picture = photos[index]
        protocol = rng.choice([each for each in (*matchers, "frontal") if each != row.reference])
        matcher, picture = matchers[protocol], spoilt(rng, picture)
        order = matcher.score([picture], names, None, top=1).values[0].argsort()
        picks = [*order[: EXPLAINED // 2], *rng.permutation(order[EXPLAINED // 2 :])][:EXPLAINED]
        chosen = {row.label, *(names[k] for k in picks)}
        supports = {
            name: method.with_relief(matcher.explain(picture, name, None))
            for name in sorted(chosen)
        }
        yield row.label, [names[k] for k in order], supports


def explain_nothing(folder):
    """The standings of some objects in photos of noise, from fine to a mere slope."""
    dataset, rng, method = load_dataset(folder), np.random.default_rng(5), Relight()
    read = {"options": dataset.options, "resolution": RESOLUTION}
    shapes = {row.name: read_shape(row.scan, **read) for row in dataset.objects[:6]}
    matcher = Matcher(method, "rig", shapes, dict.fromkeys(shapes, Enrolment()))
    like = read_picture(dataset.photos[0].file, **read)
    for blur in (0.1, 0.5, 2, 5, 20, 40):
        noise = cv2.GaussianBlur(rng.random(like.radiance.shape, np.float32), (0, 0), blur)
        picture = replace(
            like, radiance=0.3 + rng.uniform(0, 0.08) * (noise - noise.mean()) / noise.std()
        )
        explained = (matcher.explain(picture, name, None) for name in shapes)
        yield Compared(None, [], [standing_of(method.with_relief(each)) for each in explained])


def spoilt(rng, picture):
    """Sometimes a little out of place or out of focus, as real photos are."""
    if rng.random() < 0.5:
        return picture
    shift = np.column_stack([np.eye(2), rng.normal(0, 0.25, 2)])
    size = picture.clipped.shape[::-1]
    moved = cv2.warpAffine(picture.radiance, shift, size, borderMode=cv2.BORDER_REPLICATE)
    return replace(picture, radiance=cv2.GaussianBlur(moved, (0, 0), rng.uniform(0.2, 0.6)))


def compared(records):
    """A pot's rivals are its family, and a shard's are the three that look most like it."""
    for label, order, supports in records:
        others = [name for name in order if name in supports and name != label]
        family = [name for name in others if name[:-1] == label[:-1] and not name.isdigit()]
        rivals = family or others[:3]
        unlike = [name for name in others if name not in rivals][-2:]
        groups = ([standing_of(supports[name]) for name in each] for each in (rivals, unlike))
        yield Compared(standing_of(supports[label]), *groups, is_family=bool(family))


def main(folder):
    galleries = sorted(each.parent for each in Path(folder).glob("*/photos.csv"))
    records = [
        record
        for each in galleries
        for record in cached(each.with_suffix(".records"), partial(list, explain_gallery(each)))
    ]
    photos = [*compared(records), *chain(*map(explain_nothing, galleries))]
    same = fit_sameness(photos, [[RISES] * 4 + [FREE] * 5], rival=0.3, unlike=0.05, ridge=0.3)
    fit_verdicts("front", photos, same, wrongly_matched=0.04, sure=0.92)
    save(calibration.WEIGHTS_FILE, calibration.read_models())


if __name__ == "__main__":
    main(*sys.argv[1:])
