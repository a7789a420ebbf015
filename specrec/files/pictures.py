"""A photo's file becomes a `Picture`: linear, upright and no larger than the work needs."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from specrec.errors import InputError
from specrec.files.hints import checked_box
from specrec.files.images import (
    decode_upright,
    open_image,
    read_matching_mask,
    size_text,
    split_alpha,
    turn_back,
    turn_upright,
    turned_size,
)
from specrec.files.images_colour import ColourSpace, colour_space
from specrec.files.images_open import OpenImage
from specrec.files.records import Box, Options, PhotoFile
from specrec.geometry.grid import grid_shape
from specrec.rounding import to_bits
from specrec.scene import Array, Camera, Picture

# Lengths in a picture, as multiples of the working resolution.
_LONG_SIDE, _SCENE_SIDE = 3, 5
_LANDMARK_SPAN = 1.25  # what a small object in a large photo keeps
_LONGEST_SIDE = 8  # what it may cost to keep that

# A decoder averages encoded values, which dims highlights, so most of the reducing is left to us.
_OVERSAMPLING = 4
_MOST_DECODED = 70_000_000  # pixels, where the format allows a choice

_EXIF_ERROR = 0.05  # its focal length is rounded, and holds only for a distant subject
_MASK_MARGIN, _BOX_MARGIN = 0.25, 0.3  # of the long side, all round
_FRAME_SHARE = 0.9  # of its bounding rectangle; a ball fills 0.79
_CLIPPED_LEVEL = 255 / 256  # of white: 255 in 8 bits, however they were widened to 16
_CLIPPED_SHARE = 0.125  # of a reduced pixel
_STRIP_PIXELS = 1 << 16  # linearised at a time, so that they stay in the processor's cache

Size = tuple[int, int]
Window = tuple[slice, slice]


def read_picture(file: PhotoFile, options: Options, *, resolution: int) -> Picture:
    """Read a photo with its mask, box, camera, light and landmarks.

    On a rig the picture has the shape `grid_shape(options.frame, resolution)`. Otherwise it is
    cropped round the mask, box or landmarks and reduced, but never enlarged. A photo without a mask
    file takes its mask from its transparency.

    Raises `InputError` with a cause and a remedy, to which the caller adds the photo's name.
    """
    landmarks = np.array(file.landmarks, float).reshape(-1, 2)

    def view(mask: Array | None) -> tuple[Window, Size]:
        if options.registration == "rig":
            return _whole(size), _rig_shape(size, options, resolution)
        return _choose_view(
            size, mask, box, landmarks, resolution * _whole_side(options), resolution
        )

    with open_image(file.path) as image:
        size = turned_size(image.size, image.orientation)
        _check_landmarks(landmarks, size)
        box = file.box and checked_box(file.box, size)
        mask = None if file.mask is None else read_matching_mask(file.mask, size)
        # Formats that can be reduced have no transparency, so their view is known already.
        factor = _reduction(image, *view(mask)) if image.reductions else 1
        mask = None if mask is None else np.packbits(mask, axis=1)  # leaves the decoder its room
        colour, opaque = split_alpha(decode_upright(image, factor))
    if mask is not None:
        mask = np.unpackbits(mask, axis=1, count=size[1]).view(bool)
    elif opaque is not None and not _is_frame(opaque):
        mask = opaque

    window, shape = view(mask)
    colour, window = _cut_out(colour, window, size)
    radiance, clipped = _develop(colour, image, options, shape)
    if file.intensity is not None:
        radiance /= np.array(file.intensity, np.float32)
    if mask is not None:
        mask = _resample(mask[window], shape, _as_float) >= 0.5

    rows, columns = window
    scale = shape[1] / (columns.stop - columns.start), shape[0] / (rows.stop - rows.start)
    landmarks = (landmarks - (columns.start, rows.start) + 0.5) * scale - 0.5
    light = np.array(file.light or (np.nan,) * 3, np.float32)
    light /= np.linalg.norm(light)
    corner = np.array([columns.start, rows.start])
    camera, focal_error = _camera(file, image, size)
    return Picture(
        to_bits(radiance, 11),  # as float16 stores it, so that `identify` sees what a run saw
        clipped,
        mask,
        light,
        landmarks.astype(np.float32),
        (np.array(box or [np.nan] * 4) - [*corner, 0, 0]) * np.tile(scale, 2),
        np.append(camera.resized(corner, scale), focal_error),
        np.append(corner, np.reciprocal(scale)),
    )


def _camera(file: PhotoFile, image: OpenImage, size: Size) -> tuple[Camera, float]:
    """The photo's camera and the error of its focal length, as `Picture.lens` has them."""
    if file.camera is not None:
        return Camera(*file.camera), 0.0
    focal, error = (image.focal, _EXIF_ERROR) if image.focal else (max(size), np.nan)
    return Camera(focal, focal, (size[1] - 1) / 2, (size[0] - 1) / 2), error


def _whole_side(options: Options) -> int:
    """The long side of a photo in which the object has yet to be found."""
    return _SCENE_SIDE if options.registration == "auto" else _LONG_SIDE


def _reduction(image: OpenImage, window: Window, shape: Size) -> int:
    """The factor by which decoding itself may reduce the photo."""
    spare = (window[0].stop - window[0].start) / shape[0] / _OVERSAMPLING
    # A remainder would shift the pixels slightly.
    exact = [
        each for each in image.reductions if each <= spare and not np.mod(image.size, each).any()
    ]
    return max(exact, default=2 if math.prod(image.size) > _MOST_DECODED else 1)


def _cut_out(colour: Array, window: Window, size: Size) -> tuple[Array, Window]:
    """A window of a photo that may have been decoded smaller, widened to whole decoded pixels."""
    starts, stops = np.array([(part.start, part.stop) for part in window]).T
    decoded = np.array(colour.shape[:2])
    low, high = starts * decoded // size, -(-stops * decoded // size)
    return colour[_window(low, high, size)], _window(
        low * size / decoded, high * size / decoded, size
    )


def _is_frame(opaque: Array) -> bool:
    """Whether transparency only trims the photo, as after straightening, and cuts nothing out."""
    outlines, _ = cv2.findContours(
        opaque.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    _, (width, height), _ = cv2.minAreaRect(np.concatenate(outlines))
    return bool(opaque.sum() > _FRAME_SHARE * min(width * height, opaque.size))


def _check_landmarks(landmarks: Array, size: Size) -> None:
    slack = 0.1 * max(size)  # a point just out of frame can still be placed
    for x, y in landmarks:
        if not (-slack <= x <= size[1] + slack and -slack <= y <= size[0] + slack):
            raise InputError(
                f"its landmark at ({x:g}, {y:g}) lies outside its {size_text(size)}. "
                "Give landmarks in pixels of the photo as a viewer shows it"
            )


def _rig_shape(size: Size, options: Options, resolution: int) -> Size:
    frame = options.frame or size
    # Either size may have been rounded from the other by up to a pixel.
    same_aspect = abs(size[0] * frame[1] - size[1] * frame[0]) < max(*size, *frame)
    if size != frame and not (same_aspect and options.pixel_size is None):
        raise InputError(
            f"it is {size_text(size)} but the rig's frame is {size_text(frame)}. "
            f"Give the photo uncropped and unscaled, or set `registration: auto`"
        )
    return grid_shape(frame, resolution)


def _whole(size: Size) -> Window:
    return slice(0, size[0]), slice(0, size[1])


def _choose_view(
    size: Size,
    mask: Array | None,
    box: Box | None,
    landmarks: Array,
    whole_side: int,
    resolution: int,
) -> tuple[Window, Size]:
    """The part of a photo to keep, and the size to which it is reduced."""
    scale = 0.0
    if mask is not None:
        spans = [np.flatnonzero(mask.any(axis=axis))[[0, -1]] for axis in (1, 0)]
        low, high = np.transpose(spans)
        margin = _MASK_MARGIN * (max(high - low) + 1)
        window = _window(low - margin, high + 1 + margin, size)
    elif box is not None and not len(landmarks):
        low, margin = np.array(box[1::-1]), _BOX_MARGIN * max(box[2:])
        window = _window(low - margin, low + box[:1:-1] + margin, size)
    elif len(landmarks):
        low, high = landmarks.min(axis=0)[::-1], landmarks.max(axis=0)[::-1]
        scale = min(1.0, _LANDMARK_SPAN * resolution / max(*(high - low), 1.0))
        centre = np.clip((low + high) / 2, 0, size)
        reach = _LONGEST_SIDE * resolution / scale / 2
        window = _window(centre - reach, centre + reach, size)
    else:
        return _whole(size), grid_shape(size, whole_side)
    height, width = (part.stop - part.start for part in window)
    long_side = max(_LONG_SIDE * resolution, round(scale * max(height, width)))
    return window, grid_shape((height, width), min(long_side, _LONGEST_SIDE * resolution))


def _window(low: Array, high: Array, size: Size) -> Window:
    (top, left), (bottom, right) = np.clip(np.round([low, high]), 0, size).astype(int).tolist()
    return slice(top, bottom), slice(left, right)


def _develop(colour: Array, image: OpenImage, options: Options, shape: Size) -> tuple[Array, Array]:
    """Linear RGB and clipping flags, of the given shape, from upright stored values."""
    # Work along the rows as they lie in memory, and turn only the small result.
    colour, shape = turn_back(colour, image.orientation), turned_size(shape, image.orientation)
    if colour.dtype in (np.uint8, np.uint16):
        white = image.white or np.iinfo(colour.dtype).max
        clips_at: float | None = white * _CLIPPED_LEVEL
        tidy: Callable[[Array], Array] = np.asarray
    else:
        strips = np.array_split(colour, min(len(colour), 1 + colour.size // _STRIP_PIXELS))
        brightest = max(_brightest(_as_levels(strip)) for strip in strips)
        white, tidy = 1, lambda strip: np.minimum(_as_levels(strip), brightest)
        clips_at = _CLIPPED_LEVEL if brightest == 1 else None  # floats seldom have a ceiling

    space = _choose_space(image, colour.dtype, options)
    radiance = _resample(colour, shape, lambda strip: space.linearise(tidy(strip), white))
    radiance = radiance.reshape(*shape, -1)
    if radiance.shape[2] == 1:
        radiance = radiance.repeat(3, axis=2)
    radiance = space.convert_primaries(radiance)

    clipped = np.zeros(shape, bool)
    if clips_at is not None:
        shares = _resample(colour, shape, lambda strip: _clipped(tidy(strip), clips_at))
        clipped = shares >= _CLIPPED_SHARE
    radiance, clipped = (turn_upright(each, image.orientation) for each in (radiance, clipped))
    return np.ascontiguousarray(radiance), np.ascontiguousarray(clipped)


def _choose_space(image: OpenImage, dtype: np.dtype, options: Options) -> ColourSpace:
    if image.always_linear:
        return colour_space("linear")
    usual = "srgb" if dtype == np.uint8 else "linear"
    return colour_space(options.encoding or image.profile or usual)


def _as_levels(values: Array) -> Array:
    """Float32 with no negative or undefined value."""
    if values.dtype.kind in "iu":
        values = values / np.float32(np.iinfo(values.dtype).max)
    with np.errstate(over="ignore"):
        return np.fmax(values.astype(np.float32, order="C", copy=False), 0)


def _brightest(levels: Array) -> float:
    top = levels.max()
    return float(top if np.isfinite(top) else levels.max(where=np.isfinite(levels), initial=0))


def _clipped(values: Array, level: float) -> Array:
    top = level if values.dtype.kind == "f" else int(level)
    return _as_float(cv2.inRange(values, (0,) * 4, (top,) * 4) == 0)


def _as_float(values: Array) -> Array:
    return values.astype(np.float32)


def _resample(source: Array, shape: Size, convert: Callable[[Array], Array]) -> Array:
    """The mean of `convert(source)` over each new pixel's area, as a coarser sensor would see it.

    The rows are converted and summed a strip at a time, so the photo is never held as floats.
    """
    height, width = source.shape[:2]
    if (height, width) == shape:
        return convert(source)
    if height < shape[0] or width < shape[1]:
        return cv2.resize(convert(source), shape[::-1], interpolation=cv2.INTER_LINEAR)

    edges = np.arange(height + 1) * shape[0] / height  # of the old rows, counted in new rows
    step = max(1, _STRIP_PIXELS // width)
    summed = np.zeros((shape[0], *convert(source[:1]).shape[1:]), np.float32)
    for top in range(0, height, step):
        strip, bounds = convert(source[top : top + step]), edges[top : top + step + 1]
        first, last = int(bounds[0]), int(np.ceil(bounds[-1]))
        overlap = np.diff(np.clip(bounds - np.arange(first, last)[:, None], 0, 1))
        summed[first:last] += np.tensordot(_as_float(overlap), strip, axes=1)
    return cv2.resize(summed, shape[::-1], interpolation=cv2.INTER_AREA)
