"""The numerical parts of relight, against finite differences, plain NumPy and planted values."""

from dataclasses import replace

import numpy as np
import pytest
from planted import degrees_between, dented_ball, photos_of, shade, unit

from specrec.relight import reflectance
from specrec.relight.correction import fit_correction
from specrec.relight.curve import along_curve, curve_through, pyramid, read, tile_levels
from specrec.relight.lamps import Readings, fit_lamps
from specrec.relight.material import UNKNOWN_FINISH, estimate_material

BALL = dented_ball(0)
PIXELS = curve_through(64, 64)[along_curve(BALL.mask)]
NORMALS = read(BALL.normals, PIXELS)


@pytest.mark.parametrize("grid", [(1, 1), (24, 24), (17, 50), (128, 96)])
def test_the_curve_visits_every_pixel_once(grid):
    curve = curve_through(*grid)
    assert sorted(curve[curve >= 0]) == list(range(grid[0] * grid[1]))


def test_tiles_are_squares_of_block_means():
    image = np.random.default_rng(0).random((32, 48)).astype(np.float32)
    curve = curve_through(32, 48)
    tiles, levels = pyramid(image.ravel()[curve][None])[0], tile_levels(len(curve))
    for level in range(3):
        block = 2**level
        means = image.reshape(32 // block, block, -1, block).mean(axis=(1, 3))
        squares = means.reshape(8 // block, 4, -1, 4).swapaxes(1, 2).reshape(-1, 16)
        found, expected = (
            sorted(np.sort(each).tolist()) for each in (tiles[levels == level], squares)
        )
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_slopes_agree_with_finite_differences():
    lighting = np.array([-2, -4, 0.3, -0.2, 0, -2, -1.5, -1.2, 0.8, -1, -3, -1])
    albedo = np.linspace(0.5, 1.5, len(PIXELS), dtype=np.float32)

    def radiance(lighting):
        diffuse, specular = reflectance.shade(NORMALS, lighting)
        return albedo * diffuse.sum(axis=0) + specular.sum(axis=0)

    rendered, slopes = np.empty_like(albedo), np.empty((12, len(albedo)), np.float32)
    reflectance.render_with_slopes(NORMALS, albedo, lighting, rendered, slopes)
    np.testing.assert_allclose(rendered, radiance(lighting), rtol=1e-4)
    for slope, step in zip(slopes, 2e-3 * np.eye(12), strict=True):
        expected = (radiance(lighting + step) - radiance(lighting - step)) / 4e-3
        assert np.linalg.norm(slope - expected) < 0.02 * np.linalg.norm(expected)


def test_two_planted_lamps_are_found_although_a_shadow_crosses_the_object():
    lights = unit([[0.8, 0.3, 0.6], [-0.6, -0.4, 0.7]])
    image = shade(BALL, lights[0], gloss=0.5) + 0.6 * shade(BALL, lights[1], gloss=0.5)
    image[8:16] *= 0.3
    radiance = (image.ravel()[PIXELS] / image[BALL.mask].mean()).astype(np.float32)
    samples = Readings(NORMALS, np.ones_like(radiance), radiance, radiance < 0, 0.03)
    lamps = reflectance.lamps_of(fit_lamps(samples, [UNKNOWN_FINISH], most=4))
    strongest = lamps[np.argsort(-lamps[:, reflectance.POWER])[:2]]
    assert degrees_between(reflectance.directions_of(strongest), lights).max() < 3


def test_the_correction_takes_functions_of_the_normal_and_leaves_markings():
    planted = 0.1 * np.sin(3 * NORMALS[0]) * NORMALS[1]
    markings = np.random.default_rng(0).normal(0, 0.01, len(PIXELS)).astype(np.float32)
    usable = np.ones(len(PIXELS), bool)
    found = fit_correction(planted - 0.5 * markings, NORMALS, markings, usable)
    assert np.std(found - planted) < 0.15 * np.std(planted)


def albedo_error(references, paint):
    albedo = estimate_material(NORMALS, PIXELS, references).albedo.mean(axis=0)
    return np.sqrt(np.mean((albedo - paint.ravel()[PIXELS] / paint[BALL.mask].mean()) ** 2))


def test_references_that_each_show_half_give_the_whole_albedo():
    paint = np.where(np.random.default_rng(0).random((64, 64)) < 0.2, 0.2, 0.6)
    references = photos_of([shade(BALL, (x, 0.2, 1), paint, gloss=0.3) for x in (-0.4, 0.4)])
    references.valid[0, :, 32:] = references.valid[1, :, :32] = False
    assert albedo_error(references, paint) < 0.08
    assert albedo_error(references[0], paint) > 0.15


def test_a_reference_from_another_view_has_its_highlight_taken_out():
    view, light = unit([0.6, 0, 0.8]), unit([0.5, 0.3, 0.8])
    highlight = np.exp(-((degrees_between(BALL.normals, light + view) / 8) ** 2))
    reference = photos_of([shade(BALL, light, gloss=0) + highlight])
    turned, plain = replace(reference, views=np.float32([view])), np.ones((64, 64))
    assert albedo_error(turned, plain) < min(0.03, 0.5 * albedo_error(reference, plain))
