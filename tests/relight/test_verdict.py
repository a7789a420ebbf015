"""Verdicts from the front, on turned shapes whose relief is planted."""

from dataclasses import replace

import numpy as np
import pytest
from planted import degrees_between, photos_of, shade, unit
from scipy import ndimage

from specrec.relight.calibration import chance, read_models
from specrec.relight.curve import read
from specrec.relight.method import Relight
from specrec.relight.relief import without_relief
from specrec.relight.standing import standing_of
from specrec.relight.support import Support
from specrec.relight.verdict import decide
from specrec.scene import GalleryObject, Surface

SIDE, METHOD = 96, Relight()
Y, X = np.mgrid[1 : -1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
PAINT = np.where(np.sin(14 * Y + 2 * np.sin(9 * X)) > 0.4, 0.15, 0.6)


def vase(seed, dents=0.008):
    """Its radius is a wave in y, and dents of its own lie on that."""
    bumps = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=X.shape), 5)
    radius = 0.65 + 0.15 * np.cos(2.5 * Y + 0.5)
    height = np.sqrt(np.maximum(radius**2 - X**2, 0)) + dents * bumps / bumps.std()
    down, across = np.gradient(height, 2 / SIDE)
    mask = (np.abs(X) < 0.92 * radius) & (np.abs(Y) < 0.9)
    normals = unit(np.dstack([-across, down, np.ones_like(X)])) * mask[..., None]
    return Surface(normals.astype("f4"), mask, (height * SIDE / 2 * mask).astype("f4"))


def verdict(shown, scanned, paint):
    def photo(surface, light):
        return photos_of([shade(surface, light, albedo=paint)])

    models = [METHOD.prepare(GalleryObject(each, photo(each, (0, 0.1, 1)))) for each in scanned]
    query = photo(shown, (0.5, 0.3, 0.8))
    leaders = sorted((METHOD.explain(each, query) for each in models), key=lambda each: each.score)
    return METHOD.judge(leaders, np.array([each.score for each in leaders]))


@pytest.mark.parametrize("turned", [False, True])
def test_evening_out_removes_the_dents_and_keeps_the_form_and_a_handle(turned):
    dented, plain = vase(0), vase(0, dents=0)
    handle = np.s_[40:46, 60:76]
    dented.normals[handle] = 0, 0.6, 0.8
    normals, truth, mask = dented.normals, plain.normals, dented.mask
    if turned:  # lying down
        normals, truth = (
            each.swapaxes(0, 1)[..., [1, 0, 2]] * (-1, -1, 1) for each in (normals, truth)
        )
        mask, handle = mask.T, handle[::-1]
    pixels, found = np.flatnonzero(mask), np.zeros_like(normals)
    found[mask] = without_relief(read(normals.astype("f4"), pixels), pixels, mask.shape).T
    before, after = (
        np.median(degrees_between(each[mask], truth[mask])) for each in (normals, found)
    )
    assert after < 0.7 * before
    assert np.median(degrees_between(found[handle], normals[handle])) < 1


@pytest.mark.parametrize("paint", [0.6, PAINT], ids=["plain", "painted"])
def test_a_gallery_of_one_matches_its_own_vase_and_no_twin(paint):
    assert verdict(vase(0), [vase(0)], paint).label == "match"
    for twin in (1, 2, 3):
        found = verdict(vase(twin), [vase(0)], paint)
        assert found.label == "ambiguous" and "not confirmed" in found.reason


def test_a_wide_lead_over_unlike_objects_does_not_make_a_twin_a_match():
    flat = replace(vase(0), normals=np.float32([0, 0, 1]) * vase(0).mask[..., None])
    assert verdict(vase(1), [vase(0), flat], PAINT).label == "ambiguous"


def test_the_reason_names_all_that_tie():
    found = verdict(vase(0), [vase(0), vase(0), vase(0), vase(1)], 0.6)
    assert found.label == "ambiguous" and found.confidence <= 0.5
    assert found.reason.startswith("{0}, {1} and {2} fit equally well")


def test_what_explains_nothing_is_unknown():
    found = decide([standing_of(Support(3, 0.02)), standing_of(Support(1))])
    assert found.label == "unknown" and found.confidence < 0.5 and found.reason


@pytest.mark.parametrize("view", ["front", "any side"])
def test_better_evidence_never_lowers_the_sameness(view):
    model, rng = read_models()[view]["same"], np.random.default_rng(0)
    for features in rng.normal(0, 3, (50, len(model[0]) - 2)):
        better = features + np.pad(rng.uniform(0, 1, 4), (0, len(features) - 4))
        assert chance(model, better) >= chance(model, features)
