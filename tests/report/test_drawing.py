import numpy as np
from planted import degrees_between, dented_ball

from specrec.report.drawing import HIGHLIGHT_COLOUR, display, gaussian_sphere


def test_display_encodes_as_srgb():
    picture = display(np.array([[-1, 0, 0.36, 2, 5]]), white=2)
    np.testing.assert_array_equal(picture[0, :, 1], [0, 0, 118, 255, 255])
    assert not display(np.zeros((2, 2, 3))).any()


def test_a_highlight_up_and_right_is_drawn_there_inside_its_rim():
    normals, peak = dented_ball(0, size=128).normals, np.array([0.48, 0.36, 0.8])
    picture = gaussian_sphere(
        normals, degrees_between(normals, peak) < 10, disk=(peak, 14), size=200
    )
    marked = np.argwhere((picture == HIGHLIGHT_COLOUR).all(axis=-1))
    rim = np.argwhere(picture.max(axis=-1) < 60)
    np.testing.assert_allclose(marked.mean(axis=0), [100 - 36, 100 + 48], atol=4)
    assert (rim.min(axis=0) < marked.min(axis=0)).all()
    assert (rim.max(axis=0) > marked.max(axis=0)).all()
