"""Turn a BOP dataset into sheets with one query for each true instance.

    python benchmarks/bop_sheets.py lmo lmo-boxes --given box camera --min-visibility 0.7

Without `--given`, a query is the photo alone, so only photos of one object are kept. The sheets
point at the BOP folder's own files. Masks are its mask_visib/ files, and a box is bbox_visib
widened by up to a tenth on each side.
"""

import argparse
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, get_args

import numpy as np

from specrec.dataset.load import load_dataset
from specrec.dataset.model import Dataset, PhotoRow
from specrec.dataset.models_info import MODELS_INFO, models_info_entry
from specrec.demo.handheld import Given, loose_box, pose_cells
from specrec.demo.writer import DatasetWriter
from specrec.errors import InputError
from specrec.files.hints import CAMERA_COLUMNS
from specrec.files.images import image_size


def write_sheets(dataset: Dataset, folder: Path, given: Collection[Given], visible: float) -> int:
    """Returns the number of queries."""
    if errors := [str(each) for each in dataset.problems if each.severity == "error"]:
        raise InputError("\n".join(errors))
    rows = [row for photo in dataset.photos for row in queries(photo, given, visible)]
    if not rows:
        raise InputError(
            "No instance is left. The dataset must be BOP's, with scene_gt.json, "
            "and photos of several objects need --given box or mask."
        )
    writer = DatasetWriter(folder, np.random.default_rng(0), photos=0)
    for item in dataset.objects:
        writer.row("objects", object=item.name, scan=item.scan.path, material=item.material)
    for row in rows:
        writer.row("photos", **row)
    known = (item.name for item in dataset.objects if item.name in dataset.models)
    writer.json(MODELS_INFO, {name: models_info_entry(dataset.models[name]) for name in known})
    writer.finish(references="none", encoding=dataset.options.encoding)
    return len(rows)


def queries(photo: PhotoRow, given: Collection[Given], visible: float) -> Iterator[dict[str, Any]]:
    instances, path = photo.truth or (), photo.file.path
    if photo.bop is None or (len(instances) > 1 and "box" not in given and "mask" not in given):
        return
    for index, instance in enumerate(instances):
        if not instance.counts or instance.visibility < visible:
            continue
        row: dict[str, Any] = {"photo": path, "object": instance.object}
        if "box" in given:
            if instance.box is None:
                raise InputError(f"{photo.name} has no bbox_visib. Restore scene_gt_info.json.")
            # Seeded by the instance, so that it gets the same box whichever others are kept.
            rng = np.random.default_rng([photo.bop.scene, photo.bop.image, index])
            row |= loose_box(rng, instance.box, *image_size(path)[::-1])
        if "mask" in given:
            row["mask"] = path.parents[1] / "mask_visib" / f"{photo.bop.image:06d}_{index:06d}.png"
            if not row["mask"].is_file():
                raise InputError(f"{row['mask']} does not exist. Give boxes instead.")
        if "camera" in given:
            if photo.file.camera is None:
                raise InputError(f"{photo.name} has no camera. Restore scene_camera.json.")
            row |= zip(CAMERA_COLUMNS, photo.file.camera, strict=True)
        yield row | pose_cells(instance.rotation, instance.translation)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bop", type=Path)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--given", nargs="*", choices=get_args(Given), default=[])
    parser.add_argument("--min-visibility", type=float, default=0.0, help="from 0 to 1")
    asked = parser.parse_args()
    try:
        count = write_sheets(
            load_dataset(asked.bop), asked.folder, asked.given, asked.min_visibility
        )
    except InputError as error:
        sys.exit(str(error))
    print(f"{count} queries in {asked.folder}")


if __name__ == "__main__":
    main()
