import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import degrees_between, unit

from specrec.papers.osadchy2003.cone import allowed_centres, implied_lights
from specrec.papers.osadchy2003.disk import STEPS_PER_UNIT, Disks, find_disks
from specrec.papers.osadchy2003.profile import monotone_profile, ring_profile

VIEW = np.array([[0.0, 0.0, 1.0]])


def random_normals(rng, *shape, spread=0.7):
    return unit(VIEW[0] + rng.normal(0, spread, (*shape, 3)) * [1, 1, 0])


def search(normals, candidates, centres):
    disks = find_disks(normals.transpose(0, 2, 1), candidates, centres)
    inside = np.zeros_like(candidates)
    inside[disks.photos, disks.pixels] = True
    return disks, inside


@given(
    seed=st.integers(0, 10**6),
    sides=st.integers(1, 2),
    spread=st.sampled_from([0.05, 0.3, 1.0]),
    noise=st.sampled_from([0, 0.05, 0.4, 1]),
    tolerance=st.sampled_from([0, 10, 60]),
)
def test_search_misclassifies_as_few_as_brute_force(seed, sides, spread, noise, tolerance):
    rng = np.random.default_rng(seed)
    normals = random_normals(rng, sides, 200, spread=spread)
    peaks = random_normals(rng, 3, spread=spread / 2)
    candidates = (degrees_between(normals[:, None], peaks[:, None]) < 25 * spread).any(axis=0)
    candidates ^= rng.random(candidates.shape) < noise
    lights = implied_lights(peaks, VIEW) + rng.normal(0, 0.1, (3, 3))
    centres = allowed_centres(lights, VIEW.repeat(3, 0), tolerance=tolerance, count=8)

    _, inside = search(normals, candidates, centres)

    chords = np.linalg.norm(normals[:, None, None] - centres[:, :, None], axis=-1).min(axis=0)
    radii = np.arange(2 * STEPS_PER_UNIT + 2) / STEPS_PER_UNIT
    wrong = (chords[:, :, None] < radii[:, None]) != candidates[:, None, None]
    fewest = wrong.sum(axis=-1).min(axis=(1, 2))
    np.testing.assert_array_equal((inside != candidates).sum(axis=1), fewest)


def test_planted_disk_is_found_beside_a_larger_one_that_the_light_rules_out():
    rng = np.random.default_rng(0)
    normals = random_normals(rng, 1, 6000)
    peak, decoy = unit(np.array([[0.4, 0.2, 1], [-0.4, -0.2, 1]]))
    planted, false = degrees_between(normals, peak) < 11, degrees_between(normals, decoy) < 16
    candidates = (planted | false) ^ (rng.random(planted.shape) < 0.03)
    rough = implied_lights(peak[None], VIEW) + np.array([0, 0.1, 0])

    disks, inside = search(
        normals, candidates, allowed_centres(rough, VIEW, tolerance=10, count=96)
    )
    assert degrees_between(disks.centres[0], peak) < 1
    assert disks.angles[0] == pytest.approx(11, abs=0.6)
    assert (inside & planted).sum() > 0.9 * (inside | planted).sum()

    free, _ = search(normals, candidates, allowed_centres(VIEW, VIEW, tolerance=90, count=900))
    assert degrees_between(free.centres[0], decoy) < 2


@pytest.mark.parametrize("light", [(0, 0, 1), (1, 0, 0), (-0.5, 0.7, 0.4), (0.8, 0.1, -0.5)])
@pytest.mark.parametrize("view", [(0, 0, 1), (0.6, 0, 0.8)])
def test_centres_imply_lights_that_fill_the_cone(light, view):
    light, view = np.array([light], float), np.array([view], float)
    centres = allowed_centres(light, view, tolerance=10, count=24)[0]
    implied = implied_lights(centres, view)
    errors = degrees_between(implied, light)
    assert errors[0] < 0.05
    assert errors.max() == pytest.approx(10, abs=0.01)
    probes = unit(unit(light) + np.random.default_rng(0).normal(0, 0.1, (500, 3)))
    probes = probes[degrees_between(probes, light) < 9]
    assert degrees_between(probes[:, None], implied).min(axis=1).max() < 3.5


def listed(reach, starts):
    count = len(starts) - 1
    pixels = np.arange(len(reach))
    return Disks(np.zeros((count, 3)), np.ones(count), np.array(starts), pixels, np.array(reach))


def test_rings_average_within_each_photo():
    disks = listed([0.01, 0.1, 0.9, 0.05], starts=[0, 3, 3, 4])
    np.testing.assert_allclose(ring_profile(np.array([4.0, 2, 7, 9]), disks), [3, 3, 7, 9])


def test_monotone_profile_matches_the_min_max_formula():
    rng = np.random.default_rng(1)
    reach = rng.random(25)
    excess = 1 - reach + rng.normal(0, 0.3, 25)
    order = np.argsort(reach)
    values = excess[order]
    expected = [
        min(max(values[a : b + 1].mean() for b in range(i, 25)) for a in range(i + 1))
        for i in range(25)
    ]
    np.testing.assert_allclose(monotone_profile(excess, listed(reach, [0, 0, 25]))[order], expected)


def test_monotone_profile_gives_equal_normals_one_value():
    profile = monotone_profile(np.array([5.0, 3, 1]), listed([0.2, 0.2, 0.6], [0, 3]))
    np.testing.assert_allclose(profile, [4, 4, 1])
