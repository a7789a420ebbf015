"""Cut DiLiGenT's objects into square shards, as a dataset on which to tune or to check relight.

python benchmarks/accuracy_shards.py pmsData OUT --size 32 --offset 13
"""

import argparse
import csv
from itertools import product
from pathlib import Path

import numpy as np
import tifffile

from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape


def cut(source: Path, out: Path, *, size: int, offset: int) -> None:
    dataset = load_dataset(source)
    options, resolution = dataset.options, max(dataset.options.frame)
    objects, photos = [("object", "scan")], [("photo", "object", "reference")]
    out.mkdir(parents=True)
    for row in dataset.objects:
        surface = read_shape(row.scan, options, resolution=resolution).surface
        pictures = [
            (photo.reference, read_picture(photo.file, options, resolution=resolution))
            for photo in dataset.photos
            if photo.label == row.name
        ]
        corners = (range(offset, side - size, size) for side in surface.mask.shape)
        for top, left in product(*corners):
            square, name = np.s_[top : top + size, left : left + size], f"{row.name}_{top}_{left}"
            if not surface.mask[square].all():
                continue
            objects.append((name, f"{name}.npy"))
            np.save(out / objects[-1][1], surface.normals[square])
            for index, (reference, picture) in enumerate(pictures):
                photos.append((f"{name}_{index}.tif", name, reference))
                tifffile.imwrite(out / photos[-1][0], picture.radiance[square], photometric="rgb")
    for name, rows in (("objects.csv", objects), ("photos.csv", photos)):
        with (out / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    (out / "dataset.yaml").write_text("registration: rig\nencoding: linear\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="DiLiGenT's pmsData folder")
    parser.add_argument("out", type=Path, help="a folder that does not exist yet")
    parser.add_argument("--size", type=int, default=24, help="side of a shard, in pixels")
    parser.add_argument("--offset", type=int, default=0, help="of the grid of cuts, in pixels")
    arguments = parser.parse_args()
    cut(arguments.source, arguments.out, size=arguments.size, offset=arguments.offset)


if __name__ == "__main__":
    main()
