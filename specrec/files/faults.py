"""Naming the photo that the machine failed to read, without blaming the photo."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np

from specrec.errors import InputError, MachineError
from specrec.files.images import open_image
from specrec.files.refusals import raise_machine_fault


@contextmanager
def blaming_the_machine(path: Path) -> Iterator[None]:
    """Raise `MachineError` where reading the photo at `path` fails through no fault of its own."""
    try:
        try:
            yield
        except cv2.error as error:
            raise_machine_fault(error)
            raise
        except InputError as error:
            if error.__cause__ is not None:
                _reserve_room(path)
            raise
    except (MemoryError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else "not enough memory to read it"
        raise MachineError(f"{path}: {reason}. The file may be sound; try again.") from error


def _reserve_room(path: Path) -> None:
    """A decoder that cannot allocate may only say that the stream is broken."""
    with suppress(InputError), open_image(path) as image:
        np.empty((*image.size, int(np.ceil(image.pixel_bytes))), np.uint8)
