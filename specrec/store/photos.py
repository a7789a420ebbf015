"""Files of linear pictures. Pictures differ in size, so each fills a corner of a sparse stack."""

from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from specrec.scene import Array, Picture
from specrec.store.hdf5 import (
    create_array,
    open_file,
    read_arrays,
    read_names,
    write_names,
    write_packed,
)

_IMAGES = ("radiance", "clipped", "mask")
_NOTES = ("light", "landmarks", "box", "lens", "window")


def write_pictures(
    file: h5py.File, pictures: Iterable[tuple[str, Picture]], *, packed: bool
) -> None:
    """Write pictures as they come, holding one at a time."""
    names, sizes, masked, gains = [], [], [], []
    notes: dict[str, list[np.ndarray]] = {key: [] for key in _NOTES}
    stacks: dict[str, h5py.Dataset] = {}
    for index, (name, picture) in enumerate(pictures):
        height, width = picture.clipped.shape
        gains.append(_gain(picture.radiance))
        radiance = (picture.radiance / gains[-1]).astype(np.float16)
        for key, image in zip(_IMAGES, (radiance, picture.clipped, picture.mask), strict=True):
            if image is None:
                continue
            if key not in stacks:
                stacks[key] = _create_stack(file, key, image, packed or image.dtype == bool)
            stack = stacks[key]
            stack.resize(np.maximum(stack.shape, (index + 1, *image.shape)))
            if image.any():  # a chunk that is never written takes no room, and reads as zeros
                stack[index, :height, :width] = image.view(stack.dtype)
        names.append(name)
        sizes.append((height, width))
        masked.append(picture.mask is not None)
        for key, column in notes.items():
            column.append(getattr(picture, key))
    for stack in stacks.values():
        stack.resize((len(names), *stacks["radiance"].shape[1 : stack.ndim]))
    write_names(file, "photos", names)
    columns = {"size": sizes, "has_mask": masked, "gain": gains, **notes}
    write_packed(file, columns, leading="photo")


def write_unreadable(file: h5py.File, problems: dict[str, str]) -> None:
    write_names(file, "unreadable", problems)
    write_names(file, "problems", problems.values())


def read_unreadable(path: Path) -> dict[str, str]:
    """Why each photo that is missing from a file could not be read."""
    with open_file(path) as file:
        return dict(zip(read_names(file, "unreadable"), read_names(file, "problems"), strict=True))


def read_photo_names(paths: Sequence[Path]) -> list[str]:
    names = []
    for path in paths:
        with open_file(path) as file:
            names += read_names(file, "photos")
    return names


def read_pictures(
    paths: Sequence[Path], only: Container[str] | None = None
) -> Iterator[tuple[str, Picture]]:
    """Yield the pictures one at a time, with their names."""
    for path in paths:
        with open_file(path) as file:
            stacks = {key: file[key] for key in _IMAGES if key in file}
            columns = read_arrays(file, without=[*_IMAGES, "photos", "unreadable", "problems"])
            for row, name in enumerate(read_names(file, "photos")):
                if only is None or name in only:
                    yield name, _read_picture(stacks, columns, row)


def read_picture_named(paths: Sequence[Path], name: str) -> Picture:
    return dict(read_pictures(paths, {name}))[name]


def _gain(radiance: np.ndarray) -> np.float32:
    """The power of two that brings a photo within the range of float16."""
    exponent = np.frexp(radiance.max())[1]
    return np.ldexp(np.float32(1), 0 if -6 <= exponent <= 15 else max(exponent - 15, -126))


def _create_stack(file: h5py.File, key: str, image: np.ndarray, packed: bool) -> h5py.Dataset:
    # Not shuffled: the few levels of an 8-bit photo repeat as whole values.
    layout: dict[str, Any] = {"compression": "gzip", "compression_opts": 1} if packed else {}
    return create_array(
        file,
        key,
        (0, *image.shape),
        image.dtype,
        leading="photo",
        maxshape=(None, None, None, *image.shape[2:]),
        chunks=(1, *np.minimum(image.shape, 128)),
        **layout,
    )


def _read_picture(stacks: dict[str, h5py.Dataset], columns: dict[str, Array], row: int) -> Picture:
    height, width = columns["size"][row].tolist()
    corner = np.s_[row, :height, :width]
    radiance = stacks["radiance"][corner].astype(np.float32)
    if "gain" in columns and columns["gain"][row] != 1:
        radiance *= columns["gain"][row]
    mask = stacks["mask"][corner].view(bool) if columns["has_mask"][row] else None
    notes = {key: columns[key][row] for key in _NOTES if key in columns}
    return Picture(radiance, stacks["clipped"][corner].view(bool), mask, **notes)
