import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from specrec.pose import steps
from specrec.pose.steps import POSE_TERMS


def pixel(pose, point):
    x, y, z = pose[:9].reshape(3, 3) @ point + pose[9:12]
    return pose[12] * np.array([x, y]) / z


def moved(pose, step):
    pose = pose.copy()
    steps.move(pose, step)
    return pose


@pytest.mark.parametrize("seed", range(5))
def test_the_jacobian_is_the_finite_difference_of_a_step(seed):
    rng = np.random.default_rng(seed)
    rotation, point = Rotation.random(rng=rng).as_matrix(), rng.uniform(-0.6, 0.6, 3)
    pose = np.array([*rotation.flat, *rng.uniform(-1, 1, 2), rng.uniform(3, 9), 400])
    differences = [
        (pixel(moved(pose, step), point) - pixel(moved(pose, -step), point)) / 2e-4
        for step in 1e-4 * np.eye(POSE_TERMS)
    ]
    single = steps.single(pose)
    place = steps.locate(single, *np.float32(point))
    slopes = [steps.slopes(single, place, *along) for along in np.eye(2, dtype="f4")]
    np.testing.assert_allclose(np.transpose(slopes), differences, rtol=1e-3, atol=1e-3)


def test_a_long_step_leaves_a_rotation_and_the_camera_outside_the_object():
    pose = moved(np.array([*np.eye(3).flat, 0, 0, 1.4, 400]), np.array([2.0, -1, 3, 0, 0, 5, -5]))
    rotation = pose[:9].reshape(3, 3)
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-9)
    assert pose[11] > 1
