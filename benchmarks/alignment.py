"""Pose error, shortlist loss and cost, on rendered galleries of 200 look-alike pots.

    python benchmarks/alignment.py [landmarks] [frontal] [turntable]

Needs the `render` extra. Prints a Markdown table.
"""

import argparse
import csv
import itertools
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from specrec.dataset.load import load_dataset
from specrec.demo.generator import generate
from specrec.demo.path_tracer import PathTracer
from specrec.demo.recipes import RECIPES, Recipe
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.files.weights import NO_SEGMENTER
from specrec.pose.aligner import Aligner
from specrec.pose.projection import grid_to_mesh, project
from specrec.pose.settings import AlignmentSettings
from specrec.pose.warp import posed_view
from specrec.recognition.proposals import Proposer
from specrec.scene import Array, Picture, Pose, Shape

RESOLUTION = 128
PHOTOGRAPHED = 13  # one object in this many is rendered; the rest are only rivals
LARGE = {"objects": 200, "photos": 800, "family_size": 20, "painted": 0.2, "samples": 4}
GALLERIES = {
    "landmarks": replace(RECIPES["free"], **LARGE, seed=81, registration="landmarks"),
    "frontal": replace(RECIPES["free"], **LARGE, seed=82),
    "turntable": replace(RECIPES["tilted"], **LARGE, seed=83),
}


class Unphotographed:
    def photograph(self, view: object, lighting: object, backdrop: Array, **_: object) -> Array:
        return backdrop[:8, :8]


def pose_errors(shape: Shape, pose: Pose, truth: dict[str, str]) -> list[float]:
    """The mean distance in the photo over the visible surface, and the errors of turn and tilt."""
    surface, grid = posed_view(shape, pose)[0], shape.surface.mask.shape
    rows, columns = np.nonzero(surface.mask)
    posed = np.c_[columns, rows, surface.height[rows, columns]]
    to_scan = shape.to_scan @ grid_to_mesh(grid, pose.turn, pose.tilt, pose.distance)
    camera = np.array([[float(truth[f"m{r}{c}"]) for c in range(4)] for r in range(3)]) @ to_scan
    return [
        np.linalg.norm(project(pose.camera, posed) - project(camera, posed), axis=1).mean(),
        abs((pose.turn - float(truth["turn"]) + 180) % 360 - 180),
        abs(pose.tilt - float(truth["tilt"])),
    ]


def measure(recipe: Recipe, folder: Path) -> list[str]:
    order = itertools.count()
    generate(
        folder,
        recipe,
        renderer=lambda *pot: Unphotographed() if next(order) % PHOTOGRAPHED else PathTracer(*pot),
    )
    dataset = load_dataset(folder)
    with (folder / "truth.csv").open() as file:
        truth = {row["photo"]: row for row in csv.DictReader(file)}
    shapes = {
        row.name: read_shape(row.scan, dataset.options, resolution=RESOLUTION)
        for row in dataset.objects
    }
    index = {name: number for number, name in enumerate(shapes)}
    photos = [photo for photo in dataset.photos if index[photo.label] % PHOTOGRAPHED == 0]
    pictures = [read_picture(p.file, dataset.options, resolution=RESOLUTION) for p in photos]

    proposer = Proposer(recipe.registration, NO_SEGMENTER)

    def align(aligner: Aligner, picture: Picture) -> dict[str, Pose]:
        return aligner.align(picture, proposer.propose(picture).regions)

    def enrol(gallery: dict[str, Shape]) -> Aligner:
        return Aligner(gallery, None, recipe.registration, AlignmentSettings())

    align(enrol({"": shapes[photos[0].label]}), pictures[0])  # compile
    began = time.process_time()
    aligner = enrol(shapes)
    ready = time.process_time()
    found = [align(aligner, picture) for picture in pictures]
    done = time.process_time()

    errors = np.full((len(photos), 3), np.inf)  # a lost object counts as the worst error
    first_by_cost = 0
    for row, photo, poses in zip(errors, photos, found, strict=True):
        if (true := photo.label) in poses:
            row[:] = pose_errors(shapes[true], poses[true], truth[photo.name])
            first_by_cost += poses[true].cost == min(pose.cost for pose in poses.values())
    pixels, turn, tilt = np.median(errors, axis=0)
    return [
        str(len(photos)),
        str(np.isinf(errors[:, 0]).sum()),
        str(first_by_cost),
        f"{pixels:.2f}",
        str((errors[:, 0] < 1).sum()),
        f"{turn:.2f}°, {tilt:.2f}°" if recipe.registration == "turntable" else "",
        f"{1e3 * (ready - began) / len(shapes):.1f}",
        f"{1e3 * (done - ready) / len(photos):.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registrations", nargs="*", default=list(GALLERIES))
    cv2.setNumThreads(1)
    threadpool_limits(1)
    print(
        "| registration | photos | not shortlisted | first by cost | median error (px) "
        "| within 1 px | median turn, tilt error | ms per object, once | ms per photo |"
    )
    print("|---" * 9 + "|")
    for name in parser.parse_args().registrations:
        with tempfile.TemporaryDirectory() as folder:
            cells = measure(GALLERIES[name], Path(folder))
        print("| " + " | ".join([f"`{name}`", *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
