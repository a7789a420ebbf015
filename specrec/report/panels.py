"""The evidence for one photo as square pictures, composed without a plotting library."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from specrec.answers import Evidence
from specrec.lighting.basis import reflect
from specrec.lighting.harmonics import order_of, real_harmonics
from specrec.pose.projection import scale_and_roll, similarity
from specrec.pose.warp import overlay
from specrec.report.drawing import display, gaussian_sphere, white_level
from specrec.scene import Array, Picture, Pose, Surface

SIDE = 192
TITLES = (
    "Photo",
    "Alignment",
    "Normals",
    "Rendering",
    "Diffuse",
    "Specular",
    "Highlight",
    "Gaussian sphere",
    "Lighting",
    "Residual",
)

_TOWARDS_CAMERA = np.array([0.0, 0.0, 1.0])
_ON_RIG = Pose(similarity(1, 0))
_ORANGE, _BLUE = np.array([[255, 150, 20], [40, 140, 255]])
_BALL_RADIUS = 0.485 * SIDE  # as on the Gaussian sphere
_HEADROOM = 1.4  # lets a highlight stand out from the brightest shading
_LIGHTING_SAMPLES = 64


def compose_panels(fits: Sequence[Evidence]) -> dict[str, list[Array | None]]:
    """For each title that any fit can fill, one (SIDE, SIDE, 3) uint8 picture per fit.

    The fits are of one photo. They share their exposure and the residual's scale.
    """
    seen = [fit.photo.radiance[0][fit.surface.mask].max(axis=1) for fit in fits]
    white = _HEADROOM * white_level(np.concatenate(seen))
    limit = white_level(np.abs([fit.explanation.residual for fit in fits]))
    rolls = list(map(_roll, fits))
    masks = (fit.surface.mask.astype(np.uint8) for fit in fits)
    window = _window(list(map(_turned, masks, rolls, strict=True)))
    rows = [_panels(fit, roll, window, white, limit) for fit, roll in zip(fits, rolls, strict=True)]
    shown = (title for title in TITLES if any(title in row for row in rows))
    return {title: [row.get(title) for row in rows] for title in shown}


def photo_panel(picture: Picture) -> Array:
    return _square(display(picture.radiance, _HEADROOM * white_level(picture.radiance)))


def shape_panel(surface: Surface) -> Array:
    return _square(_normal_colours(surface)[_window([surface.mask])])


def _roll(fit: Evidence) -> float:
    """Degrees anticlockwise that stand a scan as in the photo, if it has no upright of its own."""
    if fit.pose is None or fit.pose.distance == np.inf:
        return 0.0
    height, width = fit.surface.mask.shape
    return -float(np.angle(scale_and_roll(fit.pose.camera, (width / 2, height / 2)), deg=True))


def _turned(image: Array, degrees: float, outside: int = 0) -> Array:
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return cv2.warpAffine(image, turn, (width, height), borderValue=(outside,) * 3)


def _panels(
    fit: Evidence, roll: float, window: tuple, white: float, limit: float
) -> dict[str, Array]:
    explanation, surface = fit.explanation, fit.surface
    photo = display(fit.photo.radiance[0], white)
    on_grid = {
        "Photo": photo,
        "Normals": _normal_colours(surface, roll),
        "Residual": _signed(explanation.residual / limit),
    }
    parts = {"Diffuse": explanation.diffuse, "Specular": explanation.specular}
    known = {title: part for title, part in parts.items() if part is not None}
    if len(known) == len(parts):
        known["Rendering"] = known["Diffuse"] + known["Specular"]
    on_grid |= {title: display(part, white) for title, part in known.items()}

    spheres = {}
    if (highlights := explanation.highlights) is not None:
        grey = display(fit.photo.grey()[0], white) // 2
        on_grid["Highlight"] = np.where(highlights[..., None], _ORANGE, grey).astype(np.uint8)
        spheres["Gaussian sphere"] = _sphere(surface, highlights, explanation.details.get("disk"))
    if explanation.lighting is not None or explanation.light is not None:
        spheres["Lighting"] = _mirror_ball(explanation.lighting, explanation.light)
    return (
        {"Alignment": _alignment(fit)}
        | {title: _turned(image, roll, 255) for title, image in spheres.items()}
        | {title: _square(_turned(image, roll)[window]) for title, image in on_grid.items()}
    )


def _alignment(fit: Evidence) -> Array:
    """The overlay's lines are made for full size, so they are drawn on black and widened."""
    black = replace(fit.picture, radiance=np.zeros_like(fit.picture.radiance))
    lines = overlay(black, fit.surface, fit.pose or _ON_RIG)
    width = max(lines.shape) // SIDE + 1
    lines = _square(cv2.dilate(lines, np.ones((width | 1,) * 2, np.uint8)))
    cover = lines.max(axis=2, keepdims=True) / 255
    return (photo_panel(fit.picture) * (1 - cover) + lines).astype(np.uint8)


def _signed(values: Array) -> Array:
    """Blue at -1, black at 0 and orange at 1."""
    colours = np.where(values[..., None] > 0, _ORANGE, _BLUE)
    return (np.minimum(abs(values), 1)[..., None] * colours).astype(np.uint8)


def _normal_colours(surface: Surface, roll: float = 0.0) -> Array:
    normals = surface.normals.copy()
    normals[..., :2] = normals[..., :2] @ cv2.getRotationMatrix2D((0, 0), roll, 1)[:, :2]
    return (127.5 * (normals + 1).clip(0, 2) * surface.mask[..., None]).astype(np.uint8)


def _sphere(surface: Surface, highlights: Array, disk: tuple[Array, float] | None) -> Array:
    normals = surface.normals
    if surface.back_normals is not None and disk is not None:  # glass: the side that reflects
        behind = (surface.back_normals - normals) @ disk[0] > 0
        normals = np.where((highlights & behind)[..., None], surface.back_normals, normals)
    drawn = gaussian_sphere(normals, highlights & surface.mask, disk=disk)
    # Darkened, or the few normals of a small grid would not show.
    return cv2.resize((255 * (drawn / 255) ** 2).astype(np.uint8), (SIDE, SIDE))


def _mirror_ball(lighting: Array | None, light: Array | None) -> Array:
    """The lighting as a mirror ball would show it, negative in blue, with a ring at the lamp."""
    radiance = np.zeros((_LIGHTING_SAMPLES, _LIGHTING_SAMPLES), np.float32)
    if lighting is not None and lighting.any():
        radiance.flat[:] = _ball_harmonics(order_of(len(lighting))) @ lighting
        radiance /= abs(radiance).max()
    shown = cv2.resize(radiance, (SIDE, SIDE))[..., None]
    image = (30 + abs(shown) * np.where(shown > 0, 225, _BLUE - 30)).astype(np.uint8)
    outside = np.full_like(image, 255)
    cv2.circle(outside, (SIDE // 2, SIDE // 2), round(_BALL_RADIUS), (0, 0, 0), -1, cv2.LINE_AA)
    image = np.maximum(image, outside)
    if light is not None and (length := np.linalg.norm(halfway := light + _TOWARDS_CAMERA)) > 0:
        place = np.rint(SIDE / 2 + _BALL_RADIUS * halfway[:2] * [1, -1] / length).astype(int)
        cv2.circle(image, place.tolist(), 9, _ORANGE.tolist(), 2, cv2.LINE_AA)
    return image


@cache
def _ball_harmonics(order: int) -> Array:
    """The harmonics of the direction that each sample mirrors. Past the rim, the rim's."""
    steps = ((np.arange(_LIGHTING_SAMPLES) + 0.5) / _LIGHTING_SAMPLES - 0.5) * SIDE / _BALL_RADIUS
    x, y = (each.ravel() for each in np.meshgrid(steps, -steps))
    normals = np.column_stack([x, y, np.sqrt(np.maximum(1 - x**2 - y**2, 0))])
    return real_harmonics(reflect(_TOWARDS_CAMERA, normals), order)


def _window(masks: Sequence[Array]) -> tuple[slice, slice]:
    """The part of the grid that the objects cover, and a margin."""
    left, top, width, height = cv2.boundingRect(np.any(masks, axis=0).astype(np.uint8))
    side = max(width, height) * 11 // 10 + 2
    starts = top - (side - height) // 2, left - (side - width) // 2
    return slice(max(starts[0], 0), starts[0] + side), slice(max(starts[1], 0), starts[1] + side)


def _square(image: Array) -> Array:
    """Fit an image into a panel. Enlarged pixels stay square, so none is invented."""
    scale = SIDE / max(image.shape[:2])
    height, width = (max(1, round(length * scale)) for length in image.shape[:2])
    top, left = (SIDE - height) // 2, (SIDE - width) // 2
    panel = np.zeros((SIDE, SIDE, 3), np.uint8)
    panel[top : top + height, left : left + width] = cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA
    )
    return panel
