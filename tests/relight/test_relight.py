"""relight as a whole, on scenes shaded by another model than its own and on real photos."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import degrees_between, dented_ball, halfway, lobe, measured, photos_of, shade, unit
from scipy import ndimage

from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.lighting.basis import harmonic_basis
from specrec.recognition.grids import stack_pictures
from specrec.relight.method import Relight
from specrec.scene import GalleryObject, Photos, Surface

METHOD = Relight()
BALLS = [dented_ball(seed, dents=0.08) for seed in range(6)]
LARGE_BALLS = [dented_ball(seed, size=128, dents=0.08) for seed in range(3)]
LIGHT = unit([0.6, 0.3, 0.7])


def photo(image, colour=(1, 0.8, 0.6), seed=0):
    grey = photos_of([image])
    noise = np.random.default_rng(seed).normal(0, 0.002, grey.radiance.shape)
    return replace(grey, radiance=(grey.radiance * colour + noise).astype(np.float32))


def enrol(surface, albedo=0.5, colour=(1, 0.8, 0.6)):
    reference = photo(shade(surface, (-0.2, 0.1, 1), albedo), colour, seed=1)
    return METHOD.prepare(GalleryObject(surface, reference))


def identify(models, query):
    """The best object and the verdict."""
    first_look = METHOD.score(models, query, top=1).values[0]
    shortlist = first_look.argsort()[: METHOD.shortlist]
    explained = [(METHOD.explain(models[index], query), index) for index in shortlist]
    leaders, order = zip(*sorted(explained, key=lambda pair: pair[0].score), strict=True)
    return order[0], METHOD.judge(leaders, np.sort(first_look)).label


def blotches(seed, grid=(64, 64)):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=grid), 2)
    return ndimage.gaussian_filter(np.where(field > 0.05, 0.15, 0.6), 0.7)


@pytest.fixture(scope="module")
def gallery():
    return [enrol(ball) for ball in BALLS]


def test_look_alikes_are_told_apart_under_one_lamp_and_under_many(gallery):
    for index, ball in enumerate(BALLS):
        lights = np.random.default_rng(index).normal((0, 0.3, 0.6), 0.7, (6, 3))
        room = sum(shade(ball, light) for light in lights) / 6
        assert identify(gallery, photo(shade(ball, LIGHT))) == (index, "match")
        assert identify(gallery, photo(room, colour=(1, 0.7, 0.4)))[0] == index


def test_shape_and_highlights_serve_without_a_reference():
    models = [METHOD.prepare(GalleryObject(ball)) for ball in BALLS]
    found = [identify(models, photo(shade(ball, LIGHT)))[0] for ball in BALLS]
    assert found == list(range(len(BALLS)))


def test_one_shape_is_told_apart_by_a_measured_albedo():
    models = [METHOD.prepare(measured(BALLS[0], blotches(seed))) for seed in range(3)]
    query = photo(shade(BALLS[0], LIGHT, blotches(2)), colour=(1, 1, 1))
    assert identify(models, query)[0] == 2


def test_one_shape_is_told_apart_by_its_glaze():
    glazes = [(1, 0.6, 0.4), (0.5, 1, 0.6), (0.5, 0.6, 1)]
    models = [enrol(BALLS[0], colour=glaze) for glaze in glazes]
    found = [identify(models, photo(shade(BALLS[0], LIGHT), glaze))[0] for glaze in glazes]
    assert found == [0, 1, 2]


def test_relief_outweighs_paint_that_the_alignment_has_moved():
    paint = np.full((128, 128), 0.6)
    paint[48:80] = np.tile(blotches(0)[:32], 2)
    models = [enrol(LARGE_BALLS[0], ndimage.shift(paint, (0.3, -0.3), mode="nearest"))]
    models += [enrol(ball, paint) for ball in LARGE_BALLS[1:]]
    assert identify(models, photo(shade(LARGE_BALLS[0], LIGHT, paint)))[0] == 0


def painted(surface, light, seed=0):
    """A photo of the surface in blue and white."""
    paint = blotches(seed, surface.mask.shape)[..., None] ** np.array([1.2, 1, 0.3])
    diffuse = shade(surface, light, 1, gloss=0)[..., None] * paint
    radiance = diffuse + (lobe(surface.normals, light) * surface.mask)[..., None]
    return replace(photos_of([surface.mask]), radiance=np.float32([radiance]))


def turned_away(surface, seen_columns, seed=0):
    reference = painted(surface, (0, 0.1, 1), seed)
    reference.valid[:, :, seen_columns:] = False
    return METHOD.prepare(GalleryObject(surface, reference))


def test_paint_that_the_reference_did_not_see_costs_an_object_little():
    query = painted(LARGE_BALLS[0], LIGHT)
    sliver, half = (
        -np.log(METHOD.explain(turned_away(LARGE_BALLS[0], columns), query).score)
        for columns in (20, 64)
    )
    assert 0.9 * half < sliver < half


def test_paint_that_the_reference_partly_saw_tells_one_shape_apart():
    models = [turned_away(LARGE_BALLS[0], 64, seed) for seed in range(3)]
    found = [identify(models, painted(LARGE_BALLS[0], LIGHT, seed))[0] for seed in range(3)]
    assert found == [0, 1, 2]


@pytest.mark.parametrize("backdrop", [0.05, 0.9])
def test_the_first_look_finds_an_outline_when_there_is_no_shading(backdrop):
    shapes = [dented_ball(0, radius=radius) for radius in (0.6, 0.7, 0.8, 0.9)]
    query = photo(np.where(shapes[1].mask, 0.4, backdrop))
    scores = METHOD.score([enrol(shape) for shape in shapes], query, top=1).values[0]
    assert scores[1] < 0.8 * np.delete(scores, 1).min()


def test_a_small_smooth_object_does_not_win_and_is_not_swamped(gallery):
    bead = dented_ball(0, radius=0.25, centre=(-0.2, 0.1), dents=0)
    models = [*gallery, enrol(bead)]
    assert identify(models, photo(shade(BALLS[2], LIGHT)))[0] == 2
    assert identify(models, photo(shade(bead, LIGHT) + 0.05 * ~bead.mask))[0] == len(gallery)


def test_the_explanation_recovers_the_scene(gallery):
    query = photo(3 * shade(BALLS[0], LIGHT))
    found, mask = METHOD.explain(gallery[0], query), ndimage.binary_erosion(BALLS[0].mask)
    assert degrees_between(found.light, LIGHT) < 2
    assert np.abs(found.residual[mask]).mean() < 0.02 * query.grey()[0, mask].mean()
    whole = (found.diffuse + found.specular).mean(axis=2) + found.residual
    np.testing.assert_allclose(whole, query.grey()[0].clip(0) * mask, atol=0.01)
    assert found.highlights[lobe(BALLS[0].normals, LIGHT) > 0.5].all()
    assert degrees_between(BALLS[0].normals[found.highlights], halfway(LIGHT)).max() < 15
    matte = 0.8 * 3 * shade(BALLS[0], LIGHT, gloss=0)[mask]
    relit = harmonic_basis(BALLS[0].normals[mask], np.ones(mask.sum()), 2) @ found.lighting
    assert np.linalg.norm(relit - matte) < 0.12 * np.linalg.norm(matte)


def test_a_score_depends_on_neither_exposure_nor_company(gallery):
    queries = Photos.join([photo(shade(ball, LIGHT)) for ball in BALLS[:2]])
    dim = replace(queries[1], radiance=queries[1].radiance / 1024)
    together = METHOD.score(gallery, queries, top=1).values
    assert METHOD.score(gallery[3:4], dim, top=1).values[0, 0] == pytest.approx(together[1, 3])
    bright = METHOD.explain(gallery[3], queries[1]).score
    assert METHOD.explain(gallery[3], dim).score == pytest.approx(bright)


def test_pixels_that_are_not_valid_have_no_effect(gallery):
    query = photo(shade(BALLS[4], LIGHT))
    query.valid[:, :25] = False
    spoilt = replace(query, radiance=np.where(query.valid[..., None], query.radiance, 9))
    assert METHOD.explain(gallery[4], query).score == METHOD.explain(gallery[4], spoilt).score
    assert identify(gallery, query)[0] == 4


def test_a_burnt_out_photo_is_still_recognised(gallery):
    query = photo(2.5 * shade(BALLS[1], LIGHT))
    burnt = replace(query, radiance=query.radiance.clip(0, 1), clipped=query.radiance[..., 0] > 1)
    assert burnt.clipped.mean() > 0.2
    assert identify(gallery, burnt)[0] == 1


@pytest.mark.parametrize("size", [1, 2, 6])
def test_blank_photos_and_noise_are_unknown(gallery, size):
    noise, ramp = np.random.default_rng(0).random((64, 64)), np.indices((64, 64))[1] / 64
    for image in (np.zeros((64, 64)), np.ones((64, 64)), noise):
        assert identify(gallery[:size], photos_of([image]))[1] == "unknown"
    assert identify(gallery[:size], photo(ramp))[1] != "match"


def test_a_look_alike_is_no_match_in_a_gallery_of_one_or_two(gallery):
    stranger = photo(shade(BALLS[5], LIGHT))
    unrelated = enrol(dented_ball(9, radius=0.6, dents=0.4))
    for models in (gallery[:1], gallery[:2], [gallery[0], unrelated]):
        assert identify(models, stranger)[1] == "ambiguous"


def test_a_look_alike_is_no_match_for_the_only_object_of_its_kind():
    others = [dented_ball(9, size=128, radius=radius, dents=0.4) for radius in (0.5, 0.6, 0.7)]
    balls, models = [dented_ball(seed, size=128) for seed in range(4)], list(map(enrol, others))
    for own, ball in enumerate(balls):
        gallery = [enrol(ball), *models]
        answers = [identify(gallery, photo(shade(each, LIGHT))) for each in balls]
        assert answers == [(0, "match" if k == own else "ambiguous") for k in range(4)]


def test_a_stranger_is_no_match_among_objects_unlike_each_other():
    shapes = [dented_ball(seed, radius=0.5 + 0.1 * seed, dents=0.4) for seed in range(5)]
    models = [enrol(shape) for shape in shapes]
    for index, shape in enumerate(shapes):
        query = photo(shade(shape, LIGHT))
        assert identify(models, query) == (index, "match")
        assert identify(models[:index] + models[index + 1 :], query)[1] != "match"


@given(
    grid=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    shares=st.tuples(*[st.sampled_from([0, 0.02, 0.7, 1])] * 4),
    colour=st.sampled_from([(0, 0, 0), (1, 0, 0), (1e-12, 1e-12, 1e-12), (1e6, 2e6, 1e6)]),
    roughness=st.sampled_from([0, 2]),
)
def test_degenerate_input_gives_finite_results(grid, shares, colour, roughness):
    rng = np.random.default_rng(0)
    mask, valid, clipped, lit = (rng.random(grid) < share for share in shares)
    normals = unit(rng.normal((0, 0, 1), roughness, (*grid, 3))) * mask[..., None]
    surface = Surface(normals.astype(np.float32), mask, np.zeros(grid, np.float32))
    query = photos_of([lit])
    radiance = query.radiance * np.float32(colour)
    query = replace(query, radiance=radiance, valid=valid[None], clipped=clipped[None])
    for item in (GalleryObject(surface, query), measured(surface, lit)):
        model = METHOD.prepare(item)
        found = METHOD.explain(model, query)
        arrays = found.score, found.residual, found.diffuse, found.specular, found.lighting
        for array in (METHOD.score([model], query, top=1).values, *arrays):
            assert np.isfinite(array).all()


@pytest.mark.parametrize("part", ["albedo", "colour", "highlights", "correction"])
def test_each_part_adds_evidence_for_the_true_object(part):
    reference, query = painted(BALLS[0], (0, 0, 1)), painted(BALLS[0], LIGHT)

    def score(method):
        return method.explain(method.prepare(GalleryObject(BALLS[0], reference)), query).score

    assert score(METHOD) < score(Relight(**{part: False}))


def test_without_the_rendering_the_first_look_is_final(gallery):
    method, query = Relight(rendering=False), photo(shade(BALLS[0], LIGHT))
    first_look = method.score(gallery, query, top=1).values[0]
    assert [method.explain(model, query).score for model in gallery] == pytest.approx(first_look)


@pytest.mark.parametrize("settings", [{"shortlist": 1}, {"lamps": 0}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        Relight(**settings)


def test_real_shards(real_data):
    dataset = load_dataset(real_data / "diligent-shards")
    names = [row.name for row in dataset.objects]

    def read(row):
        return stack_pictures([read_picture(row.file, dataset.options, resolution=128)])

    references = {row.label: read(row) for row in dataset.photos if row.reference == "side"}
    surfaces = [read_shape(row.scan, dataset.options, resolution=128) for row in dataset.objects]
    models = [
        METHOD.prepare(GalleryObject(shape.surface, references[name]))
        for name, shape in zip(names, surfaces, strict=True)
    ]
    queries = [row for row in dataset.photos if row.reference != "side"][::6]
    right = [names[identify(models, read(row))[0]] == row.label for row in queries]
    assert np.mean(right) >= 0.95
