"""Verdicts from the front, on turned shapes whose relief is planted."""

from dataclasses import replace

import numpy as np
import pytest
from planted import degrees_between, photos_of, shade, unit
from scipy import ndimage

from specrec.pose.judge import AFTERWARDS, FEATURES
from specrec.relight.curve import read
from specrec.relight.method import Relight
from specrec.relight.relief import without_relief
from specrec.relight.standing import Standing, standing_of
from specrec.relight.support import Support
from specrec.relight.verdict import decide, sameness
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


@pytest.mark.parametrize(("view", "measures", "others"), [("front", 4, 5), ("any side", 5, 3)])
def test_better_evidence_never_lowers_the_sameness(view, measures, others):
    rng = np.random.default_rng(0)
    for own in rng.normal(0, 3, (50, measures + others)):
        better = own + np.pad(rng.uniform(0, 1, measures), (0, others))
        assert sameness(Standing(view, 0, better, "")) >= sameness(Standing(view, 0, own, ""))


def fitted(**changes):
    """The standing of a coloured scan that fits very well from any side."""
    measures = {
        "evidence": 90,
        "outline on edges": 0.8,
        "shading explained": 0.8,
        "hue agrees": 0.05,
        "paint agrees": 0.6,
        "outline's precision": 0.75,
        "a feature differs": -4,
        "relief differs": -6,
        "distinctness": 30,
    } | changes
    fit = np.array([measures.get(name, 0.0) for name in ("evidence", *FEATURES, *AFTERWARDS)])
    return standing_of(Support(60, fit=fit))


@pytest.mark.parametrize(
    "fault",
    [
        {"a feature differs": 6},
        {"relief differs": 4, "distinctness": 1},
        {"evidence": 15, "distinctness": 2},
    ],
    ids=["feature", "relief", "shape"],
)
def test_a_fine_fit_in_all_else_excuses_no_fault(fault):
    assert decide([fitted()]).label == "match"
    assert decide([fitted(**fault)]).label != "match"
