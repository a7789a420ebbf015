"""Plant a light, an albedo and a highlight in a photo, and get them back."""

import numpy as np
import planted
import pytest
from planted import degrees_between, dented_ball, pattern, photos_of, shade

from specrec.lighting.basis import harmonic_basis
from specrec.papers.osadchy2003.glass import Glass
from specrec.papers.osadchy2003.lambertian import Lambertian
from specrec.papers.osadchy2003.lambertian_specular import LambertianSpecular
from specrec.papers.osadchy2003.subspace9 import Subspace9
from specrec.scene import GalleryObject

SURFACE, ALBEDO = dented_ball(0, size=96, glass=True), pattern(0, 96)
LIGHT = (0.5, 0.3, 0.8)


def explain(method, item, photo):
    return method.explain(method.prepare(item), photo)


@pytest.mark.parametrize("method", [Subspace9, Lambertian, LambertianSpecular])
def test_lighting_is_recovered_with_a_measured_albedo(method):
    lighting = np.array([3, 0.5, 1, -0.7, 0.2, -0.3, 0.1, 0.4, -0.2])
    image = harmonic_basis(SURFACE.normals.reshape(-1, 3), ALBEDO.ravel(), 2) @ lighting
    photo = photos_of([image.reshape(ALBEDO.shape)])
    found = explain(method(), planted.measured(SURFACE, ALBEDO), photo)
    np.testing.assert_allclose(found.lighting, lighting, atol=1e-3)
    assert found.score < 1e-5


@pytest.mark.parametrize("light", [(0, 0, 1), LIGHT, (-0.4, -0.4, 0.8)])
def test_light_and_disk_are_recovered_with_a_reference(light):
    item = planted.referenced(SURFACE, ALBEDO, light=(0.4, -0.4, 1))
    found = explain(LambertianSpecular(), item, photos_of([shade(SURFACE, light, ALBEDO)]))
    assert degrees_between(found.details["shading_light"], light) < 10
    assert degrees_between(found.light, light) < 3
    angles = degrees_between(SURFACE.normals, planted.halfway(light))
    assert found.highlights[angles < 7].all()
    assert not found.highlights[angles > 16].any()


@pytest.mark.parametrize("profile", ["rings", "monotone"])
def test_profile_and_hidden_albedo_are_recovered(profile):
    image = shade(SURFACE, LIGHT, ALBEDO)
    method = LambertianSpecular(profile=profile)
    found = explain(method, planted.measured(SURFACE, ALBEDO), photos_of([image]))

    angles, values = found.details["profile"]
    assert angles.max() > 8
    assert abs(values - np.exp(-((angles / 8) ** 2))).mean() < 0.06
    shown = found.diffuse != 0
    whole = found.diffuse + found.specular + found.residual
    np.testing.assert_allclose(whole[shown], image[shown], atol=1e-5)
    if profile == "monotone":
        assert (np.diff(values) <= 0).all()


def test_albedo_inside_a_highlight_shows_a_mark_that_was_never_measured():
    inside = degrees_between(SURFACE.normals, planted.halfway(LIGHT)) < 9
    mark = inside & (np.indices(inside.shape).sum(axis=0) % 5 == 0)
    photo = photos_of([shade(SURFACE, LIGHT, np.where(mark, 0.3, 0.5))])
    item = planted.measured(SURFACE, np.full(mark.shape, 0.5))
    albedo = explain(LambertianSpecular(), item, photo).details["albedo"]
    assert albedo[inside & ~mark].mean() - albedo[mark].mean() == pytest.approx(0.2, abs=0.04)


def test_refit_equals_least_squares_without_the_highlight():
    image = shade(SURFACE, LIGHT, ALBEDO)
    found = explain(LambertianSpecular(), planted.measured(SURFACE, ALBEDO), photos_of([image]))
    kept = (found.diffuse != 0) & ~found.highlights
    basis = harmonic_basis(SURFACE.normals[kept], ALBEDO[kept], 2)
    assert found.highlights.sum() > 100
    np.testing.assert_allclose(found.lighting, np.linalg.lstsq(basis, image[kept])[0], atol=1e-2)


@pytest.mark.parametrize("rough", [(0.55, 0.22, 0.8), np.nan])
def test_glass_finds_the_highlight_on_both_walls(rough):
    photo = photos_of([planted.glass_photo(SURFACE, LIGHT)], rough)
    found = explain(Glass(), GalleryObject(SURFACE), photo)
    assert degrees_between(found.light, LIGHT) < 2
    for wall in SURFACE.normals, SURFACE.back_normals:
        assert found.highlights[degrees_between(wall, planted.halfway(LIGHT)) < 6].all()
    candidates = found.details["candidates"]
    overlap = (found.highlights & candidates).sum() / (found.highlights | candidates).sum()
    assert overlap > 0.8
    assert found.score == pytest.approx(1 - overlap)
