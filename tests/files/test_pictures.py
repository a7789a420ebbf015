import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from specrec.errors import InputError
from specrec.files.pictures import read_picture
from specrec.files.records import Options, PhotoFile
from specrec.geometry.grid import grid_shape


@pytest.fixture
def save(tmp_path):
    def save(pixels, name="photo.png"):
        cv2.imwrite(str(tmp_path / name), pixels)
        return tmp_path / name

    return save


def rig(frame, **options):
    return Options(registration="rig", frame=frame, **options)


def centroid(weights):
    rows, columns = np.indices(weights.shape)
    return np.array([np.average(columns, weights=weights), np.average(rows, weights=weights)])


def test_the_grid_is_never_enlarged():
    assert grid_shape((24, 24), 128) == (24, 24)
    assert grid_shape((512, 612), 128) == (107, 128)
    assert grid_shape((1, 4000), 128) == (1, 128)


def test_stripes_average_in_linear_light(save):
    stripes = np.zeros((300, 300), np.uint8)
    stripes[:, ::2] = 255
    for pixels in (stripes, stripes.T):
        picture = read_picture(PhotoFile(save(pixels)), rig((300, 300)), resolution=16)
        np.testing.assert_allclose(picture.radiance, 0.5, atol=0.025)


def test_reduction_is_the_mean_over_each_pixel(save):
    pixels = np.random.default_rng(0).integers(0, 65535, (350, 490, 3), np.uint16)
    picture = read_picture(PhotoFile(save(pixels[..., ::-1])), rig((350, 490)), resolution=21)
    finer = pixels.repeat(3, axis=0).repeat(3, axis=1) / 65535
    expected = finer.reshape(15, 70, 21, 70, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(picture.radiance, expected, rtol=5e-4)


def test_clipping_is_flagged_in_any_channel_and_form(save, tmp_path):
    pixels = np.full((32, 32, 3), 254, np.uint8)
    pixels[4:8, 8:12, 1] = 255
    pixels[20, 20] = 255  # too small a share of a reduced pixel
    expected = np.zeros((8, 8), bool)
    expected[1, 2] = True
    floats = np.where(pixels == 255, 1, 0.99).astype(np.float32)
    tifffile.imwrite(tmp_path / "a.tif", floats, photometric="rgb")
    for path in (save(pixels), save(pixels.astype(np.uint16) << 8, "16.png"), tmp_path / "a.tif"):
        picture = read_picture(PhotoFile(path), rig((32, 32)), resolution=8)
        np.testing.assert_array_equal(picture.clipped, expected, strict=True)


def test_floats_come_out_finite_and_unclipped(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[np.nan, np.inf, -1, 7, 1]], np.float32))
    picture = read_picture(PhotoFile(tmp_path / "a.tif"), Options(), resolution=8)
    assert picture.radiance[0, :, 0].tolist() == [0, 7, 0, 7, 1]
    assert not picture.clipped.any()


def test_the_lamp_is_divided_out_and_normalised(save):
    path = save(np.full((4, 4, 3), 65535, np.uint16))
    file = PhotoFile(path, light=(0, 3, 4), intensity=(1, 2, 4))
    picture = read_picture(file, Options(), resolution=8)
    np.testing.assert_allclose(picture.radiance[0, 0], [1, 0.5, 0.25])
    np.testing.assert_allclose(picture.light, [0, 0.6, 0.8])
    assert np.isnan(read_picture(PhotoFile(path), Options(), resolution=8).light).all()


@pytest.mark.parametrize("size", [(15, 20), (61, 81), (300, 400)])
def test_a_rig_of_image_scans_takes_any_size_of_its_aspect(save, size):
    file = PhotoFile(save(np.full(size, 13107, np.uint16)))
    picture = read_picture(file, rig((30, 40)), resolution=128)
    np.testing.assert_allclose(picture.radiance, np.full((30, 40, 3), 0.2), rtol=5e-4)
    with pytest.raises(InputError, match=f"{size[1]} x {size[0]} pixels.*40 x 30 pixels"):
        read_picture(file, rig((30, 40), pixel_size=0.1), resolution=128)


def test_a_rig_refuses_another_aspect(save):
    with pytest.raises(InputError, match="frame is 40 x 30"):
        read_picture(PhotoFile(save(np.ones((40, 30), np.uint8))), rig((30, 40)), resolution=128)


@pytest.mark.parametrize("masked", [False, True])
def test_a_small_object_keeps_its_pixels_and_its_landmarks(save, masked):
    pixels = np.zeros((900, 1400, 3), np.uint8)
    points = ((1000, 200), (1100, 230), (1040, 320))
    for channel, point in enumerate(points):
        cv2.circle(pixels, point, 9, np.roll([255, 0, 0], channel)[::-1].tolist(), -1)
    mask = np.zeros((900, 1400), np.uint8)
    mask[190:331, 990:1111] = 255
    file = PhotoFile(save(pixels), save(mask, "mask.png") if masked else None, landmarks=points)
    picture = read_picture(file, Options(registration="landmarks"), resolution=32)
    assert max(picture.clipped.shape) <= 8 * 32
    assert np.ptp(picture.landmarks, axis=0).max() >= 32
    found = [centroid(picture.radiance[..., channel]) for channel in range(3)]
    np.testing.assert_allclose(picture.landmarks, found, atol=0.05)


def test_a_mask_crops_with_a_margin(save):
    mask = np.zeros((600, 800), np.uint8)
    mask[100:180, 500:540] = 1
    file = PhotoFile(save(mask * 200), save(mask, "mask.png"))
    picture = read_picture(file, Options(), resolution=128)
    assert picture.mask.shape == (120, 80)
    assert picture.mask.sum() == 80 * 40
    np.testing.assert_array_equal(picture.mask, picture.radiance[..., 0] > 0)


@pytest.mark.parametrize(("registration", "size"), [("frontal", (36, 48)), ("auto", (60, 80))])
def test_without_a_mask_the_whole_photo_is_reduced(save, registration, size):
    file = PhotoFile(save(np.ones((600, 800), np.uint8)))
    picture = read_picture(file, Options(registration), resolution=16)
    assert picture.radiance.shape == (*size, 3)
    assert picture.mask is None


def test_transparency_is_a_mask(save):
    pixels = np.full((8, 8, 4), 90, np.uint8)
    pixels[..., 3] = 255 * np.tri(8)
    picture = read_picture(PhotoFile(save(pixels)), rig((8, 8)), resolution=8)
    np.testing.assert_array_equal(picture.mask, np.tri(8, dtype=bool))


def test_masks_and_landmarks_must_fit_the_photo(save):
    photo = save(np.ones((30, 40), np.uint8))
    faults = {
        "mask turned.png is 30 x 40": PhotoFile(photo, save(np.ones((40, 30), "u1"), "turned.png")),
        "black.png.*all black": PhotoFile(photo, save(np.zeros((30, 40), "u1"), "black.png")),
        r"\(400, 20\) lies outside": PhotoFile(photo, landmarks=((1, 1), (9, 9), (400, 20))),
    }
    for message, file in faults.items():
        with pytest.raises(InputError, match=message):
            read_picture(file, Options(), resolution=8)


@pytest.mark.parametrize("degrees", [2, 7, 30])
def test_the_transparent_corners_of_a_straightened_photo_are_no_mask(tmp_path, degrees):
    photo = Image.new("RGBA", (90, 60), "teal").rotate(degrees, expand=degrees > 10)
    photo.save(tmp_path / "straightened.png")
    picture = read_picture(PhotoFile(tmp_path / "straightened.png"), Options(), resolution=128)
    assert picture.mask is None
