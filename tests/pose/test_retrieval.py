import cv2
import numpy as np
import pytest

from specrec.pose.retrieval import ANGLES, Index, centre_and_radius, describe, quantise

SIDE, VIEWS = 96, 12


def blob(seed, roll=0.0):
    """A mask without symmetry and a field of edges in it, rolled clockwise on the screen."""
    rng = np.random.default_rng(seed)
    down, across = np.indices((SIDE, SIDE)) - (SIDE - 1) / 2
    place = (across + 1j * down) * np.exp(-1j * roll)
    waves = np.cos(np.angle(place)[..., None] * [2, 3, 4] + rng.uniform(0, 7, 3))
    mask = abs(place) < 26 * (1 + waves @ rng.uniform(0.08, 0.16, 3))
    slant = rng.uniform(0, np.pi)
    line = np.exp(-(((place * np.exp(-1j * slant)).real - 8) ** 2)) * mask
    field = line * np.exp(2j * (slant + roll))
    return mask.astype(np.uint8), cv2.merge([field.real, field.imag]).astype(np.float32)


def spectra(mask, field, rolls=(0.0,)):
    """Sampled on rings that start at each of these angles."""
    (x, y), radius = centre_and_radius(mask)
    turns = radius * np.exp(1j * np.array(rolls))
    frames = np.array([[[z.real, -z.imag, x], [z.imag, z.real, y], [0, 0, 1]] for z in turns])
    return describe(mask, field, radius, frames)


@pytest.fixture(scope="module")
def stored():
    return np.concatenate([spectra(*blob(seed)) for seed in range(VIEWS)])


@pytest.fixture(scope="module")
def index(stored):
    quantised, sizes, offsets = quantise(stored)
    return Index(np.split(quantised, [5, 6]), sizes, offsets)


def likeness(query, views):
    """The product of the edges, less half the squared distance between the masks."""
    masks = np.square(query[..., ::3] - views[..., ::3]).sum(axis=(-3, -2, -1))
    return np.delete(query * views, np.s_[::3], axis=-1).sum(axis=(-3, -2, -1)) - masks / 2


def test_the_best_roll_is_that_of_drawing_the_query_at_every_roll(stored, index):
    drawn = np.concatenate([spectra(*blob(4, 2.0 - roll)) for roll in ANGLES])
    table = likeness(drawn[:, None], stored)

    found = index.match(drawn[:1], np.arange(VIEWS), peaks=1)

    np.testing.assert_allclose(found.likeness, table.max(axis=0), atol=0.01)
    at_found = table[np.searchsorted(ANGLES, found.rolls), found.views]
    np.testing.assert_allclose(at_found, table.max(axis=0), atol=0.005)
    assert found.likeness.argmax() == 4
    assert found.rolls[4] == pytest.approx(2.0, abs=ANGLES[1])


def test_some_views_match_as_they_do_among_all_in_the_frame_that_suits_them(index):
    queries = np.concatenate([spectra(*blob(7, 1.0)), spectra(*blob(2, 4.0))])
    every, some = (index.match(queries, np.array(v), peaks=1) for v in (range(VIEWS), [2, 7, 11]))
    np.testing.assert_allclose(some.likeness, every.likeness[[2, 7, 11]], atol=1e-5)
    assert some.frames[:2].tolist() == [1, 0]
    assert some.rolls[:2] == pytest.approx([4.0, 1.0], abs=ANGLES[1])


@pytest.mark.parametrize("seed", [0, 5, 9])
def test_the_bound_singles_out_the_true_view_at_any_roll(index, seed):
    assert index.bounds(spectra(*blob(seed, 0.7 * seed + 1))[0]).argmax() == seed
