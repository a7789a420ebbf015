import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import sph_harm_y

from specrec.errors import InputError
from specrec.lighting.basis import harmonic_basis
from specrec.lighting.harmonics import real_harmonics, spread_directions
from specrec.papers.shirdhonkar2005.cone import (
    gaunt_coefficients,
    lighting_matrix,
    matrix_order,
    nodes,
)

seeds = st.integers(0, 2**32 - 1)


def test_harmonics_match_scipy_without_its_phase():
    directions = np.vstack([spread_directions(40), np.eye(3), -np.eye(3)])
    polar, azimuth = np.arccos(directions[:, 2]), np.arctan2(directions[:, 1], directions[:, 0])
    values = real_harmonics(3 * directions, 16)
    for degree in range(17):
        for m in range(-degree, degree + 1):
            wave = (-1) ** m * sph_harm_y(degree, abs(m), polar, azimuth) * (2**0.5 if m else 1)
            expected = wave.imag if m < 0 else wave.real
            assert values[:, degree * (degree + 1) + m] == pytest.approx(expected, abs=1e-11)


def test_matte_basis_renders_the_clamped_cosine():
    normals, lamp = spread_directions(300), np.array([0.6, 0, 0.8])
    albedo = np.linspace(0.2, 1, 300)
    image = harmonic_basis(normals, albedo, 16) @ real_harmonics([lamp], 16)[0]
    assert image == pytest.approx(albedo * np.maximum(normals @ lamp, 0) / np.pi, abs=0.007)


def test_mirror_shows_the_lighting_at_the_reflected_view():
    tilted = [[np.sin(np.pi / 4), 0, np.cos(np.pi / 4)]]
    assert harmonic_basis(tilted, 0.3, 5, 1.0) == pytest.approx(real_harmonics([[1, 0, 0]], 5))
    from_side = harmonic_basis(tilted, 0.3, 5, 1.0, view=(1, 0, 0))
    assert from_side == pytest.approx(real_harmonics([[0, 0, 1]], 5))


def test_uniform_light_shows_the_total_reflectance():
    basis = harmonic_basis([[0, 0.6, 0.8], [0, 0, 0]], 0.5, 3, 0.2)
    assert basis[:, 0] * np.sqrt(4 * np.pi) == pytest.approx([0.2 + 0.8 * 0.5, 0])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (([[0, 1]], 1, 2), "normals"),
        (([[0, np.nan, 1]], 1, 2), "normals"),
        (([[0, 0, 1]], [1, 1], 2), "albedo"),
        (([[0, 0, 1]], np.inf, 2), "albedo"),
        (([[0, 0, 1]], 1, -1), "order"),
        (([[0, 0, 1]], 1, 2.5), "order"),
        (([[0, 0, 1]], 1, 2, 4), "mirror"),
    ],
)
def test_bad_arguments_are_named(arguments, named):
    with pytest.raises(InputError, match=named):
        harmonic_basis(*arguments)


@given(seeds, st.integers(0, 5), st.integers(0, 5))
def test_eigenvalues_lie_within_the_range_of_the_lighting(seed, lighting_order, order):
    coefficients = np.random.default_rng(seed).normal(size=(lighting_order + 1) ** 2)
    values = real_harmonics(spread_directions(20000), lighting_order) @ coefficients
    eigenvalues = np.linalg.eigvalsh(lighting_matrix(coefficients, order))
    assert values.min() - 1e-9 <= eigenvalues[0] <= eigenvalues[-1] <= values.max() + 1e-9


def test_extreme_eigenvalues_approach_the_range():
    height = np.array([0, 0, np.sqrt(4 * np.pi / 3), 0])  # f = z
    eigenvalues = np.linalg.eigvalsh(lighting_matrix(height, 16))
    assert eigenvalues[[0, -1]] == pytest.approx([-1, 1], abs=0.01)


@given(seeds, st.integers(1, 16), st.integers(1, 30))
def test_every_sum_of_point_lights_is_feasible(seed, order, count):
    rng, d = np.random.default_rng(seed), matrix_order(order)
    lighting = rng.random(count) @ real_harmonics(rng.normal(size=(count, 3)), 2 * d)
    assert np.linalg.eigvalsh(lighting_matrix(lighting, d))[0] > -1e-10


@pytest.mark.parametrize("d", [0, 1, 4, 8])
def test_nodes_gaunt_coefficients_and_quadrature_give_one_matrix(d):
    low, lights, inverse = nodes(d)
    lighting = np.random.default_rng(d).normal(size=len(lights))
    expected = lighting_matrix(lighting, d)
    assert np.allclose((low * (lighting @ inverse)) @ low.T, expected)
    assert np.allclose(gaunt_coefficients(d, 2 * d) @ lighting, expected)
    assert np.linalg.cond(lights) < 100
