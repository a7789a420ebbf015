"""Panels show a planted light where it is, and survive empty input."""

from dataclasses import replace

import numpy as np
import pytest

from specrec.answers import Evidence
from specrec.lighting.harmonics import real_harmonics
from specrec.methods.base import Explanation
from specrec.recognition.grids import stack_pictures
from specrec.report.panels import SIDE, TITLES, compose_panels
from specrec.report.style import plain
from specrec.scene import Picture, Pose, Surface

LIGHT = np.array([0.48, 0.6, 0.64])  # up and to the right
HALFWAY = (LIGHT + np.eye(3)[2]) / np.linalg.norm(LIGHT + np.eye(3)[2])


def ball(*, gain=1.0, radius=14, **changes):
    x, y = np.meshgrid((np.arange(48) - 23.5) / radius, (15.5 - np.arange(32)) / radius)
    mask = x**2 + y**2 < 1
    normals = np.dstack([x, y, np.sqrt(np.maximum(1 - x**2 - y**2, 0))]) * mask[..., None]
    surface = Surface(normals.astype(np.float32), mask, np.zeros(mask.shape, np.float32))
    shading = gain * np.maximum(normals @ LIGHT, 0).astype(np.float32)
    picture = Picture(np.dstack([shading] * 3), mask & False, None, LIGHT, np.empty((0, 2)))
    highlights = normals @ HALFWAY > 0.97
    parts = {
        "residual": shading / 10,
        "diffuse": shading,
        "specular": gain * highlights,
        "highlights": highlights,
        "lighting": gain * real_harmonics([LIGHT], 8)[0],
        "light": LIGHT,
    }
    explanation = Explanation(0.0, **parts | changes)
    return Evidence("ball", picture, None, surface, stack_pictures([picture]), explanation)


def centre(chosen):
    """From -1 to 1 across the ball, x right and y up."""
    rows, columns = np.nonzero(chosen)
    return np.array([columns.mean() - SIDE / 2, SIDE / 2 - rows.mean()]) / (0.485 * SIDE)


def test_highlight_lighting_and_lamp_meet_at_the_halfway_vector():
    panels = compose_panels([ball()])
    assert tuple(panels) == TITLES
    sphere, lighting = (panels[title][0].astype(int) for title in ("Gaussian sphere", "Lighting"))
    orange = [image[..., 0] - image[..., 2] > 150 for image in (sphere, lighting)]
    inner = np.hypot(*np.indices((SIDE, SIDE)) - SIDE / 2) < 0.45 * SIDE
    for chosen in (*orange, (lighting[..., 2] > 200) & inner):
        assert centre(chosen) == pytest.approx(HALFWAY[:2], abs=0.04)


def test_a_view_from_any_side_stands_as_in_the_photo():
    """The photo has the grid's top on its left, so a highlight up and right goes up and left."""
    quarter_turn = np.array([[0, 1, 0, 8], [-1, 0, 0, 39], [0, 0, 0, 1.0]])
    panels = compose_panels([replace(ball(), pose=Pose(quarter_turn, distance=200.0))])
    sphere, highlight = (panels[title][0].astype(int) for title in ("Gaussian sphere", "Highlight"))
    for image in (sphere, highlight):
        found = centre(image[..., 0] - image[..., 2] > 150)
        assert found == pytest.approx([-HALFWAY[1], HALFWAY[0]], abs=0.08)
    right, top = panels["Normals"][0][[SIDE // 2, SIDE // 5], [4 * SIDE // 5, SIDE // 2]]
    assert right[0] > 190 and top[1] > 190


def test_rows_share_the_scale_of_the_residual():
    first = ball()
    fits = [first, ball(residual=-first.explanation.residual / 4)]
    large, small = compose_panels(fits)["Residual"]
    assert large[..., 0].max() == 255
    assert small[..., 2].max() == pytest.approx(255 / 4, abs=3)


def test_a_method_shows_only_what_it_computes():
    bare = ball(diffuse=None, specular=None, highlights=None, lighting=None, light=None)
    assert list(compose_panels([bare])) == ["Photo", "Alignment", "Normals", "Residual"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{"gain": 0.0}, {"radius": 0.1}, {"light": -np.eye(3)[2]}])
def test_nothing_to_see_is_no_error(options):
    panels = compose_panels([ball(**options)])
    assert {pictures[0].shape for pictures in panels.values()} == {(SIDE, SIDE, 3)}


def test_names_that_the_font_lacks_stay_apart():
    assert plain("壺 é\n$x$") == r"\u58fa é\n$x$"
    assert plain("a" * 50 + "z", 9) == "aaaa…aaaz"
