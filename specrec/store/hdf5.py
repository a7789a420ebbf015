"""What all of specrec's HDF5 files share: the format version, axes, units and array types."""

import os
import re
import sys
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from specrec.errors import InputError
from specrec.scene import Array

FORMAT_VERSION = 2
COMPRESSED: dict[str, Any] = {"compression": "gzip", "shuffle": True}

_WORTH_PACKING = 4096  # bytes
_DIRECTION = "unit vector: x right, y up, z towards the camera"
_AXES_AND_UNITS = {
    "back_normals": ("row, column, xyz", _DIRECTION),
    "basis": ("pixel, harmonic", "radiance per unit of lighting"),
    "box": ("x, y, width and height", "pixels from the top left"),
    "camera": ("row, column", "grid (column, row, height, 1) to homogeneous picture pixels"),
    "clipped": ("row, column", "1 where the sensor was saturated"),
    "confidence": ("", "the probability that the answer is right"),
    "cost": ("", "lower is better"),
    "distance": ("", "grid pixels; infinite for an orthographic view"),
    "faces": ("face, corner", "vertex index"),
    "gain": ("", "multiplies `radiance`; 1 unless float16 could not hold the photo"),
    "height": ("row, column", "grid pixels towards the camera"),
    "highlights": ("row, column", "1 inside a highlight"),
    "intrinsics": ("fx, fy, cx and cy", "pixels"),
    "is_bound": ("", "1 where the score is only a lower bound"),
    "landmarks": ("landmark, coordinate", "pixels from the centre of the top-left pixel"),
    "light": ("xyz", _DIRECTION),
    "lighting": ("harmonic", "coefficients of real harmonics, at index l(l + 1) + m"),
    "mask": ("row, column", "1 on the object"),
    "motion": ("row, column", "a mesh's (x, y, z, 1) to the camera: x right, y down, z forwards"),
    "normals": ("row, column, xyz", _DIRECTION),
    "R": ("row, column", "the scan's axes to the camera's: x right, y down, z forwards"),
    "radiance": ("row, column, rgb", "linear; 1 is an integer file's white"),
    "residual": ("row, column", "the photo less its rendering, or the method's own error"),
    "scores": ("", "lower is better; infinite where a pair was not scored"),
    "size": ("height and width", "pixels"),
    "t": ("xyz", "the scan's units"),
    "tilt": ("", "degrees"),
    "to_scan": ("row, column", "a mesh's (x, y, z, 1) to its file's axes and units"),
    "turn": ("", "degrees"),
    "vertices": ("vertex, xyz", "grid pixels from the centre"),
}


def open_file(path: Path) -> h5py.File:
    try:
        file = h5py.File(path, "r", locking=False)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else "it is damaged"
        raise OSError(f"{path} cannot be read: {reason}. `specrec run` makes it again.") from error
    check_version(path, file.attrs["format_version"])
    return file


def check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer specrec. Upgrade specrec to read it.")


@contextmanager
def create_file(path: Path, attributes: Mapping[str, str]) -> Iterator[h5py.File]:
    """Write a file, and raise OSError if any part of it did not reach the disk."""
    # h5py flushes an array in its destructor, where Python only prints an error and goes on.
    swallowed: list[Any] = []
    usual_hook, sys.unraisablehook = sys.unraisablehook, swallowed.append
    try:
        with h5py.File(path, "w", locking=False, libver="v110") as file:
            file.attrs.update(attributes, format_version=FORMAT_VERSION)
            yield file
        if swallowed:
            raise swallowed[0].exc_value
    except (OSError, RuntimeError) as error:
        if found := re.search(r"errno = (\d+)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1])), str(path.parent)) from None
        raise
    finally:
        sys.unraisablehook = usual_hook


def create_array(
    group: h5py.Group,
    name: str,
    shape: tuple[int, ...],
    dtype: Any,
    *,
    leading: str = "",
    axes: str | None = None,
    **options: Any,
) -> h5py.Dataset:
    """Make an array that describes itself. `leading` names the axes before its usual ones."""
    is_mask = np.dtype(dtype) == bool
    array = group.create_dataset(name, shape, np.uint8 if is_mask else dtype, **options)
    usual_axes, units = _AXES_AND_UNITS.get(name, ("", ""))
    axes = ", ".join(filter(None, [leading, usual_axes if axes is None else axes]))
    description = {"axes": axes, "units": units, "boolean": is_mask}
    array.attrs.update({key: value for key, value in description.items() if value})
    return array


def write_arrays(group: h5py.Group, arrays: Mapping[str, Any], **options: Any) -> None:
    """Write all that are not None."""
    for name, value in arrays.items():
        if value is not None:
            array = np.asarray(value)
            create_array(group, name, array.shape, array.dtype, data=array, **options)


def write_packed(group: h5py.Group, arrays: Mapping[str, Any], **options: Any) -> None:
    """Like `write_arrays`, but compress those that are large enough to gain."""
    for name, value in arrays.items():
        layout = {}
        if value is not None and np.asarray(value).nbytes > _WORTH_PACKING:
            shape = np.shape(value)
            is_tall = len(shape) == 2 and shape[0] > 16 * shape[1]  # its columns are smooth
            layout = {"chunks": (shape[0], 1) if is_tall else shape, **COMPRESSED}
        write_arrays(group, {name: value}, **layout, **options)


def write_chunk(array: h5py.Dataset, start: tuple[int, ...], values: Array) -> None:
    """One whole chunk of a `COMPRESSED` array. Coding runs alone is quicker, and smaller too."""
    planes = np.ascontiguousarray(values).reshape(-1, 1).view(np.uint8).T
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    content = deflate.compress(planes.tobytes()) + deflate.flush()
    array.id.write_direct_chunk(start + (0,) * values.ndim, content)


def read_array(array: h5py.Dataset, index: Any = ()) -> Array:
    values = array[index]
    return values.view(bool) if values.dtype == np.uint8 and "boolean" in array.attrs else values


def read_arrays(group: h5py.Group, *, without: Container[str] = ()) -> dict[str, Array]:
    names = (name for name in group.id if name.decode() not in without)
    return {name.decode(): _read_whole(group, name) for name in names}


def _read_whole(group: h5py.Group, name: bytes) -> Array:
    """Through h5py's low level, as its objects cost more than reading a small array."""
    array = h5py.h5d.open(group.id, name)
    values = np.empty(array.shape, array.dtype)
    array.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    is_mask = values.dtype == np.uint8 and h5py.h5a.exists(array, b"boolean")
    return (values.view(bool) if is_mask else values)[()]


def map_arrays(group: h5py.Group, content: Array) -> dict[str, Array]:
    """Views of a group's uncompressed arrays, in the bytes of their file."""
    return {
        name: np.ndarray(array.shape, array.dtype, content, array.id.get_offset())
        for name, array in group.items()
    }


def write_names(group: h5py.Group, name: str, names: Iterable[str] | Array) -> None:
    """Users' names are kept as data, since any character may occur in them.

    They are padded to one length, which reads many times faster, and compresses.
    """
    texts = names if isinstance(names, np.ndarray) else np.array(list(names), object)
    coded = [text.encode() for text in texts.flat]
    dtype = h5py.string_dtype(length=max(map(len, coded), default=0) or 1)
    write_packed(group, {name: np.array(coded, dtype).reshape(texts.shape)})


def read_names(group: h5py.Group, name: str) -> list[str]:
    """In one list, whatever the array's shape."""
    return list(map(bytes.decode, _read_whole(group, name.encode()).ravel().tolist()))
