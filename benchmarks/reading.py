"""Time the reading of photos and sheets, on files made for the purpose.

python benchmarks/reading.py
"""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import Image
from timing import cpu_time

from specrec.dataset.load import load_dataset
from specrec.files.images import read_pixels
from specrec.files.pictures import read_picture
from specrec.files.records import Options, PhotoFile

PHOTOS = [
    ("PNG, 8 bits", ".png", np.uint8, (128, 128)),
    ("JPEG", ".jpg", np.uint8, (6000, 4000)),
    ("PNG, 8 bits", ".png", np.uint8, (6000, 4000)),
    ("PNG, 16 bits", ".png", np.uint16, (6000, 4000)),
    ("TIFF, 16 bits", ".tif", np.uint16, (6000, 4000)),
    ("TIFF, float", ".tif", np.float32, (6000, 4000)),
]
Writer = Callable[[Path, np.ndarray], object]


def opencv(*settings: int) -> Writer:
    return lambda path, pixels: cv2.imwrite(str(path), pixels, settings)


def tiff(**options: object) -> Writer:
    return partial(tifffile.imwrite, photometric="rgb", **options)


def write_exr(path: Path, pixels: np.ndarray) -> None:
    import OpenEXR

    OpenEXR.File({"compression": OpenEXR.RLE_COMPRESSION}, {"RGB": pixels}).write(str(path))


def write_linear_dng(path: Path, pixels: np.ndarray) -> None:
    version, white = (50706, "B", 4, (1, 4, 0, 0)), (50717, "H", 3, (65535,) * 3)
    tifffile.imwrite(path, pixels, photometric="linear_raw", extratags=[version, white])


def write_avif(path: Path, pixels: np.ndarray) -> None:
    Image.fromarray(pixels).save(path, speed=10, subsampling="4:4:4")


def write_heic(path: Path, pixels: np.ndarray) -> None:
    import pillow_heif

    picture = pillow_heif.from_pillow(Image.fromarray(pixels))
    picture.save(path, tile_size=512, enc_params={"preset": "ultrafast"})


LARGEST = {  # the most megapixels that are accepted, the type, the channels and the writer
    "baseline.jpg": (250, np.uint8, 3, opencv()),
    "progressive.jpg": (250, np.uint8, 3, opencv(cv2.IMWRITE_JPEG_PROGRESSIVE, 1)),
    "8 bits.png": (250, np.uint8, 3, opencv()),
    "16 bits.png": (250, np.uint16, 3, opencv()),
    "16 bits.tif": (250, np.uint16, 3, tiff()),
    "float, whole.tif": (138, np.float32, 3, tiff()),
    "float, halved.tif": (250, np.float32, 3, tiff()),
    "float with alpha.tif": (90, np.float32, 4, tiff()),
    "lossless.webp": (250, np.uint8, 3, opencv()),
    "float.exr": (112, np.float32, 3, write_exr),
    "float.pfm": (75, np.float32, 3, opencv()),
    "radiance.hdr": (75, np.float32, 3, opencv()),
    "linear.dng": (81, np.uint16, 3, write_linear_dng),
    "8 bits.avif": (150, np.uint8, 3, write_avif),
    "8 bits.heic": (224, np.uint8, 3, write_heic),
}


def write_largest(path: Path) -> None:
    """With a mask beside it, which is held while the photo is decoded."""
    megapixels, dtype, channels, write = LARGEST[path.name]
    scene = np.random.default_rng(0).integers(256, size=(20, 30, channels)).astype(dtype)
    size = 16_000, int(megapixels * 62.5)
    write(path, cv2.resize(scene, size, interpolation=cv2.INTER_NEAREST))
    cv2.imwrite(str(path.with_name("mask.png")), np.full(size[::-1], 255, np.uint8))


def measure(path: Path) -> tuple[float, float]:
    """CPU seconds, and the process's peak memory in MiB."""
    start = time.process_time()
    read_picture(PhotoFile(path, mask=path.with_name("mask.png")), Options(), resolution=128)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def largest_table(folder: Path) -> None:
    print("\n| photo | megapixels | whole picture, s | peak memory, MiB |\n|---|---|---|---|")
    for name, (megapixels, *_) in LARGEST.items():
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
            fresh.apply(write_largest, (folder / name,))
            seconds, memory = fresh.apply(measure, (folder / name,))
        print(f"| {name} | {megapixels} | {seconds:.1f} | {memory:.0f} |", flush=True)
        (folder / name).unlink()


def write_photo(path: Path, dtype: type, size: tuple[int, int]) -> None:
    """Smooth colours with sensor noise, which compress about as a photo does."""
    random = np.random.default_rng(0)
    scene = 0.9 * cv2.resize(random.random((20, 30, 3), np.float32), size)
    scene += 0.03 * random.random(scene.shape, np.float32)
    pixels = scene if dtype is np.float32 else (scene * np.iinfo(dtype).max).astype(dtype)
    if path.suffix == ".tif":
        tifffile.imwrite(path, pixels, photometric="rgb")
    else:
        cv2.imwrite(str(path), pixels)


def write_sheets(folder: Path, photos: int, *, landmarks: bool) -> None:
    """200 objects and their photos. The files are empty, as loading decodes none."""
    (folder / "photos").mkdir(parents=True)
    scans = [f"{index}.npy" for index in range(200)]
    names = [f"photos/{index}.png" for index in range(photos)]
    for name in scans + names:
        (folder / name).touch()
    sheets = {
        "objects": ["object,scan", *(f"{index},{scan}" for index, scan in enumerate(scans))],
        "photos": ["photo,object", *(f"{name},{index % 200}" for index, name in enumerate(names))],
    }
    if landmarks:
        points = ("top,64.5,10.2", "left,20.1,99.7", "right,108.3,101.4")
        rows = (f"{name},{point}" for name in scans + names for point in points)
        sheets["landmarks"] = ["file,landmark,x,y", *rows]
    for name, lines in sheets.items():
        (folder / f"{name}.csv").write_text("\n".join(lines))


def main() -> None:
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        print("| photo | pixels | decoding alone, ms | whole picture, ms |\n|---|---|---|---|")
        for name, suffix, dtype, size in PHOTOS:
            path = Path(scratch, f"photo{suffix}")
            write_photo(path, dtype, size)
            repeats = 3 if size[0] > 1000 else 100
            decoding = cpu_time(partial(read_pixels, path), repeats)
            read = partial(read_picture, PhotoFile(path), Options(), resolution=128)
            times = (
                f"{float(f'{1000 * each:.2g}'):g}" for each in (decoding, cpu_time(read, repeats))
            )
            print(f"| {name} | {size[0]} x {size[1]} | {' | '.join(times)} |")
        largest_table(Path(scratch))

        print("\n| photos | landmarks each | loading and quick check, s |\n|---|---|---|")
        for photos, landmarks in [(5_000, False), (5_000, True), (100_000, False), (100_000, True)]:
            folder = Path(scratch, f"{photos} {landmarks}")
            write_sheets(folder, photos, landmarks=landmarks)
            seconds = cpu_time(partial(load_dataset, folder), repeats=1)
            print(f"| {photos:,} | {3 * landmarks} | {seconds:.2f} |")


if __name__ == "__main__":
    main()
