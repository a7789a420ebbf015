from dataclasses import replace

import numpy as np
import pytest

from specrec.pose.projection import similarity
from specrec.pose.warp import overlay, posed_view, transfer_picture, warp_picture
from specrec.scene import Picture, Pose, Surface

FLAT = Surface(np.zeros((20, 20, 3), "f4"), np.ones((20, 20), bool), np.zeros((20, 20), "f4"))


def picture_of(grey):
    radiance = np.repeat(grey[..., None], 3, 2).astype("f4")
    return Picture(radiance, grey > 1e9, None, np.float32([0.6, 0, 0.8]), np.zeros((0, 2)))


def centred(shot):
    """The true pose of a shot that is only turned and tilted."""
    shift = np.subtract(shot.size, shot.shape.surface.mask.shape) / 2
    return Pose(similarity(1, complex(*shift[::-1])), shot.turn, shot.tilt)


def test_a_quarter_roll_turns_the_pixels_their_flags_and_the_light():
    grey = np.random.default_rng(0).random((20, 20))
    picture = replace(picture_of(grey), clipped=grey > 0.8, mask=grey > 0.1)
    photo = warp_picture(picture, FLAT, Pose(similarity(1j, 19)))  # the object lies on its right
    np.testing.assert_allclose(photo.grey()[0], np.rot90(grey * (grey > 0.1)), atol=1e-6)
    np.testing.assert_array_equal(photo.valid[0], np.rot90(picture.mask))
    np.testing.assert_array_equal(photo.clipped[0], np.rot90(picture.clipped))
    np.testing.assert_allclose(photo.lights[0], [0, 0.6, 0.8], atol=1e-6)


def test_a_ramp_is_read_between_pixels_and_not_beyond_the_frame():
    photo = warp_picture(
        picture_of(np.tile(np.arange(30.0), (30, 1))), FLAT, Pose(similarity(2, 3.3 + 2j))
    )
    np.testing.assert_allclose(photo.grey()[0, 5, :13], 3.3 + 2 * np.arange(13), atol=1e-4)
    assert not photo.valid[0, :, 14:].any()
    assert not photo.radiance[0, :, 14:].any()


def test_fine_stripes_do_not_alias():
    stripes = np.tile(np.arange(100) % 2, (100, 1))
    photo = warp_picture(picture_of(stripes), FLAT, Pose(similarity(4.1, 6 + 6j)))
    np.testing.assert_allclose(photo.grey(), 0.5, atol=0.05)


def test_a_reference_is_carried_to_another_turn_with_its_light(shoot):
    source, target = shoot(turn=50, tilt=15), shoot(turn=10)
    change = target.rotation * source.rotation.inv()
    light = np.array([0.6, 0, 0.8])
    surface = posed_view(target.shape, centred(target))[0]
    carried = transfer_picture(
        source.picture(light=light), source.shape, centred(source), surface, centred(target)
    )
    np.testing.assert_allclose(carried.lights[0], change.apply(light), atol=1e-6)
    np.testing.assert_allclose(carried.views[0], change.apply([0, 0, 1]), atol=1e-6)
    seen = carried.valid[0]
    assert 0.5 < seen.sum() / surface.mask.sum() < 0.9
    diffuse = 0.5 * (0.05 + np.maximum(surface.normals[seen] @ change.apply(light), 0))
    assert np.median(abs(carried.radiance[0, seen, 0] - diffuse)) < 0.003


def test_a_reference_of_the_far_side_is_valid_nowhere(shoot):
    source, target = shoot(turn=180), centred(shoot())
    shape = source.shape
    assert posed_view(shape, target)[0] is shape.surface
    carried = transfer_picture(source.picture(), shape, centred(source), shape.surface, target)
    assert not carried.valid.any()


def test_the_overlay_draws_the_outline_round_the_object(shoot):
    shot = shoot(turn=30)
    picture = shot.picture(masked=True)
    drawn = overlay(picture, posed_view(shot.shape, centred(shot))[0], centred(shot))
    green = np.argwhere(drawn[..., 1].astype(int) - drawn[..., [0, 2]].max(2) > 60)
    green = (green + 0.5) * len(picture.mask) / len(drawn)
    inside = np.argwhere(picture.mask)
    assert green.min(0) == pytest.approx(inside.min(0), abs=1)
    assert green.max(0) == pytest.approx(inside.max(0) + 1, abs=1)
