"""The error of the 2003 paper's two estimates of the light, against calibrated lights.

    python benchmarks/light_direction.py DATA/diligent/pmsData

Any rig dataset whose photos have a label and a light will do. Prints a Markdown table.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.papers.osadchy2003.lambertian_specular import LambertianSpecular
from specrec.scene import Array, GalleryObject, Photos

RESOLUTION = 128


def light_errors(folder: Path) -> Iterator[tuple[str, Array]]:
    """Per object, the degrees of error of the shading's and the disk's light, (photos, 2).

    The second is NaN where no disk was found.
    """
    dataset, method = load_dataset(folder), LambertianSpecular()
    for row in dataset.objects:
        shape = read_shape(row.scan, dataset.options, resolution=RESOLUTION)
        model = method.prepare(GalleryObject(shape.surface))
        errors = []
        for photo in dataset.photos:
            if photo.label != row.name:
                continue
            picture = read_picture(photo.file, dataset.options, resolution=RESOLUTION)
            clipped, unknown = picture.clipped[None], np.full((1, 3), np.nan, np.float32)
            view = np.array([[0, 0, 1]], np.float32)
            found = method.explain(
                model, Photos(picture.radiance[None], np.ones_like(clipped), clipped, unknown, view)
            )
            disk_light = found.light if found.details["disk"][1] > 0 else unknown[0]
            estimates = np.array([found.details["shading_light"], disk_light])
            cosines = estimates @ picture.light / np.linalg.norm(picture.light)
            errors.append(np.degrees(np.arccos(np.minimum(cosines, 1))))
        yield row.name, np.array(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    errors = dict(light_errors(parser.parse_args().dataset))
    errors["all"] = np.concatenate(list(errors.values()))
    print("| object | photos | shading: median | worst | disks found | disk: median | worst |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, (shading, disk) in ((name, rows.T) for name, rows in errors.items()):
        disk = disk[~np.isnan(disk)]
        print(f"| {name} | {len(shading)} | {summary(shading)} | {len(disk)} | {summary(disk)} |")


def summary(errors: Array) -> str:
    return f"{np.median(errors):.1f}° | {errors.max():.1f}°" if len(errors) else " | "


if __name__ == "__main__":
    main()
