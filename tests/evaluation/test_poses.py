"""Pose errors and recalls, on planted poses and symmetries."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from specrec.dataset.model import Instance, ModelInfo
from specrec.errors import InputError
from specrec.evaluation.bop_names import results_name
from specrec.evaluation.bop_results import PhotoResults, read_results, write_results
from specrec.evaluation.pose_errors import ErrorModel, diameter, mspd, mssd, place, pose_matrix
from specrec.evaluation.pose_recall import Estimate, PhotoPoses, average_recalls, detection_rates

CAMERA = (500, 500, 320, 240)
UPRIGHT = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
PLATE = ErrorModel.of(np.array(list(product((-30, 30), (-40, 40), (0,)))))  # 100 across
MODELS = {"5": PLATE, "6": PLATE}
CENTRE = np.array([7.0, -20, 3])
TRUTH = pose_matrix(Rotation.from_rotvec([0.4, -0.9, 0.2]).as_matrix(), (10, 20, 600))


def turn(axis, degrees):
    rotation = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
    return pose_matrix(rotation, CENTRE - rotation @ CENTRE)


def instance(x, name="5", **notes):
    return Instance(name, UPRIGHT, (x, 0, 500), **notes)


def estimate(x, score=1.0, name="5"):
    return Estimate(name, score, UPRIGHT, (x, 0.0, 500.0))


def photo(truth, estimates):
    return PhotoPoses(truth, estimates, CAMERA, 640)


def test_errors_of_a_shift_and_of_a_half_turn():
    truth = pose_matrix(UPRIGHT, (0, 0, 1000))
    shifted = pose_matrix(UPRIGHT, (3, 4, 1000))
    assert (mssd(PLATE, shifted, truth), mspd(PLATE, shifted, truth, CAMERA)) == (5, 2.5)
    turned = truth @ np.diag([-1, -1, 1, 1])
    assert (mssd(PLATE, turned, truth), mspd(PLATE, turned, truth, CAMERA)) == (100, 50)


def test_discrete_and_continuous_symmetries_combine_about_any_point():
    points = CENTRE + np.random.default_rng(0).normal(0, 20, (500, 3))
    flip, axis = tuple(turn("x", 180).ravel()), ((0, 0, 2), tuple(CENTRE))
    flipping = ErrorModel.of(points, ModelInfo(None, (flip,)))
    spinning = ErrorModel.of(points, ModelInfo(None, (), (axis,)))
    both = ErrorModel.of(points, ModelInfo(None, (flip,), (axis,)))
    flipped, spun = TRUTH @ turn("x", 180), TRUTH @ turn("z", 77)
    assert mssd(flipping, flipped, TRUTH) == pytest.approx(0, abs=1e-9)
    assert mspd(flipping, flipped, TRUTH, CAMERA) == pytest.approx(0, abs=1e-9)
    assert mssd(spinning, spun, TRUTH) < 0.01 * both.diameter < 30 < mssd(flipping, spun, TRUTH)
    mixed = spun @ turn("x", 180)
    assert mssd(both, mixed, TRUTH) < 0.01 * both.diameter < 30 < mssd(spinning, mixed, TRUTH)


def test_pruning_the_symmetries_finds_the_exact_error():
    rng = np.random.default_rng(1)
    model = ErrorModel.of(
        rng.normal(0, 20, (3000, 3)), ModelInfo(None, (), (((0, 1, 0), (0, 0, 0)),))
    )
    guess = pose_matrix(Rotation.random(rng=rng).as_matrix(), (14, 20, 590))
    distances = place(TRUTH @ model.symmetries, model.points) - place(guess, model.points)
    exact = np.linalg.norm(distances, axis=-1).max(axis=1).min()
    assert mssd(model, guess, TRUTH) == pytest.approx(exact)


@pytest.mark.parametrize("thickness", [1, 0])
def test_the_diameter_is_the_largest_distance(thickness):
    points = np.random.default_rng(2).normal(size=(2000, 3)) * (3, 1, thickness)
    assert diameter(points) == pytest.approx(pdist(points).max())


@pytest.mark.parametrize(("shift", "recall"), [(0, 1), (4.9, 1), (5.1, 0.9), (27, 0.5), (51, 0)])
def test_recall_is_the_share_of_thresholds_passed(shift, recall):
    # At this distance a unit is a pixel, and 1% of the diameter.
    recalls = average_recalls([photo([instance(0)], [estimate(shift)])], MODELS)
    assert (recalls.mssd, recalls.mspd) == pytest.approx((recall, recall))


def test_pixels_are_scaled_to_a_width_of_640():
    wide = replace(photo([instance(0)], [estimate(27)]), width=1280)
    recalls = average_recalls([wide], MODELS)
    assert (recalls.mssd, recalls.mspd) == pytest.approx((0.5, 0.8))
    blind = average_recalls([replace(wide, camera=None)], MODELS)
    assert blind.mssd == 0.5
    assert np.isnan(blind.mspd)


@pytest.mark.parametrize(
    ("truth", "estimates", "recall"),
    [
        ([instance(0)], [], 0),
        ([instance(0)], [estimate(0, name="6")], 0),
        ([instance(0, "7")], [estimate(0, name="7")], 0),
        ([instance(0)], [estimate(0, 0.4), estimate(200, 0.5)], 0),  # the better-scored alone
        ([instance(0), instance(200)], [estimate(0), estimate(1)], 0.5),  # each is found once
        ([instance(0), instance(200)], [estimate(200, 0.1), estimate(0)], 1),
        ([instance(0), instance(200, counts=False)], [estimate(200), estimate(0, 0.5)], 0),
        ([instance(0), instance(12)], [estimate(11), estimate(1, 0.5)], 1),  # the nearer is taken
    ],
)
def test_matching(truth, estimates, recall):
    recalls = average_recalls([photo(truth, estimates)], MODELS)
    assert (recalls.mssd, recalls.mspd) == (recall, recall)
    assert recalls.instances == sum(each.counts for each in truth)


def test_every_instance_weighs_the_same():
    photos = [photo([instance(x) for x in (0, 99, 200)], []), photo([instance(0)], [estimate(0)])]
    assert average_recalls(photos, MODELS).mssd == 0.25


def test_detection():
    truth = [instance(0), instance(100), instance(200, "6"), instance(300, counts=False)]
    # Boxes 60 wide share half of their union at a shift of 20.
    right, twice, astray = estimate(19), estimate(0, 0.5), estimate(121)
    misnamed, hidden = estimate(200), estimate(300)
    rates = detection_rates([photo(truth, [right, twice, astray, misnamed, hidden])], MODELS)
    assert (rates.precision, rates.recall) == pytest.approx((1 / 4, 1 / 3))


def test_results_are_written_as_the_toolkit_reads_them(tmp_path):
    results = {(2, 3): PhotoResults((estimate(0.1, 0.25), estimate(7.0, name="12")), 1.5)}
    write_results(path := tmp_path / "results.csv", results)
    assert path.read_text().splitlines()[:2] == [
        "scene_id,im_id,obj_id,score,R,t,time",
        "2,3,5,0.25,1.0 0.0 0.0 0.0 1.0 0.0 0.0 0.0 1.0,0.1 0.0 500.0,1.5",
    ]
    assert read_results(path) == results
    name = results_name("harmonic_sdp(order=2)", "tless", "test_primesense")
    assert name == "harmonic-sdp-order=2_tless-test-primesense.csv"
    assert results_name("lab.shade:Shade", "lmo", "test") == "lab-shade-Shade_lmo-test.csv"


def test_results_of_other_systems(tmp_path):
    path = tmp_path / "results.csv"
    path.write_bytes(b"\xef\xbb\xbf000002,3,05,1,1 0 0 0 1 0 0 0 1,0 0 5e2,-1\r\n\r\n")
    assert read_results(path) == {(2, 3): PhotoResults((estimate(0),))}
    path.write_text("scene_id,im_id,obj_id,score,R,t,time\n2,3,5,1,1 0 0,0 0 1,-1")
    with pytest.raises(InputError, match="line 2: R has 3 numbers, not 9"):
        read_results(path)
