"""One scene in each depth and encoding, and ways to save it as an image file."""

import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from specrec.errors import InputError
from specrec.files import images, images_tiff
from specrec.files.images import image_size
from specrec.files.pictures import read_picture
from specrec.files.records import Options, PhotoFile

ROWS, COLUMNS = np.mgrid[0:1:48j, 0:1:64j]
SCENE = np.stack([0.05 + 0.8 * ROWS, 0.05 + 0.6 * COLUMNS, 0.3 + 0.3 * ROWS * COLUMNS], axis=-1)
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def encode(linear):
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def quantise(values, dtype):
    return np.round(values * np.iinfo(dtype).max).astype(dtype)


EIGHT = quantise(encode(SCENE), np.uint8)
SIXTEEN = quantise(SCENE, np.uint16)
SIXTEEN_SRGB = quantise(encode(SCENE), np.uint16)
FLOAT = SCENE.astype(np.float32)
DEEP, SHALLOW, LOSSY = 4e-4, 5e-3, 0.03  # tolerances


def radiance(path, **options):
    return read_picture(PhotoFile(path), Options(**options), resolution=128).radiance


def icc_profile(curve, primaries=None):
    """A matrix profile with one tone curve; the primaries are columns of XYZ."""
    tags = dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve)
    if primaries is not None:
        for name, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries.T, strict=True):
            tags[name] = b"XYZ \0\0\0\0" + np.round(xyz * 65536).astype(">i4").tobytes()
    table, data = b"", b""
    for name, tag in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(data), len(tag))
        data += tag
    return bytes(36) + b"acsp" + bytes(88) + struct.pack(">I", len(tags)) + table + data


def sampled_curve(samples):
    return b"curv" + struct.pack(">II", 0, len(samples)) + np.array(samples, ">u2").tobytes()


def pillow(mode, **options):
    return lambda path: Image.fromarray(EIGHT).convert(mode).save(path, **options)


def opencv(pixels):
    return lambda path: cv2.imwrite(str(path), pixels[..., ::-1])


def with_alpha(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], np.iinfo(pixels.dtype).max, pixels.dtype)])


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, photometric="rgb", **options)


def allow_bytes(monkeypatch, for_each_pixel):
    for module in (images, images_tiff):
        monkeypatch.setattr(module, "DECODING_BYTES", for_each_pixel * ROWS.size)


def assert_shows_the_scene(path, tolerance):
    picture = read_picture(PhotoFile(path), Options(), resolution=128)
    assert picture.radiance.dtype == np.float32
    np.testing.assert_allclose(picture.radiance, SCENE, atol=tolerance)
    assert image_size(path) == SCENE.shape[:2]
    assert picture.mask is None


def assert_refused_once_cut(path, kept):
    data = path.read_bytes()
    path.write_bytes(data[: int(kept * len(data))])
    with pytest.raises(InputError) as refusal:
        radiance(path)
    assert str(path.parent) not in str(refusal.value)
