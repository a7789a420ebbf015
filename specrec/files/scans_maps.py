"""Read depth maps, normal maps and silhouettes from images, NumPy files and MATLAB files."""

import math
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

import numpy as np

from specrec.errors import InputError
from specrec.files.images import image_size, read_pixels, split_alpha
from specrec.files.images_formats import choose_opener
from specrec.files.scans import check_limit, geometry_format
from specrec.scene import Array

_LIKELY_NAMES = ("normal", "depth", "silhouette")


def holds_map(path: Path) -> bool:
    """Whether a file is an image or array. Content counts first, and then the suffix."""
    by_content = _array_reader(path) or choose_opener(path, by_suffix=False)
    return bool(by_content or (geometry_format(path) is None and choose_opener(path)))


def read_map(path: Path) -> tuple[Array, Array | None]:
    """The stored values, (h, w, 1 or 3), and the opaque pixels if only some of them are."""
    if read_array := _array_reader(path):
        values = read_array(path)
        if values.ndim == 3 and values.shape[0] in (1, 3) and values.shape[2] > 4:
            values = np.moveaxis(values, 0, 2)
        if values.dtype.kind not in "biuf" or not _is_map(values.shape):
            raise InputError(
                f"it holds {values.dtype} values in the shape {values.shape}. "
                "Save depth as (height, width) numbers, or normals as (height, width, 3)"
            )
    else:
        check_limit(math.prod(image_size(path)), "pixels")
        values = read_pixels(path)
    values, opaque = split_alpha(values)
    if values.shape[2] == 3 and all(
        np.array_equal(values[..., 0], values[..., band], equal_nan=True) for band in (1, 2)
    ):
        values = values[..., :1]
    return values, opaque


def _array_reader(path: Path) -> Callable[[Path], Array] | None:
    with path.open("rb") as file:
        start = file.read(512)
    if start.startswith(b"\x93NUMPY"):
        return _read_npy
    if start.startswith(b"PK") and b".npy" in start:
        return _read_npz
    # MATLAB's oldest format has no signature.
    is_matlab = start.startswith(b"MATLAB ") or (
        path.suffix.lower() == ".mat" and b"\0" in start[:4]
    )
    return _read_mat if is_matlab else None


def _is_map(shape: tuple[int, ...]) -> bool:
    """Whether an array could be an image, unlike a list of points or a camera matrix."""
    long_sides = sum(side > 4 for side in shape)
    return len(shape) in (2, 3) and long_sides == 2 and min(shape) > 0 and shape[1] > 4


def _check_size(shape: tuple[int, ...]) -> None:
    check_limit(math.prod(side for side in shape if side > 4), "pixels")


def _choose(shapes: Mapping[str, tuple[int, ...]]) -> str:
    """The name of the one array in a file that is the scan."""
    names = [name for name, shape in shapes.items() if _is_map(shape)]
    likely = [name for name in names if any(word in name.lower() for word in _LIKELY_NAMES)]
    if len(likely or names) != 1:
        held = ", ".join(f"{name} {shape}" for name, shape in shapes.items()) or "nothing"
        raise InputError(f"it holds {held}. Save the one depth or normal map in a file of its own")
    name = (likely or names)[0]
    _check_size(shapes[name])
    return name


def _npy_shape(file: IO[bytes]) -> tuple[int, ...]:
    npy = np.lib.format
    version = npy.read_magic(file)
    read_header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which are never loaded. Save a plain array")
    return shape


def _read_npy(path: Path) -> Array:
    with path.open("rb") as file:
        _check_size(_npy_shape(file))
    return np.load(path, allow_pickle=False)


def _read_npz(path: Path) -> Array:
    with zipfile.ZipFile(path) as archive:
        name = _choose({name: _npy_shape(archive.open(name)) for name in archive.namelist()})
        return np.lib.format.read_array(archive.open(name), allow_pickle=False)


def _read_mat(path: Path) -> Array:
    from scipy.io import matlab

    if matlab.matfile_version(str(path))[0] < 2:
        name = _choose({name: shape for name, shape, _ in matlab.whosmat(path)})
        return matlab.loadmat(path, variable_names=[name])[name]

    import h5py

    # From version 7.3 on, a MATLAB file is HDF5 with its axes reversed.
    with h5py.File(path, "r", locking=False) as file:
        shapes = {name: getattr(item, "shape", ())[::-1] for name, item in file.items()}
        return file[_choose(shapes)][()].T
