"""What a picture says about pose: its edges and its shading, at a standard size."""

from dataclasses import dataclass

import cv2
import numpy as np

from specrec.geometry.pose.backdrop import Region, black_level
from specrec.scene import Array, Picture

_RADII = 22.0, 40.0  # an object whose RMS radius is outside this range is resampled to fit it
_MARGIN = 5.0  # radii kept around the object's centre
GAMMA = 0.5
AL = 0.7
PT = 0.025
PE = 0.08
HL = 1.3
OUT = 3.0
G0 = 0.03
SB = 0.6


@dataclass(frozen=True)
class Evidence:
    """A window on the picture. Its position z is `(z - origin) / zoom` in the picture."""

    zoom: float
    origin: complex
    middle: complex  # where the optical axis is taken to be
    edges: Array  # (h, w, 4): unit normal times the root of the strength; the edge's position
    shading: Array  # (h, w, 4): log grey, its slopes along x and y, and grey; grey < 0 if masked
    directions: Array  # (h, w, 2): see `edge_directions`


def gather_evidence(
    picture: Picture, centre: complex, radius: float, regions: list[Region]
) -> Evidence:
    """Examine the surroundings of an object of this centre and RMS radius."""
    reach = _MARGIN * radius + 2
    left, top = max(0, int(centre.real - reach)), max(0, int(centre.imag - reach))
    window = np.s_[top : int(centre.imag + reach), left : int(centre.real + reach)]
    zoom = float(np.clip(radius, *_RADII)) / radius

    def resized(image: Array) -> Array:
        how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        return cv2.resize(image[window].astype("f4"), None, fx=zoom, fy=zoom, interpolation=how)

    radiance = np.maximum(resized(picture.radiance), 0)
    radiance = radiance / np.float32(black_level(radiance)) + 1
    channels = list(cv2.split(radiance))
    grey = cv2.GaussianBlur(sum(channels) / 3, (0, 0), SB)
    log_grey = np.log(grey)
    if picture.mask is not None:
        inside = resized(picture.mask)
        channels.append(1 + 3 * inside)
        grey[inside < 0.5] = -1

    channels = [cv2.GaussianBlur(channel, (0, 0), 0.6) for channel in channels]
    logs = [np.log(channel) for channel in channels]
    relative = structure_tensor(logs)
    hue_change = structure_tensor([logs[0] - logs[1], logs[2] - logs[1]])[0]
    faint = max(G0**2, 4 * float(np.median(relative[0][::3, ::3])))
    origin = (zoom - 1) * (0.5 + 0.5j) - zoom * complex(left, top)
    height, width = picture.clipped.shape
    occupied = []
    for region in regions:
        across, down = zoom * np.divide((width, height), region.weight.shape[::-1])
        corner = origin + complex(across - zoom, down - zoom) / 2
        placement = np.array([[across, 0, corner.real], [0, down, corner.imag]])
        occupied.append(cv2.warpAffine(region.weight, placement, grey.shape[::-1]))
    occupied = occupied or [np.zeros_like(grey)]
    lit = np.quantile(grey[occupied[0] >= 0.5 * occupied[0].max()], 0.85)
    trust = np.maximum(
        1 / (1 + hue_change / (PT**2 + PE * relative[0])),
        cv2.dilate(np.clip(grey / lit - HL, 0, 0.3) / 0.3, np.ones((5, 5))),
    ).astype("f4")
    return Evidence(
        zoom,
        origin,
        origin + zoom * complex(width - 1, height - 1) / 2,
        _edges(
            structure_tensor([c**GAMMA for c in channels]),
            relative[0] / (relative[0] + faint),
            occupied,
        ),
        cv2.merge([log_grey, *_slopes(log_grey), grey, trust]),
        edge_directions(relative, 4 * faint),
    )


def structure_tensor(channels: list[Array]) -> tuple[Array, Array, Array]:
    """The mean over channels of the squared slope, and of its parts along cos 2θ and sin 2θ."""
    slopes = [_slopes(channel) for channel in channels]
    xx, yy, xy = (
        np.add.reduce([slope[i] * slope[j] for slope in slopes]) / len(slopes)
        for i, j in ((0, 0), (1, 1), (0, 1))
    )
    return xx + yy, xx - yy, 2 * xy


def edge_directions(tensor: tuple[Array, Array, Array], faint: float) -> Array:
    """(cos 2θ, sin 2θ) of the slope, fading where its square is below `faint`, (h, w, 2).

    Doubling the angle drops the sign, which depends on the light and the backdrop.
    """
    energy, cos, sin = tensor
    return cv2.merge([cos / (energy + faint), sin / (energy + faint)])


def _slopes(image: Array) -> tuple[Array, Array]:
    return cv2.Scharr(image, -1, 1, 0, scale=1 / 32), cv2.Scharr(image, -1, 0, 1, scale=1 / 32)


def _edges(tensor: tuple[Array, Array, Array], strength: Array, occupied: Array) -> Array:
    """Find the crest of the slope to a fraction of a pixel, from each pixel next to one.

    The slope is that of linear radiance: a logarithm would move edges towards their dark side.
    """
    energy, cos, sin = tensor
    angle = cv2.phase(cos, sin) / 2
    x, y = np.cos(angle), np.sin(angle)
    rows, columns = np.indices(energy.shape, np.float32)
    slope = np.sqrt(energy)
    ahead, behind = (
        cv2.remap(slope, columns + way * x, rows + way * y, cv2.INTER_LINEAR) for way in (1, -1)
    )
    bend = np.maximum(2 * slope - ahead - behind, 1e-9)
    shift = np.clip((ahead - behind) / (2 * bend), -1, 1)
    length = np.sqrt(strength) * ((abs(shift) < 0.8) & (bend > 0.03 * slope))
    columns, rows = columns + shift * x, rows + shift * y
    sides = np.array(
        [
            [
                cv2.remap(o, columns + way * x, rows + way * y, cv2.INTER_LINEAR)
                for way in (OUT, -OUT)
            ]
            for o in occupied
        ]
    )
    free = 1 - AL * sides
    return cv2.merge(
        [x * length, y * length, columns, rows, *free.max(0), *free.reshape(-1, *x.shape)]
    )
