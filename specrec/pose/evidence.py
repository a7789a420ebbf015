"""What a picture says about pose: its edges and its shading, at a standard size."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from specrec.pose.backdrop import Region, black_level
from specrec.scene import Array, Picture

_RADII = 22.0, 40.0  # an object whose RMS radius is outside this range is resampled to fit it
_MARGIN = 3.5  # radii kept around the object's centre
_FAINT_SLOPE = 0.06  # of log radiance per pixel; an edge this steep counts a half
_BESIDE = 3.0  # pixels from an edge at which to ask whether the backdrop lies there
_INNER_EDGE = 0.3  # what an edge counts if the object goes on beyond it


@dataclass(frozen=True)
class Evidence:
    """A window on the picture, in which the picture's z = column + i row is zoom * z + origin."""

    zoom: float
    origin: complex
    middle: complex  # the picture's own centre, where the optical axis is taken to be
    edges: Array  # (h, w, 4): the nearest edge's unit normal, and its x and y
    # (1 + regions, h, w, 2): how much that edge counts as outline, facing along its normal and
    # against it. The first reading is the most lenient; each other trusts one region.
    readings: Array
    shading: Array  # (h, w, 5): log grey, its slopes along x and y, grey, and a weight
    directions: Array  # (h, w, 2): see `edge_directions`


def gather_evidence(
    picture: Picture, centre: complex, radius: float, regions: Sequence[Region]
) -> Evidence:
    """Examine the surroundings of an object of about this centre and RMS radius."""
    height, width = picture.clipped.shape
    centre = complex(np.clip(centre.real, 0, width - 1), np.clip(centre.imag, 0, height - 1))
    radius = max(radius, 4.0)
    reach = _MARGIN * radius
    left, top = max(0, int(centre.real - reach)), max(0, int(centre.imag - reach))
    window = np.s_[top : int(centre.imag + reach), left : int(centre.real + reach)]
    zoom = float(np.clip(radius, *_RADII)) / radius
    origin = (zoom - 1) * (0.5 + 0.5j) - zoom * complex(left, top)

    def resized(image: Array) -> Array:
        how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        return cv2.resize(image[window].astype("f4"), None, fx=zoom, fy=zoom, interpolation=how)

    radiance = np.maximum(resized(picture.radiance), 0)
    channels = list(cv2.split(radiance / np.float32(black_level(radiance)) + 1))
    grey = cv2.GaussianBlur(np.add.reduce(channels) / 3, (0, 0), 0.6)
    weight = np.ones_like(grey)
    if picture.mask is not None:
        weight = resized(picture.mask)
        channels.append(1 + 3 * weight)

    occupied = np.zeros((max(1, len(regions)), *grey.shape), np.float32)
    for image, region in zip(occupied, regions, strict=False):
        across, down = zoom * np.divide((width, height), region.weight.shape[::-1])
        corner = origin + complex(across - zoom, down - zoom) / 2
        placement = np.array([[across, 0, corner.real], [0, down, corner.imag]])
        image[:] = cv2.warpAffine(region.weight, placement, grey.shape[::-1])

    logs = [np.log(cv2.GaussianBlur(channel, (0, 0), 0.6)) for channel in channels]
    tensor = structure_tensor(logs)
    faint = max(_FAINT_SLOPE**2, 4 * float(np.median(tensor[0][::3, ::3])))
    edges, readings = _edges(channels, tensor[0] / (tensor[0] + faint), occupied)
    weight *= _unpainted(logs, tensor[0], grey, occupied[0])
    log_grey = np.log(grey)
    return Evidence(
        zoom,
        origin,
        origin + zoom * complex(width - 1, height - 1) / 2,
        edges,
        readings,
        cv2.merge([log_grey, *_slopes(log_grey), grey, weight]),
        edge_directions(tensor, 4 * faint),
    )


def structure_tensor(channels: Sequence[Array]) -> tuple[Array, Array, Array]:
    """The mean over channels of the squared slope, and of its parts along cos 2θ and sin 2θ."""
    xx, yy, xy = np.zeros((3, *channels[0].shape), np.float32)
    for channel in channels:
        x, y = _slopes(channel)
        cv2.accumulateSquare(x, xx)
        cv2.accumulateSquare(y, yy)
        cv2.accumulateProduct(x, y, xy)
    return (xx + yy) / len(channels), (xx - yy) / len(channels), xy * (2 / len(channels))


def edge_directions(tensor: tuple[Array, Array, Array], faint: float) -> Array:
    """(cos 2θ, sin 2θ) of the slope, fading where its square is below `faint`, (h, w, 2).

    Doubling the angle drops the sign, which depends on the light and the backdrop.
    """
    energy, cos, sin = tensor
    return cv2.merge([cos / (energy + faint), sin / (energy + faint)])


def _slopes(image: Array) -> tuple[Array, Array]:
    return cv2.Scharr(image, -1, 1, 0, scale=1 / 32), cv2.Scharr(image, -1, 0, 1, scale=1 / 32)


def _edges(channels: Sequence[Array], strength: Array, occupied: Array) -> tuple[Array, Array]:
    """Find the crest of the slope to a fraction of a pixel, from each pixel next to one."""
    # A logarithm would move edges towards their dark side. Plain radiance would lose a dim
    # outline beside the steep shading of a limb. The root does little of either.
    roots = [cv2.GaussianBlur(np.sqrt(channel), (0, 0), 0.5) for channel in channels]
    energy, cos, sin = structure_tensor(roots)
    angle = cv2.phase(cos, sin) / 2
    x, y = np.cos(angle), np.sin(angle)
    rows, columns = np.indices(energy.shape, np.float32)

    def either_side(image: Array, distance: float) -> list[Array]:
        return [
            cv2.remap(image, columns + way * x, rows + way * y, cv2.INTER_LINEAR)
            for way in (distance, -distance)
        ]

    slope = np.sqrt(energy)
    ahead, behind = either_side(slope, 1)
    bend = np.maximum(2 * slope - ahead - behind, 1e-9)
    shift = np.clip((ahead - behind) / (2 * bend), -1, 1)
    # An outline is sharper than the edge of shading or of a shadow, however blurred the photo.
    sharpness = bend / (slope + 1e-9) * (abs(shift) < 0.8)
    usual = np.sum(sharpness * energy) / (np.sum((sharpness > 0) * energy) + 1e-9)
    strength = strength * np.minimum(sharpness / (usual + 1e-9), 1)
    beyond = [cv2.merge(either_side(image, _BESIDE)) for image in occupied]
    readings = 1 - (1 - _INNER_EDGE) * np.array([np.minimum.reduce(beyond), *beyond])
    readings *= strength[..., None]
    return cv2.merge([x, y, columns + shift * x, rows + shift * y]), readings


def _unpainted(logs: Sequence[Array], energy: Array, grey: Array, occupied: Array) -> Array:
    """Near 0 where the hue changes, which paint does and shading does not; 1 at highlights."""
    hue_change = structure_tensor([logs[0] - logs[1], logs[2] - logs[1]])[0]
    plain = 1 / (1 + hue_change / (0.025**2 + 0.08 * energy))
    lit = float(np.quantile(grey[occupied >= occupied.max() / 2], 0.85))
    shiny = np.clip((grey / lit - 1.3) / 0.3, 0, 1)
    return np.maximum(plain, cv2.dilate(shiny, np.ones((5, 5))))
