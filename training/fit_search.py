"""Fit the pose search's weights on generated galleries.

    python training/fit_search.py SCRATCH --handheld POTS PARTS GLASSES

The hand-held sets need boxes, masks, cameras and true poses, and form one gallery. Each photo is
used as it is, and again as a poor one: small, partly hidden, and with a bent and coloured scan.
The search runs with today's weights, so a second pass fits the poses that the first one finds.
"""

import argparse
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from models import FEATURE_BOUNDS, cached, fit_logistic, fit_ranking, save

from specrec.dataset.load import load_dataset
from specrec.dataset.model import ModelInfo
from specrec.evaluation.pose_errors import pose_matrix, symmetries
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.files.weights import DEFAULT_SEGMENTER
from specrec.pose import judge
from specrec.pose.aligner import Aligner, enrol_shape
from specrec.pose.settings import AlignmentSettings
from specrec.recognition.proposals import Proposer
from specrec.scene import Camera, Region

RESOLUTION = 128
CLOSE, SAME_KIND = 0.05, 0.25  # errors of pose, in diameters
# A generated family shares its paint, so these galleries cannot show what colour is worth.
COLOURED_BOUNDS = [*FEATURE_BOUNDS[:7], (15, None), (8, None), *FEATURE_BOUNDS[9:]]


def family(name):
    return re.sub(r"[a-z]+$", "", name)


def read_handheld(folders):
    """Shapes, and for each photo its row, picture, true mask and the segmenter's regions."""
    proposer = Proposer("auto", DEFAULT_SEGMENTER, download=True)
    shapes, photos, models = {}, [], {}
    for dataset in map(load_dataset, folders):
        models |= dataset.models
        for row in dataset.objects:
            options = replace(dataset.options, material=row.material)
            shapes[row.name] = read_shape(row.scan, options, resolution=RESOLUTION)
        for index, row in enumerate(dataset.photos):
            file = replace(row.file, camera=row.file.camera if index % 2 else None)
            masked = read_picture(file, dataset.options, resolution=RESOLUTION)
            picture = replace(masked, mask=None)
            photos.append((row, picture, masked.mask, proposer.propose(picture).regions))
    return shapes, photos, models


def spoil(shapes, photos, models):
    """The same gallery and photos, as a cheap scanner and a distant camera would give them."""
    rng = np.random.default_rng(0)
    colours = {
        row.label: np.median(picture.radiance[mask], axis=0) for row, picture, mask, _ in photos
    }
    bent = {}
    for name, shape in shapes.items():
        mesh = shape.mesh
        waves = np.sin(mesh.vertices @ rng.normal(0, 0.04, (3, 3)) + rng.uniform(0, 7, 3))
        albedo = mesh.albedo
        if albedo is None and name in colours and shape.surface.back_normals is None:
            albedo = np.tile(colours[name] * rng.uniform(0.85, 1.15, 3), (len(waves), 1)).astype(
                "f4"
            )
        bent[name] = replace(
            shape, mesh=replace(mesh, vertices=(mesh.vertices + waves).astype("f4"), albedo=albedo)
        )
    poor = []
    for row, picture, mask, _ in photos:
        radiance, mask, zoom = (
            picture.radiance.copy(),
            mask.astype(np.float32),
            rng.uniform(0.3, 0.6),
        )
        if rng.random() < 0.6:  # another photo's object stands in front
            other = photos[rng.integers(len(photos))]
            move = np.column_stack(
                [np.eye(2), rng.choice([-1, 1], 2) * rng.uniform(0.2, 0.45, 2) * len(mask)]
            )
            cover, front = (
                cv2.warpAffine(each, move, mask.shape[::-1])
                for each in (other[2].astype("f4"), other[1].radiance)
            )
            if (cover * mask).sum() < 0.35 * mask.sum():
                radiance, mask = (
                    np.where(cover[..., None] > 0.5, front, radiance),
                    mask * (1 - cover),
                )
        radiance, mask = (
            cv2.resize(
                cv2.GaussianBlur(each, (0, 0), 0.6 / zoom),
                None,
                fx=zoom,
                fy=zoom,
                interpolation=cv2.INTER_AREA,
            )
            for each in (radiance, mask)
        )
        radiance = np.square(np.sqrt(radiance) + rng.normal(0, 0.006, radiance.shape)).astype("f4")
        ragged = cv2.GaussianBlur(mask, (0, 0), 2) + cv2.resize(
            rng.normal(0, 0.2, (8, 8)), mask.shape[::-1]
        ).clip(-0.4, 0.4)
        lens = np.append(Camera(*picture.lens[:4]).resized((0, 0), (zoom, zoom)), picture.lens[4])
        window = np.append(picture.window[:2], picture.window[2:] / zoom)
        small = replace(
            picture, radiance=radiance, clipped=np.zeros(mask.shape, bool), lens=lens, window=window
        )
        poor.append((row, small, mask > 0.5, [Region((ragged > 0.5).astype("f4"), 0, 0)]))
    return bent, poor, models


def pose_errors(rotations, shape, truth, info):
    """How far each rotation moves the mesh's points from the truth's, in diameters."""
    axes = shape.to_scan[:3, :3] / np.cbrt(np.linalg.det(shape.to_scan))
    true = pose_matrix(truth.rotation, truth.translation) @ symmetries(info or ModelInfo())
    cosines = (np.einsum("nij,sij->ns", rotations, true[:, :3, :3] @ axes).max(axis=1) - 1) / 2
    return np.sqrt(np.maximum(1 - cosines, 0) / 2)


def search(shapes, photos, models, atlases):
    """For each photo: the features and errors of each stage's fits."""
    aligner, names = (
        Aligner(shapes, atlases, "auto", AlignmentSettings(shortlist=6)),
        np.array(list(shapes)),
    )
    weigh, rng, records = judge.Judge.weigh, np.random.default_rng(1), []
    for row, picture, mask, regions in photos:
        kin = [name for name in shapes if family(name) == family(row.label)]
        # A part of the object, or a patch of the table, is not an object.
        decoy = (
            mask & (np.indices(mask.shape)[1] > np.median(np.nonzero(mask)[1]))
            if rng.random() < 0.5
            else np.roll(mask, np.array(mask.shape) // 2, (0, 1)) & ~mask
        )
        searches = {"kin": (regions[:1], kin), "others": (regions[:1], set(shapes) - set(kin))}
        if rng.random() < 0.5:
            searches["decoy"] = [Region(decoy.astype("f4"), 0, 0)], set(shapes) - set(kin)
        record = {"label": row.label, "stages": defaultdict(list)}
        for kind, (where, among) in searches.items():
            with mock.patch.object(judge.Judge, "weigh", autospec=True, side_effect=weigh) as calls:
                aligner.align(picture, where, among)
            for (_, fits, stage), _ in calls.call_args_list:
                errors = pose_errors(
                    fits.rotations, shapes[row.label], row.truth[0], models.get(row.label)
                )
                record["stages"][stage].append(
                    (
                        kind,
                        fits.features,
                        np.where(names[fits.objects] == row.label, errors, np.inf),
                    )
                )
        records.append(record)
    return records


def fit_search(records):
    evidence, examples = {}, []
    for stage in ("rough", "shaded", "exact", "final"):
        choices = []
        for record in records:
            if rows := [each for each in record["stages"][stage] if each[0] != "decoy"]:
                features, errors = (np.concatenate([each[k] for each in rows]) for k in (1, 2))
                if errors.min() < SAME_KIND:
                    choices.append((features, errors < max(CLOSE, 1.5 * errors.min())))
        evidence[stage] = fit_ranking(choices, COLOURED_BOUNDS[: choices[0][0].shape[1]], 0.01)
    for record in records:
        for kind in ("kin", "others", "decoy"):
            if rows := [each[1] for each in record["stages"]["rough"] if each[0] == kind][:1]:
                examples.append((rows[0][(rows[0] @ evidence["rough"]).argmax()], kind == "kin"))
    features, is_there = map(np.array, zip(*examples, strict=True))
    rough = fit_logistic(features, is_there, FEATURE_BOUNDS[: features.shape[1]], ridge=0.02)
    return {"evidence": evidence, "presence": judge.read_weights()["presence"] | {"rough": rough}}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scratch", type=Path, help="keeps the slow steps, as .pickle files")
    parser.add_argument("--handheld", type=Path, nargs="+", required=True)
    arguments = parser.parse_args()
    scratch = arguments.scratch
    scratch.mkdir(exist_ok=True)

    def find():
        good = cached(scratch / "good.pickle", lambda: read_handheld(arguments.handheld))
        for name, (shapes, *rest) in {"good": good, "poor": spoil(*good)}.items():
            atlases = cached(
                scratch / f"{name}-atlases.pickle",
                lambda shapes=shapes: {
                    key: enrol_shape(each, "auto") for key, each in shapes.items()
                },
            )
            yield search(shapes, *rest, atlases)

    good, poor = cached(scratch / "found.pickle", lambda: list(find()))
    save(judge.WEIGHTS_FILE, fit_search(good + poor))


if __name__ == "__main__":
    main()
