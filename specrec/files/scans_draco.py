"""A mesh or cloud in Draco's own container."""

from pathlib import Path

import numpy as np

from specrec.errors import require
from specrec.files.scans_parts import Layer, Part


def read_draco(path: Path) -> list[Part]:
    decoded = require("DracoPy", extra="meshes", purpose="Reading Draco").decode(path.read_bytes())
    corners = np.asarray(getattr(decoded, "faces", ()), np.int32).reshape(-1)
    colours = None if decoded.colors is None else Layer(decoded.colors[:, :3])
    return [Part(np.asarray(decoded.points, np.float64), corners, colours=colours)]
