"""What a photo says about the pose of the object in one region, at a standard size."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from specrec.pose.edges import OFFSET, SLOPE, direction_field, filled, find_edges
from specrec.pose.retrieval import centre_and_radius
from specrec.scene import Array, Camera

FORGIVEN = 0.8
"""The share of a hidden edge that is not held against a pose."""

_RADII = 36.0, 64.0  # an object whose RMS radius is outside this range is resampled to fit it
_MARGIN = 0.5  # RMS radii kept round the region
_BORDER = 8
_MUCH_CUT = 0.12  # of a mask's outline
_SHADOW = 0.1  # of white, added before the log, which would make a terminator too steep to fit
_FAINT_SLOPE = 0.02  # of the root of radiance, per pixel; an edge this steep counts a half


@dataclass(frozen=True)
class Cues:
    """A window on the photo, with square pixels."""

    camera: Camera
    to_picture: Array  # (2, 3) from its pixels to the picture's
    focal_error: float  # the deviation of 1 / focal length, relative to the camera's
    landmarks: Array  # (k, 2); k may be 0
    mask: Array  # (h, w) uint8, without holes
    roots: Array  # (h, w, 3): the root of radiance, which is near 1 where the photo is bright
    radius: float  # the mask's RMS radius
    perimeter: float
    edges: Array  # (h, w, 4) as `find_edges` gives them, but with a strength from 0 to 1
    distance: Array  # (h, w): from the mask's outline, negative inside
    shading: Array  # (h, w, 6): log grey, its slopes, a weight, and the roots of red and blue
    field: Array  # (h, w, 2): the directions of edges inside the mask
    inner_length: float  # of those edges, by their strength
    colour: Array  # (3,) the mean root of radiance inside the mask
    white: float  # what the roots were divided by
    hidden: Array  # (h, w) from 0 to 1: beyond the frame, or where another object may be in front
    is_cut: bool = False  # much of the mask's outline borders on that, and is not in `perimeter`

    def in_picture(self, mask: Array, shape: tuple[int, ...]) -> Array:
        """A uint8 mask of this window, as a boolean one of a picture of this shape."""
        return cv2.warpAffine(mask, self.to_picture, shape[::-1], flags=cv2.INTER_NEAREST) > 0

    def from_picture(self, mask: Array) -> Array:
        """A boolean mask of the picture, in this window."""
        size, flags = self.mask.shape[::-1], cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(mask.view(np.uint8), self.to_picture, size, flags=flags) > 0

    def behind(self, others: Array) -> Cues:
        """With the object perhaps behind what is true in an (h, w) image."""
        hidden = np.maximum(self.hidden, others & (self.mask == 0))
        rim = (self.distance > 0) & (self.distance < 1.5)
        touching = cv2.mean(cv2.dilate(hidden, np.ones((5, 5), np.uint8)), rim.view(np.uint8))[0]
        perimeter = _perimeter(self.mask) * (1 - FORGIVEN * touching)
        return replace(self, hidden=hidden, perimeter=perimeter, is_cut=touching > _MUCH_CUT)


def gather_cues(
    radiance: Array,
    region: Array,
    camera: Camera,
    focal_error: float,
    landmarks: Array,
    *,
    zoom: float | None = None,
) -> Cues:
    """Examine the surroundings of a (h, w) `region`, which runs from 0 to 1 and is not empty.

    By default they are zoomed to a standard size.
    """
    solid = filled(region > 0.5)
    _, radius = centre_and_radius(solid)
    left, top, width, height = cv2.boundingRect(solid)
    margin = round(_MARGIN * radius) + 3
    left, top, right, bottom = (
        max(0, left - margin),
        max(0, top - margin),
        left + width + margin,
        top + height + margin,
    )
    window = np.s_[top:bottom, left:right]
    zoom = zoom or float(np.clip(radius, *_RADII)) / radius
    down = zoom * camera.fx / camera.fy

    def resized(image: Array) -> Array:
        how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        return cv2.resize(image.astype(np.float32), None, fx=zoom, fy=down, interpolation=how)

    def framed(image: Array, how: int) -> Array:
        """An object may touch the photo's edge, and its outline is looked for on both sides."""
        return cv2.copyMakeBorder(image, _BORDER, _BORDER, _BORDER, _BORDER, how)

    mask = framed(filled(resized(region[window]) > 0.5), cv2.BORDER_CONSTANT)
    roots = framed(resized(np.sqrt(np.maximum(radiance[window], 0))), cv2.BORDER_REPLICATE)
    corner = np.array([left - _BORDER / zoom, top - _BORDER / down])
    # A clipped highlight must not set the exposure, nor a black object in a bright room.
    white = max(float(np.quantile(roots[::4, ::4], 0.9)), *cv2.mean(roots, mask), 1e-9)
    roots = np.clip(roots / np.float32(white), 0, 1.6)
    blur = 0.6 * max(1.0, zoom) ** 0.5
    roots = cv2.GaussianBlur(roots, (0, 0), blur)

    grey = roots @ np.full(3, 1 / 3, np.float32)
    edges = find_edges(
        cv2.merge([grey, roots[..., 0] - grey, roots[..., 1] - grey, roots[..., 2] - grey])
    )
    distance = _signed_distance(mask)
    inside = distance < -2.5
    slopes = edges[..., SLOPE]
    crests = slopes[inside & (slopes > 0)]
    noise = float(np.median(crests)) if len(crests) else 0.0
    faint = np.float32((_FAINT_SLOPE / max(1.0, zoom) ** 0.5) ** 2 + min(2 * noise, 0.04) ** 2)
    edges[..., SLOPE] = slopes**2 / (slopes**2 + faint)
    inner = edges[..., SLOPE] * inside

    smooth = cv2.GaussianBlur(roots, (0, 0), 0.9)
    log_grey = np.log(np.square(smooth) @ np.full(3, 1 / 3, np.float32) + np.float32(_SHADOW))
    across, downward = (cv2.Scharr(log_grey, -1, *way, scale=1 / 32) for way in ((1, 0), (0, 1)))
    total = smooth.sum(axis=2) + np.float32(0.1)
    hues = [(smooth[..., k] + np.float32(0.1 / 3)) / total for k in (0, 2)]
    weight = np.clip(-distance / 2, 0, 1)
    beyond = np.zeros(mask.shape, bool)
    beyond[:_BORDER] |= top == 0
    beyond[-_BORDER:] |= bottom >= len(region)
    beyond[:, :_BORDER] |= left == 0
    beyond[:, -_BORDER:] |= right >= region.shape[1]
    return Cues(
        camera.resized(corner, (zoom, down)),
        np.column_stack(
            [np.diag([1 / zoom, 1 / down]), corner + 0.5 / np.array([zoom, down]) - 0.5]
        ),
        focal_error,
        (landmarks - corner + 0.5) * (zoom, down) - 0.5,
        mask,
        roots,
        zoom * radius,
        _perimeter(mask),
        edges,
        distance,
        cv2.merge([log_grey, across, downward, weight, *hues]),
        direction_field(edges, inner),
        float(inner[np.abs(edges[..., OFFSET]) <= 0.5].sum()),
        np.array(cv2.mean(roots, mask)[:3]),
        white,
        np.zeros(mask.shape, np.float32),
    ).behind(beyond)


def _perimeter(mask: Array) -> float:
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return 0.95 * sum(cv2.arcLength(each, True) for each in outlines)  # chain codes run 5% long


def _signed_distance(mask: Array) -> Array:
    outside, inside = (cv2.distanceTransform(each, cv2.DIST_L2, 5) for each in (1 - mask, mask))
    return cv2.GaussianBlur(np.where(mask > 0, 0.5 - inside, outside - 0.5), (0, 0), 1.0)
