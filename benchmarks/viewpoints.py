"""Rates and pose recall from any viewpoint, through `Gallery.identify`.

    python benchmarks/viewpoints.py SCRATCH DATASET... --given alone box mask [--ablate]

A dataset is in sheets, with true poses and whichever of boxes, masks and cameras are asked for;
`bop_sheets.py` makes one from a BOP folder. `box` and `mask` come with the camera.
"""

import argparse
import copy
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from specrec import Gallery
from specrec.dataset.load import load_dataset
from specrec.evaluation.pose_errors import Model
from specrec.evaluation.pose_recall import Estimate, PhotoPoses, average_recalls
from specrec.files.images import image_size
from specrec.files.scans_spatial import read_spatial
from specrec.pose.settings import CUES


def enrol(dataset, scratch):
    """A gallery of the dataset's scans alone."""
    folder = scratch / "scans" / dataset.name
    folder.mkdir(parents=True, exist_ok=True)
    rows = (f"{row.name},{row.scan.path},{row.material}\n" for row in dataset.objects)
    (folder / "objects.csv").write_text("object,scan,material\n" + "".join(rows))
    words = ["run", folder, "--out", scratch / dataset.name, "--methods", "relight", "--cores", "1"]
    subprocess.run([sys.executable, "-m", "specrec", *words], check=True, capture_output=True)
    return scratch / dataset.name / dataset.name


def ablations(folder):
    """The gallery without each cue in turn. No stored array depends on one."""
    index = json.loads((folder / "gallery.json").read_bytes())
    for cue in (*CUES, "highlights"):
        changed = copy.deepcopy(index)
        changed["alignment"]["cues"] = [each for each in CUES if each != cue]
        changed["methods"]["relight"]["settings"]["highlights"] = cue != "highlights"
        (home := folder / f"without-{cue}").mkdir(exist_ok=True)
        (home / "gallery.json").write_text(json.dumps(changed))
        if not (home / "gallery").exists():
            (home / "gallery").symlink_to("../gallery")
        yield f" without {cue}", home


def measure(gallery, rows, models, given):
    right, matched, seconds, poses = [], [], [], []
    for row in rows:
        hints = (
            {} if given == "alone" else {given: getattr(row.file, given), "camera": row.file.camera}
        )
        start = time.process_time()
        answer = gallery.identify(row.file.path, **hints)
        seconds.append(time.process_time() - start)
        right.append(answer.predicted == row.label)
        matched.append(answer.verdict == "match")
        found = (
            []
            if answer.R is None
            else [Estimate(answer.predicted, 1.0, tuple(answer.R.ravel()), tuple(answer.t))]
        )
        poses.append(PhotoPoses(row.truth, found, row.file.camera, image_size(row.file.path)[1]))
    right, matched, recalls = np.array(right), np.array(matched), average_recalls(poses, models)
    recall = "" if given == "alone" else f"{(recalls.mssd + recalls.mspd) / 2:.3f}"
    verdicts = f"{(matched & right).sum()} | {(matched & ~right).sum()}"
    return (
        f"{len(rows)} | {100 * right.mean():.1f} | {recall} | {verdicts} | {np.median(seconds):.2f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scratch", type=Path)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--given", nargs="+", choices=["alone", "box", "mask"], default=["box"])
    parser.add_argument("--ablate", action="store_true", help="also leave out each cue in turn")
    parser.add_argument("--every", type=int, default=1, help="use only every nth query")
    arguments = parser.parse_args()
    print(
        "| data | given | queries | top-1 % | pose recall | right matches | wrong matches | CPU s |"
    )
    for dataset in map(load_dataset, arguments.datasets):
        folder = enrol(dataset, arguments.scratch.resolve())
        models = {
            row.name: Model.of(read_spatial(row.scan.path).vertices, dataset.models.get(row.name))
            for row in dataset.objects
        }
        for label, home in [("", folder), *(ablations(folder) if arguments.ablate else ())]:
            gallery = Gallery(home)
            for given in arguments.given:
                figures = measure(gallery, dataset.photos[:: arguments.every], models, given)
                print(f"| `{dataset.name}` | {given}{label} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
