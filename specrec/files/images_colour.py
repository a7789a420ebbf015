"""From a file's stored values to linear light with the sRGB primaries."""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from specrec.errors import InputError
from specrec.scene import Array

Parametric = tuple[float, float, float, float, float, float, float]
"""ICC's general tone curve (g, a, b, c, d, e, f): (ax + b)^g + e from x = d on, cx + f below."""

_SRGB: Parametric = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045, 0, 0)
_SRGB_TO_XYZ = np.array(  # adapted to D50, as in ICC profiles
    [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]]
)


_PRIMARIES = {  # by ITU-T H.273's numbers, as matrices to linear sRGB
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    12: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}


class CodePoints(NamedTuple):
    """A colour space as ITU-T H.273 numbers it, in PNG, HEIC and AVIF."""

    primaries: int
    transfer: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (16, 18)


Profile = bytes | float | str | CodePoints
"""An ICC profile, a decoding gamma, "srgb", "linear", or code points."""


@dataclass(frozen=True, eq=False)
class ColourSpace:
    curve: Parametric | Array | None  # an array samples 0 to 1 evenly; None is linear
    to_srgb: Array | None = None  # (3, 3), where the primaries are not sRGB's

    def linearise(self, values: Array, white: float) -> Array:
        """Undo the tone curve. The result is float32, and 1 at `white`."""
        if values.dtype == np.uint8:
            return cv2.LUT(values, _table(self, 256, white)).reshape(values.shape)
        if self.curve is None:
            return np.multiply(values, 1 / white, dtype=np.float32)
        if values.dtype == np.uint16:
            return _table(self, 65536, white).take(values, mode="clip")
        return _evaluate(self.curve, values / white)

    def convert_primaries(self, radiance: Array) -> Array:
        return radiance if self.to_srgb is None else np.maximum(radiance @ self.to_srgb.T, 0)


@lru_cache(maxsize=32)
def colour_space(profile: Profile) -> ColourSpace:
    if isinstance(profile, CodePoints):
        if profile.is_hdr:
            raise InputError("it has an HDR tone curve (PQ or HLG). Export it as sRGB or OpenEXR")
        curve = {4: _power(2.2), 5: _power(2.8), 8: None}.get(profile.transfer, _SRGB)
        matrix = _PRIMARIES.get(profile.primaries)
        return ColourSpace(curve, None if matrix is None else np.array(matrix, np.float32))
    if isinstance(profile, str):
        return ColourSpace(_SRGB if profile == "srgb" else None)
    if not isinstance(profile, bytes):
        return ColourSpace(_power(profile))
    try:
        return _read_icc(profile)
    except (struct.error, ValueError, IndexError, ZeroDivisionError) as error:
        raise InputError(
            "its colour profile is damaged. Export it again, or set `encoding` in dataset.yaml"
        ) from error


@lru_cache(maxsize=32)
def _table(space: ColourSpace, levels: int, white: float) -> Array:
    return _evaluate(space.curve, np.arange(levels) / white)


def _evaluate(curve: Parametric | Array | None, x: Array) -> Array:
    if isinstance(curve, tuple):
        g, a, b, c, d, e, f = curve
        x = np.where(x >= d, np.maximum(a * x + b, 0) ** g + e, c * x + f)
    elif curve is not None:
        x = np.interp(x, np.linspace(0, 1, len(curve)), curve)
    return x.astype(np.float32)


def _power(gamma: float) -> Parametric:
    return (gamma, 1, 0, 0, 0, 0, 0)


def _read_icc(profile: bytes) -> ColourSpace:
    """The tone curve and primaries of a matrix or grey profile (ICC.1, annex F).

    Pillow's colour management would do this in 8 bits, which is too few for linear light.
    """
    if profile[36:40] != b"acsp":
        raise ValueError("no ICC signature")
    (count,) = struct.unpack_from(">I", profile, 128)
    entries = (struct.unpack_from(">4sII", profile, 132 + 12 * index) for index in range(count))
    tags = {name: profile[start : start + size] for name, start, size in entries}
    tone = tags.get(b"gTRC") or tags.get(b"kTRC")
    if tone is None:  # a profile made of look-up tables; those describe display-like encodings
        return ColourSpace(_SRGB)
    to_srgb = None
    if all(name in tags for name in (b"rXYZ", b"gXYZ", b"bXYZ")):
        primaries = [_fixed_point(tags[name], 8, 3) for name in (b"rXYZ", b"gXYZ", b"bXYZ")]
        matrix = np.linalg.solve(_SRGB_TO_XYZ, np.transpose(primaries))
        if not np.allclose(matrix, np.eye(3), atol=3e-3):
            to_srgb = matrix.astype(np.float32)
    return ColourSpace(_read_curve(tone), to_srgb)


def _read_curve(tag: bytes) -> Parametric | Array | None:
    if tag.startswith(b"curv"):
        (count,) = struct.unpack_from(">I", tag, 8)
        samples = np.frombuffer(tag, ">u2", count, offset=12)
        if count == 0:
            return None
        return _power(samples[0] / 256) if count == 1 else samples / 65535
    (kind,) = struct.unpack_from(">H", tag, 8)
    given = _fixed_point(tag, 12, (1, 3, 4, 5, 7)[kind])
    g, a, b, c, d, e, f = *given, *_power(1)[len(given) :]
    if kind in (1, 2):  # a power law with a flat foot at height c
        return (g, a, b, 0, -b / a, c, c)
    return (g, a, b, c, d, e, f)


def _fixed_point(tag: bytes, offset: int, count: int) -> list[float]:
    return [value / 65536 for value in struct.unpack_from(f">{count}i", tag, offset)]
