import numpy as np
import pytest

from specrec.errors import InputError
from specrec.rounding import to_bits
from specrec.scene import Picture
from specrec.store.hdf5 import FORMAT_VERSION, create_file, open_file
from specrec.store.photos import read_picture_named, read_pictures, write_pictures


@pytest.mark.parametrize(("packed", "exposure"), [(True, 1), (False, 2**40), (False, 2**-40)])
def test_pictures_of_any_size_and_exposure_come_back_whole(tmp_path, packed, exposure):
    random = np.random.default_rng(0)

    def picture(shape, masked):
        radiance = to_bits(0.01 + random.random((*shape, 3), np.float32), 11)
        mask = radiance[..., 0] > 0.5 if masked else None
        return Picture(
            radiance * exposure,
            radiance[..., 1] > 0.9,
            mask,
            random.random(3),
            random.random((3, 2)),
        )

    shapes = [(20, 30), (200, 10), (5, 140), (900, 900), (8, 8)]
    pictures = {f"é/{i}": picture(shape, masked=i == 1) for i, shape in enumerate(shapes)}
    paths = [tmp_path / "empty.h5", tmp_path / "photos.h5"]
    for path, content in zip(paths, [{}, pictures], strict=True):
        with create_file(path, {}) as file:
            write_pictures(file, content.items(), packed=packed)

    found = [(name, vars(each)) for name, each in read_pictures(paths)]
    np.testing.assert_equal(found, [(name, vars(each)) for name, each in pictures.items()])
    np.testing.assert_equal(vars(read_picture_named(paths, "é/1")), vars(pictures["é/1"]))


def test_a_newer_format_is_refused(tmp_path):
    with create_file(tmp_path / "new.h5", {}) as file:
        file.attrs["format_version"] = FORMAT_VERSION + 1
    with pytest.raises(InputError, match="newer specrec"):
        open_file(tmp_path / "new.h5")
