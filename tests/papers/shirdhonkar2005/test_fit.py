import cvxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from specrec.errors import InputError
from specrec.lighting.basis import harmonic_basis
from specrec.lighting.harmonics import real_harmonics, spread_directions
from specrec.papers.shirdhonkar2005 import native, point_lights, reference
from specrec.papers.shirdhonkar2005.cone import lighting_matrix
from specrec.papers.shirdhonkar2005.fit import fit_lighting
from specrec.papers.shirdhonkar2005.problem import NormalEquations, Solution

NORMALS = spread_directions(1600)[:760]
PATTERN = 0.5 + 0.2 * np.sin(5 * NORMALS[:, 0]) * np.cos(7 * NORMALS[:, 1])
seeds = st.integers(0, 2**32 - 1)


def scene(order, mirror=0.04, seed=0):
    """A basis, and unit images of the right model with noise and of a wrong one."""
    rng = np.random.default_rng(seed)
    lighting = real_harmonics(rng.normal(size=(2, 3)) + np.array([0, 0, 2]), order).sum(axis=0)
    basis = harmonic_basis(NORMALS, PATTERN, order, mirror)
    other = harmonic_basis(NORMALS + 0.1 * rng.normal(size=NORMALS.shape), 0.5, order, 0.3)
    images = np.stack([basis @ lighting + 0.003 * rng.normal(size=len(basis)), other @ lighting])
    return basis, images / np.linalg.norm(images, axis=1, keepdims=True)


@pytest.fixture
def no_fallback(monkeypatch):
    monkeypatch.setattr(reference, "solve_reference", lambda _: pytest.fail("fell back to cvxpy"))


@pytest.mark.parametrize(
    ("order", "mirror"),
    [(0, 0.04), (1, 0.04), (2, 0), (3, 0.04), (4, 1), (5, 0), (6, 0.3), (8, 0.04)],
)
def test_native_agrees_with_cvxpy(order, mirror, request):
    basis, images = scene(order, mirror)
    slow = fit_lighting(basis, images, solver="cvxpy")
    request.getfixturevalue("no_fallback")
    fast = fit_lighting(basis, images)
    assert fast.residual == pytest.approx(slow.residual, abs=1e-6)
    assert (fast.lower_bound <= slow.residual + 1e-12).all()
    assert (slow.lower_bound <= fast.residual + 1e-12).all()
    assert {*fast.status, *slow.status} == {"optimal"}


def test_native_agrees_with_the_posters_problem_on_the_pixels():
    basis, images = scene(4)
    lighting = cvxpy.Variable(25)
    matrix = sum(lighting[k] * lighting_matrix(unit, 2) for k, unit in enumerate(np.eye(25)))
    cost = cvxpy.Minimize(cvxpy.norm(basis @ lighting - images[1]))
    expected = cvxpy.Problem(cost, [matrix >> 0]).solve(solver="CLARABEL")
    assert fit_lighting(basis, images[1]).residual == pytest.approx([expected], abs=1e-6)
    assert expected > fit_lighting(basis, images[1], "none").residual[0] + 0.01


@pytest.mark.parametrize("order", [12, 15, 16])
def test_high_orders_are_certified(order, no_fallback):
    basis, images = scene(order)
    fit = fit_lighting(basis, images)
    assert (fit.status == "optimal").all()
    assert (fit.residual <= fit_lighting(basis, images, "delta", lights=300).residual).all()


@given(seeds, st.integers(1, 10), st.sampled_from([0, 0.04, 0.5, 1]), st.integers(1, 5))
def test_images_under_point_lights_are_fitted_exactly(seed, order, mirror, count):
    rng = np.random.default_rng(seed)
    basis = harmonic_basis(NORMALS, PATTERN, order, mirror)
    lamps = spread_directions(5000)[rng.integers(0, 3500, count)]
    image = basis @ (rng.random(count) @ real_harmonics(lamps, order))
    fit = fit_lighting(basis, image)
    assert fit.residual[0] <= 1e-6 * np.linalg.norm(image)
    assert fit.lower_bound[0] <= 1e-12


@given(
    seeds,
    st.integers(0, 6),
    st.sampled_from([0, 1, 3, 20, 200]),
    st.sampled_from([0, 1e-6, 0.05, 2]),
    st.sampled_from([0, 0.04, 1]),
    st.sampled_from([0, 1e-150, 1e-9, 1, 1e9]),
)
def test_awkward_input_gives_a_feasible_answer_between_its_bounds(
    seed, order, pixels, spread, mirror, albedo
):
    rng = np.random.default_rng(seed)
    normals = np.array([0.2, 0.1, 1]) + spread * rng.normal(size=(pixels, 3))
    basis = harmonic_basis(normals, albedo, order, mirror)
    images = np.stack([np.zeros(pixels), -np.ones(pixels), 1e6 * rng.random(pixels)])
    norms = np.linalg.norm(images, axis=1)
    fits = [fit_lighting(basis, images, constraint) for constraint in ("none", "sdp", "delta")]
    for fit in fits:
        assert np.isfinite(fit.coefficients).all()
        assert (fit.lower_bound >= 0).all() and (fit.lower_bound <= fit.residual).all()
        misfit = np.linalg.norm(fit.coefficients @ basis.T - images, axis=1)
        assert (np.abs(fit.residual - misfit) <= 1e-3 * norms).all()
        assert (fit.residual <= norms * (1 + 1e-6)).all()
        assert not fit.coefficients[0].any() and fit.status[0] == "optimal"
    _, sdp, delta = fits
    assert (sdp.lower_bound <= delta.residual + 1e-6 * norms).all()
    for lighting in sdp.coefficients:
        least = np.linalg.eigvalsh(lighting_matrix(lighting, order // 2))[0]
        assert least >= -1e-9 * np.abs(lighting).max()


@given(seeds, st.floats(0, 1))
def test_a_solve_cut_short_still_brackets_the_optimum(seed, share):
    basis, images = scene(6, seed=seed)
    best = fit_lighting(basis, images).residual
    early = native.solve_native(NormalEquations(basis.T @ basis, images @ basis), share * best)
    assert (early.lower_bound <= best + 1e-9).all() and (best <= early.residual + 1e-6).all()
    assert ((early.lower_bound > share * best) | early.certified()).all()


def test_cvxpy_takes_over_what_native_cannot_certify(monkeypatch):
    basis, images = scene(4)
    expected = fit_lighting(basis, images).residual
    stalled = Solution(np.zeros((2, 25)), np.ones(2), np.zeros(2))
    monkeypatch.setattr(native, "solve_native", lambda _: stalled)
    fit = fit_lighting(basis, images)
    assert fit.residual == pytest.approx(expected, abs=1e-6)
    assert (fit.status == "optimal").all()


@pytest.mark.parametrize("normals", [NORMALS[::25], np.tile(NORMALS[9], (30, 1))])
def test_few_pixels_and_flat_patches_need_no_fallback(normals, no_fallback):
    image = np.random.default_rng(0).normal(size=len(normals))
    assert fit_lighting(harmonic_basis(normals, 0.5, 12, 0.04), image).status[0] == "optimal"


def test_a_bound_is_not_claimed_where_the_basis_is_nearly_singular():
    rng = np.random.default_rng(0)
    basis = harmonic_basis(np.array([0.2, 0.1, 1]) + 1e-6 * rng.normal(size=(20, 3)), 1, 5)
    image = rng.random(20)
    feasible = fit_lighting(basis, image, "delta")
    assert fit_lighting(basis, image).lower_bound <= feasible.residual + 1e-6


def test_units_do_not_matter():
    basis, images = scene(6)
    plain, scaled = fit_lighting(basis, images), fit_lighting(1e-5 * basis, 1e7 * images)
    assert scaled.residual == pytest.approx(1e7 * plain.residual, abs=10)
    assert scaled.coefficients == pytest.approx(1e12 * plain.coefficients, abs=1e7)


def test_unconstrained_is_least_squares():
    basis, images = scene(6, mirror=0)
    expected = np.linalg.lstsq(basis, images.T)[0].T
    assert np.allclose(fit_lighting(basis, images, "none").coefficients, expected)


def test_point_lights_match_nnls_on_the_pixels(monkeypatch):
    basis, images = scene(4)
    lamps = basis @ real_harmonics(spread_directions(60), 4).T
    expected = [nnls(lamps, image)[1] for image in images]
    fit = fit_lighting(basis, images, "delta", lights=60)
    assert fit.residual == pytest.approx(expected, abs=1e-9)
    assert (fit.status == "optimal").all()

    monkeypatch.setattr(point_lights, "nnls", lambda *given, maxiter: nnls(*given, maxiter=1))
    out_of_steps = fit_lighting(basis, images, "delta", lights=60)
    assert (out_of_steps.lower_bound <= expected).all() and (out_of_steps.residual > expected).all()
    assert (out_of_steps.status == "inaccurate").all()


@pytest.mark.parametrize("constraint", ["sdp", "none", "delta"])
def test_no_images_give_empty_arrays(constraint):
    fit = fit_lighting(scene(2)[0], np.zeros((0, len(NORMALS))), constraint)
    assert fit.coefficients.shape == (0, 9) and fit.status.shape == (0,)


@pytest.mark.parametrize(
    ("basis", "images", "options", "named"),
    [
        (np.ones((5, 5)), np.ones(5), {}, "harmonic coefficients"),
        (np.ones((5, 18**2)), np.ones(5), {}, "at most 16"),
        (np.ones(4), np.ones(4), {}, "basis must have shape"),
        (np.ones((5, 4)), np.ones((5, 2)), {}, "images must have shape"),
        (np.ones((5, 4)), np.full(5, np.nan), {}, "images must be finite"),
        (np.full((5, 4), np.nan), np.ones(5), {}, "basis must be finite"),
        (np.ones((5, 4)), np.ones(5), {"constraint": "psd"}, "sdp, none, delta"),
        (np.ones((5, 4)), np.ones(5), {"solver": "scs"}, "native, cvxpy"),
        (np.ones((5, 4)), np.ones(5), {"constraint": "none", "solver": "cvxpy"}, "only"),
        (np.ones((5, 4)), np.ones(5), {"lights": 9}, "only"),
        (np.ones((5, 4)), np.ones(5), {"constraint": "delta", "lights": 0}, "lights must"),
    ],
)
def test_bad_arguments_are_named(basis, images, options, named):
    with pytest.raises(InputError, match=named):
        fit_lighting(basis, images, **options)
