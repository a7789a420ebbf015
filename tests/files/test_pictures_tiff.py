"""TIFF, in every depth and layout."""

import numpy as np
import pytest
import tifffile
from one_scene import (
    DEEP,
    FLOAT,
    SCENE,
    SHALLOW,
    SIXTEEN,
    SIXTEEN_SRGB,
    SRGB_PROFILE,
    allow_bytes,
    assert_refused_once_cut,
    assert_shows_the_scene,
    icc_profile,
    pillow,
    quantise,
    sampled_curve,
    tiff,
    with_alpha,
)

from specrec.errors import InputError
from specrec.files.images import decode_upright, open_image, read_pixels


def save_lzw(path):
    pytest.importorskip("imagecodecs")
    tifffile.imwrite(path, SIXTEEN, compression="lzw", predictor=True)


WRITERS = {
    "8.tif": (pillow("RGB"), SHALLOW),
    "cmyk.tif": (pillow("CMYK"), SHALLOW),
    "big endian.tif": (tiff(SIXTEEN, byteorder=">"), DEEP),
    "rgba.tif": (tiff(with_alpha(SIXTEEN), compression="zlib"), DEEP),
    "planar.tif": (tiff(np.moveaxis(SIXTEEN, 2, 0), planarconfig="separate"), DEEP),
    "spare channel.tif": (tiff(np.dstack([SIXTEEN, SIXTEEN[..., 0]]), extrasamples=[0]), DEEP),
    "tiled.tif": (tiff(SIXTEEN, tile=(16, 16)), DEEP),
    "lzw.tif": (save_lzw, DEEP),
    "float.tif": (tiff(FLOAT), DEEP),
    "double.tif": (tiff(SCENE), DEEP),
    "16 icc.tif": (tiff(SIXTEEN_SRGB, iccprofile=SRGB_PROFILE), DEEP),
    "gamma 2.tif": (
        tiff(quantise(SCENE**0.5, np.uint16), iccprofile=icc_profile(sampled_curve([512]))),
        DEEP,
    ),
    "sampled curve.tif": (
        tiff(
            quantise(SCENE ** (1 / 3), np.uint16),
            iccprofile=icc_profile(sampled_curve(quantise(np.linspace(0, 1, 256) ** 3, np.uint16))),
        ),
        DEEP,
    ),
    "two extras.tif": (
        tiff(np.dstack([with_alpha(SIXTEEN), SIXTEEN[..., 0]]), extrasamples=[2, 0]),
        DEEP,
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_layout_gives_the_scene(tmp_path, name):
    write, tolerance = WRITERS[name]
    write(tmp_path / name)
    assert_shows_the_scene(tmp_path / name, tolerance)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kept", [0, 0.01, 0.6, 0.9])
def test_a_truncated_file_is_refused(tmp_path, name, kept):
    WRITERS[name][0](tmp_path / name)
    assert_refused_once_cut(tmp_path / name, kept)


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"byteorder": ">"},
        {"planarconfig": "separate"},
        {"compression": "zlib", "rowsperstrip": 3},
        {"compression": "zlib", "tile": (16, 16), "planarconfig": "separate"},
    ],
)
def test_a_large_float_tiff_is_halved_as_it_is_read(tmp_path, monkeypatch, layout):
    pixels = np.random.default_rng(0).random((47, 63, 3), np.float32)
    stored = np.moveaxis(pixels, -1, 0) if "planarconfig" in layout else pixels
    tiff(stored, **layout)(path := tmp_path / "a.tif")
    allow_bytes(monkeypatch, 7.2)
    with open_image(path) as image:
        half = decode_upright(image, *image.reductions)
    means = pixels[:46, :62].reshape(23, 2, 31, 2, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(half, means, atol=1e-6)
    with pytest.raises(InputError, match="limit"):  # as a mask or a normal map would be read
        read_pixels(path)


def test_a_stack_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "stack.tif", np.zeros((7, 20, 30), np.uint8))
    with pytest.raises(InputError, match="one image per file"):
        read_pixels(tmp_path / "stack.tif")
