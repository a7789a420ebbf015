"""Putting pictures on a surface's grid, whatever the registration."""

from collections.abc import Sequence

import numpy as np

from specrec.scene import (
    Array,
    Enrolment,
    GalleryObject,
    Photos,
    Picture,
    Placed,
    Pose,
    Shape,
    Surface,
)

# The pose package is imported inside functions, since a rig's jobs should not wait for it.

View = tuple[Surface, Array | None]
"""A shape at a pose, and its scan's colours there."""


def stack_pictures(pictures: Sequence[Picture]) -> Photos:
    """A rig's pictures, which are on the grid already."""
    radiance = np.stack([picture.radiance for picture in pictures])
    clipped = np.stack([picture.clipped for picture in pictures])
    valid = np.ones(clipped.shape, bool)
    for index, picture in enumerate(pictures):
        if picture.mask is not None:
            valid[index] = picture.mask
            radiance[index, ~picture.mask] = 0
    lights = np.stack([picture.light for picture in pictures])
    views = np.tile(np.array([0, 0, 1], np.float32), (len(pictures), 1))
    return Photos(radiance, valid, clipped & valid, lights, views)


def view_at(shape: Shape, pose: Pose | None) -> View:
    if pose is None or pose.is_front:
        return shape.surface, None
    from specrec.pose.warp import posed_view

    return posed_view(shape, pose)


def photo_at(picture: Picture, surface: Surface, pose: Pose) -> Photos:
    from specrec.pose.warp import warp_picture

    return warp_picture(picture, surface, pose)


def gallery_object(
    shape: Shape, enrolment: Enrolment, view: View, pose: Pose | None, *, on_rig: bool
) -> GalleryObject:
    """An object as a method sees it, in the `view` that it shows at `pose`, or from the front."""
    surface, paint = view

    def on_grid(placed: Placed) -> Photos:
        if on_rig:
            return stack_pictures([placed.picture])
        if placed.pose is None:
            return _unseen(surface)
        if placed.pose.is_front and (pose is None or pose.is_front):
            return photo_at(placed.picture, surface, placed.pose)
        from specrec.pose.warp import transfer_picture

        return transfer_picture(
            placed.picture, shape, placed.pose, surface, pose or Pose(np.zeros(0))
        )

    references = [on_grid(reference) for reference in enrolment.references]
    return GalleryObject(
        surface,
        Photos.join(references) if references else None,
        paint if enrolment.albedo is None else _filled(on_grid(enrolment.albedo), surface),
        enrolment.mirror,
    )


def _unseen(surface: Surface) -> Photos:
    nothing = np.zeros(surface.mask.shape, bool)
    unknown = np.full(3, np.nan, np.float32)
    black = Picture(np.zeros_like(surface.normals), nothing, nothing, unknown, np.empty((0, 2)))
    return stack_pictures([black])


def _filled(albedo: Photos, surface: Surface) -> np.ndarray:
    """A measured albedo, with its mean wherever it was not measured."""
    image, measured = albedo.radiance[0], albedo.valid[0]
    seen = image[measured & surface.mask]
    return np.where(measured[..., None], image, seen.mean(axis=0) if len(seen) else np.float32(1))
