import subprocess
import sys
from dataclasses import replace

import numpy as np
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st
from papers.shirdhonkar2005.balls import dented_ball, photograph

from specrec.methods.registry import method_class
from specrec.papers.shirdhonkar2005 import native, reference
from specrec.papers.shirdhonkar2005.harmonic import WORST
from specrec.papers.shirdhonkar2005.problem import Solution
from specrec.papers.shirdhonkar2005.search import search
from specrec.scene import GalleryObject, Photos

NAMES = ["harmonic_lin", "harmonic_lamb", "harmonic_sdp", "harmonic_delta"]
Sdp = method_class("harmonic_sdp")


GALLERY = [dented_ball(seed) for seed in range(12)]
PHOTOS = Photos.join([photograph(item) for item in GALLERY])


def scores_of(method, gallery, photos, top=99):
    return method.score([method.prepare(item) for item in gallery], photos, top=top)


@pytest.mark.parametrize("name", NAMES)
def test_recognises_from_measurements_or_from_a_reference(name):
    referenced = [GalleryObject(item.surface, photograph(item, (0, 0, 1))) for item in GALLERY]
    for gallery, least in ((GALLERY, 12), (referenced, 10)):
        values = scores_of(method_class(name)(), gallery, PHOTOS, top=1).values
        assert (values.argmin(axis=1) == np.arange(12)).sum() >= least


@pytest.mark.parametrize("name", NAMES)
def test_explanation_matches_the_score_and_adds_up_to_the_photo(name):
    method, photo = method_class(name)(), PHOTOS[0]
    model = method.prepare(GALLERY[1])
    explanation = method.explain(model, photo)
    brighter = replace(photo, radiance=64 * photo.radiance)
    assert explanation.score == pytest.approx(method.score([model], brighter, top=1).values[0, 0])
    total = explanation.diffuse + explanation.specular + explanation.residual
    assert np.allclose(total, photo.grey()[0] * model["mask"], atol=1e-5)
    assert model["basis"].dtype == np.float32
    assert explanation.lighting.shape == model["basis"].shape[1:]


def test_each_constraint_raises_the_score():
    lin, _, sdp, delta = (
        scores_of(method_class(n)(), GALLERY[:3], PHOTOS[:3]).values for n in NAMES
    )
    assert (lin < sdp).all() and (sdp < delta).all()


@pytest.mark.parametrize("radius", [1, 6])
def test_pruning_keeps_the_top_and_needs_no_cvxpy_even_on_narrow_caps(radius, monkeypatch):
    monkeypatch.setattr(reference, "solve_reference", lambda _: pytest.fail("fell back to cvxpy"))
    gallery = [dented_ball(seed, radius=radius) for seed in range(12)]
    photos = Photos.join([photograph(item) for item in gallery])
    full, pruned = (scores_of(Sdp(), gallery, photos, top) for top in (12, 3))
    assert not full.is_bound.any() and pruned.is_bound.mean() > 0.3
    assert (pruned.values.argsort()[:, :3] == full.values.argsort()[:, :3]).all()
    assert (pruned.values <= full.values + 1e-9).all()
    assert pruned.values[~pruned.is_bound] == pytest.approx(full.values[~pruned.is_bound], abs=1e-5)


@given(st.integers(0, 2**32 - 1), st.integers(0, 25), st.integers(1, 20))
def test_search_finds_the_same_top_as_brute_force(seed, top, objects):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 15, (6, objects)).astype(float)  # with ties

    def refine(item, photos, ceilings):
        above = truth[photos, item] > ceilings
        return np.where(above, ceilings + 0.5, truth[photos, item]), above

    values, is_bound = search(truth * rng.random(truth.shape), refine, top)
    leaders = values.argsort(kind="stable")[:, :top]
    assert (leaders == truth.argsort(kind="stable")[:, :top]).all()
    assert not np.take_along_axis(is_bound, leaders, axis=1).any()


def test_cvxpy_gives_the_same_scores_by_choice_and_as_the_fallback(monkeypatch):
    pairs = (GALLERY[:2], PHOTOS[0])
    expected = scores_of(Sdp(order=4), *pairs).values
    stalled = lambda *_: Solution(np.zeros((1, 25)), np.ones(1), np.zeros(1))  # noqa: E731
    monkeypatch.setattr(native, "solve_native", stalled)
    for solver in ("cvxpy", "native"):
        found = scores_of(Sdp(order=4, solver=solver), *pairs).values
        assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_clipped_pixels_are_left_out(name):
    method, photo = method_class(name)(), PHOTOS[0]
    clipped = photo.grey() > 0.2
    cut = replace(
        photo, radiance=np.where(clipped[..., None], 0.2, photo.radiance), clipped=clipped
    )
    both = Photos.join([replace(photo, clipped=clipped), cut, photo])
    values = scores_of(method, GALLERY[:1], both).values[:, 0]
    assert clipped.any() and values[0] == values[1] < 1.2 * values[2]


@pytest.mark.parametrize("name", NAMES)
def test_pairs_without_evidence_score_worst(name):
    method, photo = method_class(name)(), PHOTOS[0]
    useless = [
        replace(photo, radiance=0 * photo.radiance),
        replace(photo, radiance=0 * photo.radiance + 0.01),
        replace(photo, clipped=photo.valid),
        replace(photo, valid=photo.clipped),
    ]
    unlit = [GalleryObject(GALLERY[0].surface, reference) for reference in useless]
    assert (
        scores_of(method, [*GALLERY[:2], *unlit], Photos.join(useless), 1).values == WORST
    ).all()
    assert (scores_of(method, unlit, photo).values < 1).all()

    nothing = replace(GALLERY[0].surface, mask=np.zeros((32, 32), bool))
    specks = [dented_ball(0, radius=0.1), GalleryObject(nothing, photo)]
    assert (scores_of(method, specks, photo).values == WORST).all()
    assert method.explain(method.prepare(specks[1]), photo).score == WORST


@pytest.mark.parametrize("mirror", [0.08, 0.3])
def test_albedo_and_mirror_fraction_are_recovered(mirror):
    # This ball's pattern is fine. One photo cannot tell a coarse pattern from shading.
    item = dented_ball(2, side=96, mirror=mirror)
    model = Sdp().prepare(GalleryObject(item.surface, photograph(item, (0, 0.28, 0.96), 300)))
    assert model["mirror"] == pytest.approx(mirror, rel=0.35)
    assert np.corrcoef(model["albedo"], item.albedo[model["mask"]][:, 0])[0, 1] > 0.75


@pytest.mark.parametrize("settings", [{"order": 17}, {"order": 0}, {"order": 2.5}, {"solver": "x"}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        Sdp(**settings)


def test_least_squares_methods_import_no_heavy_library():
    modules = (
        "specrec.papers.shirdhonkar2005.harmonic_lin, specrec.papers.shirdhonkar2005.harmonic_lamb"
    )
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "cvxpy", "scipy"} & set(loaded)


@pytest.mark.parametrize("name", ["harmonic_lin", "harmonic_sdp"])
def test_a_small_smooth_object_does_not_win_on_a_patch(name):
    surface = planted.dented_ball(0)
    balls = [planted.dented_ball(0, radius=0.25, centre=(x, -0.3), dents=0) for x in (-0.3, 0.3)]
    items = [planted.measured(each, np.full((64, 64), 0.5)) for each in (surface, *balls)]
    photo = planted.photos_of([planted.shade(surface, (0.3, 0.4, 1))])
    (values,) = scores_of(method_class(name)(), items, photo).values
    assert values[0] < values[1:].min() < WORST
