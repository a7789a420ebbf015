"""Bring a picture onto a shape's grid, once its pose is known."""

from dataclasses import replace

import numpy as np

from specrec.compiled import kernel
from specrec.geometry.render import FLIP, render_mesh, render_posed, rotation
from specrec.pose.projection import grid_to_mesh, project, scale_and_roll
from specrec.scene import Array, Camera, Photos, Picture, Pose, Shape, Surface
from specrec.srgb import to_srgb

_TOWARDS_CAMERA = np.array([0.0, 0.0, 1.0])
_LEAST_FACING = 0.3  # cosine; a surface seen more obliquely is too smeared to carry over
_HIDDEN_DEPTH = 0.03  # of the grid's side; a point this far behind the seen surface is hidden


def posed_view(shape: Shape, pose: Pose) -> tuple[Surface, Array | None]:
    """The shape as a virtual camera aimed at it sees it, upright, and its scan's colours there."""
    mesh, (height, width) = shape.mesh, shape.surface.mask.shape
    if mesh is None or pose.is_front:
        return shape.surface, None
    if pose.distance == np.inf:
        return render_mesh(mesh, (height, width), turn=pose.turn, tilt=pose.tilt), None
    turned, ahead = FLIP[:, None] * rotation(pose.turn, pose.tilt), np.array([0, 0, pose.distance])
    view = turned, ahead, Camera(pose.distance, pose.distance, (width - 1) / 2, (height - 1) / 2)
    near = render_posed(mesh, *view, (height, width))
    is_glass = shape.surface.back_normals is not None
    behind = render_posed(mesh, *view, (height, width), last=True) if is_glass else None
    return near.surface(behind), near.albedo


def warp_picture(picture: Picture, surface: Surface, pose: Pose) -> Photos:
    """The picture on the grid of the `surface` that `posed_view` gives, as a batch of one."""
    everywhere = np.ones(surface.mask.shape, bool)
    photo = _on_grid(picture, surface, pose.camera, everywhere, np.eye(3), pose)
    return replace(photo, fits=pose.fit[None]) if len(pose.fit) else photo


def transfer_picture(
    picture: Picture, shape: Shape, pose: Pose, surface: Surface, target: Pose
) -> Photos:
    """Carry a picture taken at `pose` onto the `surface` that the shape shows at `target`.

    It is valid only where its camera saw the surface well, which may be nowhere.
    """
    change = rotation(target.turn, target.tilt) @ rotation(pose.turn, pose.tilt).T
    height, width = surface.mask.shape
    here, there = (
        grid_to_mesh((height, width), p.turn, p.tilt, p.distance) for p in (target, pose)
    )
    to_source = np.linalg.solve(there, here)

    rows, columns = np.nonzero(surface.mask & (surface.normals @ change[:, 2] > _LEAST_FACING))
    points = to_source @ [columns, rows, surface.height[rows, columns], np.ones(len(rows))]
    points /= points[3]
    at = (
        np.rint(points[1]).astype(int).clip(0, height - 1),
        np.rint(points[0]).astype(int).clip(0, width - 1),
    )
    source = posed_view(shape, pose)[0]
    seen = np.zeros((height, width), bool)
    seen[rows, columns] = source.mask[at] & (source.height[at] < points[2] + _HIDDEN_DEPTH * width)
    return _on_grid(picture, surface, pose.camera @ to_source, seen, change, pose)


def overlay(picture: Picture, surface: Surface, pose: Pose) -> Array:
    """The photo with the outline in green and lines of equal slant in blue, (h, w, 3) uint8.

    Small photos are enlarged, so that an error of a fraction of a pixel shows.
    """
    import cv2

    zoom = -(-384 // max(picture.clipped.shape))
    white = max(float(np.quantile(picture.radiance, 0.995)), 1e-9)
    shown: Array = (255 * to_srgb(picture.radiance / white)).astype(np.uint8)
    shown = cv2.resize(shown, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
    fine, bits = 4, 4  # contours are traced on a finer grid, and drawn in fixed point
    cover = cv2.GaussianBlur(surface.mask.astype(np.float32), (0, 0), 1.5)
    smooth_height = cv2.GaussianBlur(surface.height, (0, 0), 1.5) / np.maximum(cover, 1e-3)
    for field, level, colour in (
        (surface.normals[..., 2], 0.85, (70, 160, 255)),
        (surface.mask.astype(np.float32), 0.5, (60, 255, 90)),
    ):
        smooth = cv2.resize(cv2.GaussianBlur(field, (0, 0), 0.7), None, fx=fine, fy=fine)
        region = (smooth > level).astype(np.uint8)
        for contour in cv2.findContours(region, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            traced = contour[::2, 0].astype(int)
            heights = smooth_height[traced[:, 1] // fine, traced[:, 0] // fine]
            points = project(pose.camera, np.column_stack([(traced + 0.5) / fine - 0.5, heights]))
            line = np.rint(((points + 0.5) * zoom - 0.5) * 2**bits).astype(np.int32)
            cv2.polylines(shown, [line], True, colour, 1, cv2.LINE_AA, bits)
    return shown


def _on_grid(
    picture: Picture, surface: Surface, camera: Array, wanted: Array, change: Array, pose: Pose
) -> Photos:
    """Resample the `wanted` pixels. `change` takes the pose's directions to the surface's."""
    factor = scale_and_roll(pose.camera, (wanted.shape[1] / 2, wanted.shape[0] / 2))
    roll = factor / abs(factor)
    unroll = np.array([[roll.real, -roll.imag, 0], [roll.imag, roll.real, 0], [0, 0, 1]])
    allowed = np.ones_like(picture.clipped) if picture.mask is None else picture.mask
    radiance = np.zeros((1, *wanted.shape, 3), np.float32)
    valid, clipped = wanted[None].copy(), np.zeros((1, *wanted.shape), bool)
    _resample(
        np.require(picture.radiance, np.float32, ["C", "W"]),
        np.require(picture.clipped, bool, ["C", "W"]),
        np.require(allowed, bool, ["C", "W"]),
        np.require(surface.height, np.float32, ["C", "W"]),
        np.require(camera, np.float64, ["C", "W"]),
        max(1, int(np.ceil(abs(factor) - 0.2))),
        radiance[0],
        valid[0],
        clipped[0],
    )
    directions = np.array([change @ unroll @ picture.light, change @ _TOWARDS_CAMERA], "f4")
    return Photos(radiance, valid, clipped, directions[:1], directions[1:])


@kernel
def _resample(
    source: Array,
    source_clipped: Array,
    allowed: Array,
    heights: Array,
    camera: Array,
    taps: int,
    radiance: Array,
    valid: Array,
    clipped: Array,
) -> None:
    """Average taps x taps bilinear samples over each grid pixel, which keeps out aliasing."""
    last_y, last_x = source.shape[0] - 1.0, source.shape[1] - 1.0
    spacing, first, share = 1 / taps, 0.5 / taps - 0.5, np.float32(1 / (taps * taps))
    for row in range(valid.shape[0]):
        for column in range(valid.shape[1]):
            if not valid[row, column]:
                continue
            z = heights[row, column]
            inverse = 1 / (
                camera[2, 0] * column + camera[2, 1] * row + camera[2, 2] * z + camera[2, 3]
            )
            x = camera[0, 0] * column + camera[0, 1] * row + camera[0, 2] * z + camera[0, 3]
            y = camera[1, 0] * column + camera[1, 1] * row + camera[1, 2] * z + camera[1, 3]
            x, y = x * inverse, y * inverse
            inside = -0.5 < x < last_x + 0.5 and -0.5 < y < last_y + 0.5
            if not (inside and allowed[np.uint32(y + 0.5), np.uint32(x + 0.5)]):
                valid[row, column] = False
                continue
            red = green = blue = lost = np.float32(0)
            x_across, x_down = camera[0, 0] - x * camera[2, 0], camera[0, 1] - x * camera[2, 1]
            y_across, y_down = camera[1, 0] - y * camera[2, 0], camera[1, 1] - y * camera[2, 1]
            for i in range(taps):
                down = (i * spacing + first) * inverse
                for j in range(taps):
                    across = (j * spacing + first) * inverse
                    u = min(max(x + x_across * across + x_down * down, 0.0), last_x)
                    v = min(max(y + y_across * across + y_down * down, 0.0), last_y)
                    c, r = np.uint32(u), np.uint32(v)
                    c1, r1 = np.uint32(c + (u < last_x)), np.uint32(r + (v < last_y))
                    du, dv = np.float32(u - c), np.float32(v - r)
                    w11 = du * dv
                    w01, w10 = du - w11, dv - w11
                    w00 = np.float32(1) - du - w10
                    red += w00 * source[r, c, 0] + w01 * source[r, c1, 0]
                    red += w10 * source[r1, c, 0] + w11 * source[r1, c1, 0]
                    green += w00 * source[r, c, 1] + w01 * source[r, c1, 1]
                    green += w10 * source[r1, c, 1] + w11 * source[r1, c1, 1]
                    blue += w00 * source[r, c, 2] + w01 * source[r, c1, 2]
                    blue += w10 * source[r1, c, 2] + w11 * source[r1, c1, 2]
                    s = source_clipped
                    lost += w00 * s[r, c] + w01 * s[r, c1] + w10 * s[r1, c] + w11 * s[r1, c1]
            radiance[row, column, 0] = red * share
            radiance[row, column, 1] = green * share
            radiance[row, column, 2] = blue * share
            clipped[row, column] = lost * share > 0.2
