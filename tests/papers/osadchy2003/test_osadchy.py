"""The six methods of the 2003 paper, as recognisers."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import planted
import pytest
from planted import dented_ball, pattern, photos_of, referenced, shade

from benchmarks.baseline import score_table1
from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.methods.registry import method_class
from specrec.recognition.grids import stack_pictures
from specrec.scene import GalleryObject, Photos, Surface

TABLE_1 = ["correlation", "gradient", "subspace9", "lambertian", "lambertian_specular"]
ALL = [*TABLE_1, "glass"]
SURFACES = [dented_ball(seed, radius=0.9 - 0.02 * seed, glass=True) for seed in range(4)]
GALLERY = [referenced(surface, pattern(seed)) for seed, surface in enumerate(SURFACES)]
LIGHTS = [(0.3, 0.1, 1), (-0.2, 0.3, 1), (0.1, -0.3, 1), (0.35, 0.3, 1)]
BACKDROP = np.random.default_rng(9).uniform(0.019, 0.021, (64, 64))
IMAGES = [shade(SURFACES[i], LIGHTS[i], pattern(i), gloss=0.4) + BACKDROP for i in range(4)]
PHOTOS = photos_of(IMAGES, LIGHTS)


def scores(name, items, photos, **settings):
    method = method_class(name)(**settings)
    return method.score([method.prepare(item) for item in items], photos, top=1).values


def test_scores_match_a_plain_reading_of_the_paper():
    items = [*GALLERY, referenced(dented_ball(7, radius=0.6, glass=True))]
    for name, expected in score_table1(items, PHOTOS).items():
        found = scores(name, items, PHOTOS)
        if name == "lambertian_specular":  # the baseline's radii are not rounded to steps
            assert np.median(abs(found / expected - 1)) < 0.03
            np.testing.assert_allclose(found, expected, rtol=0.25)
        else:
            np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_highlights_tell_apart_objects_of_one_colour():
    surfaces = [dented_ball(seed) for seed in range(6)]
    photos = photos_of([shade(surface, (0.6, 0.2, 0.8)) for surface in surfaces])
    items = [referenced(surface) for surface in surfaces]
    for profile in "rings", "monotone":
        found = scores("lambertian_specular", items, photos, profile=profile)
        np.testing.assert_array_equal(found.argmin(axis=1), np.arange(6))
        assert (found.diagonal() < scores("lambertian", items, photos).diagonal() / 5).all()


@pytest.mark.parametrize("lamp", [0, 50])
def test_glasses_are_told_apart_even_with_a_lamp_in_the_backdrop(lamp):
    images = np.array(list(map(planted.glass_photo, SURFACES, LIGHTS, strict=True)))
    images[:, :3, :3] = lamp
    found = scores("glass", map(GalleryObject, SURFACES), photos_of(images, LIGHTS))
    np.testing.assert_array_equal(found.argmin(axis=1), np.arange(4))


@pytest.mark.parametrize("name", ALL)
def test_a_score_depends_on_neither_company_nor_exposure_and_is_explained(name):
    method = method_class(name)()
    models = [method.prepare(item) for item in GALLERY]
    crowd = Photos.join([PHOTOS] * 30)  # enough to be scored in several parts
    together = method.score(models, crowd, top=1).values[-4:]
    for photo, item in (0, 0), (1, 3), (3, 2):
        dim = replace(PHOTOS[photo], radiance=PHOTOS[photo].radiance / 64)
        found = method.explain(models[item], dim)
        assert found.score == pytest.approx(together[photo, item], rel=1e-3)


@pytest.mark.parametrize("name", TABLE_1)
def test_a_small_smooth_object_does_not_win_on_a_patch_or_on_the_backdrop(name):
    balls = [
        dented_ball(0, radius=0.12, centre=at, dents=0, glass=True)
        for at in [(-0.3, -0.3), (0.85, 0.85)]
    ]
    decoys = [GalleryObject(ball, photos_of([shade(ball, (0, 0, 1), gloss=0)])) for ball in balls]
    found = scores(name, [*GALLERY, *decoys], PHOTOS)
    assert (found[:, 4:].min(axis=1) > found.diagonal()).all()


@pytest.mark.parametrize("name", ALL)
def test_photos_that_show_nothing_score_badly(name):
    hole = np.where(SURFACES[0].mask, 0, 0.5)
    empty = photos_of([np.zeros((64, 64)), np.ones((64, 64)), hole], LIGHTS[0])
    assert scores(name, GALLERY[:1], empty).min() > 0.3


@pytest.mark.parametrize("name", TABLE_1)
def test_a_reference_that_shows_nothing_does_not_fit_every_photo(name):
    matte = [shade(SURFACES[0], light, pattern(0), gloss=0) for light in LIGHTS[:2]]
    reference, query = photos_of(matte)
    black = replace(reference, radiance=0 * reference.radiance)
    unseen = replace(black, valid=~black.valid)
    items = [GalleryObject(SURFACES[0], each) for each in (reference, black, unseen)]
    right, dark, hidden = scores(name, items, query)[0]
    assert right < dark == pytest.approx(hidden)


@pytest.mark.parametrize("name", TABLE_1)
def test_invalid_pixels_of_a_reference_are_not_read(name):
    reference = GALLERY[0].references
    valid = reference.valid.copy()
    valid[:, :, 40:] = False
    cut = [
        replace(
            reference, valid=valid, radiance=np.where(valid[..., None], reference.radiance, fill)
        )
        for fill in np.float32([0, 9])
    ]
    first, second = scores(name, [GalleryObject(SURFACES[0], each) for each in cut], PHOTOS).T
    np.testing.assert_allclose(first, second, rtol=1e-5)


def test_a_reference_that_is_nearly_all_highlight_does_not_match_every_photo():
    glaring = GalleryObject(SURFACES[3], photos_of([shade(SURFACES[3], (0, 0, 1), gloss=40)]))
    found = scores("lambertian_specular", [*GALLERY[:3], glaring], PHOTOS[:3])
    np.testing.assert_array_equal(found.argmin(axis=1), np.arange(3))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(("shape", "filled"), [((1, 1), 1), ((2, 5), 3), ((6, 4), 24), ((4, 4), 0)])
def test_tiny_flat_and_empty_objects_give_finite_results(name, shape, filled):
    mask = np.arange(np.prod(shape)).reshape(shape) < filled
    surface = Surface(mask[..., None] * np.float32([0, 0, 1]), mask, np.zeros(shape, np.float32))
    photos = photos_of([np.random.default_rng(0).random(shape), np.zeros(shape)])
    method = method_class(name)()
    model = method.prepare(GalleryObject(surface, photos[0]))
    assert np.isfinite(method.score([model], photos, top=1).values).all()
    for photo in photos:
        found = method.explain(model, photo)
        for part in found.score, found.residual, found.diffuse, found.lighting, found.light:
            assert part is None or np.isfinite(part).all()


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("lambertian_specular", "profile", "ring"),
        ("lambertian_specular", "candidate_share", 5),
        ("lambertian_specular", "light_tolerance", -1),
        ("glass", "threshold", 30),
    ],
)
def test_bad_settings_are_named(name, key, value):
    with pytest.raises(ValueError, match=key):
        method_class(name)(**{key: value})


def test_methods_without_a_disk_import_neither_numba_nor_scipy():
    imports = ", ".join(f"specrec.papers.osadchy2003.{name}" for name in TABLE_1[:4])
    code = f"import sys, {imports}; sys.exit('numba' in sys.modules or 'scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_rates_on_real_shards(real_data):
    dataset = load_dataset(real_data / "diligent-shards")
    options, names = dataset.options, [row.name for row in dataset.objects]
    photos = stack_pictures([read_picture(p.file, options, resolution=128) for p in dataset.photos])
    labels = np.array([names.index(row.label) for row in dataset.photos])
    frontal = np.array([row.reference == "frontal" for row in dataset.photos])
    items = [
        GalleryObject(
            read_shape(row.scan, options, resolution=128).surface,
            photos[frontal & (labels == index)],
        )
        for index, row in enumerate(dataset.objects)
    ]
    for name, least in zip(TABLE_1, [0.22, 0.60, 0.66, 0.60, 0.61], strict=True):
        best = scores(name, items, photos[~frontal]).argmin(axis=1)
        assert (best == labels[~frontal]).mean() >= least, name
