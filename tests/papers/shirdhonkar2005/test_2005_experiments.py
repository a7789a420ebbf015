import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from papers.shirdhonkar2005.balls import dented_ball, photograph

from specrec.errors import InputError
from specrec.papers.shirdhonkar2005 import experiments as shirdhonkar
from specrec.papers.shirdhonkar2005 import figures as shirdhonkar_figures
from specrec.papers.shirdhonkar2005.findings import findings
from specrec.scene import GalleryObject

BALL = dented_ball(2)
PHOTO = photograph(BALL)


@pytest.fixture(scope="module")
def tables():
    return {
        "frequency": shirdhonkar.frequency_errors(order=4, mirrors=(0.04, 1)),
        "trials": shirdhonkar.noise_trials(BALL, PHOTO, order=6, trials=2),
        "shaker": shirdhonkar.shaker_errors(BALL, PHOTO, order=6),
        "point_lights": shirdhonkar.point_light_errors(BALL, PHOTO, order=4, lights=(20, 200)),
    }


def test_a_mirror_imitates_any_image_with_real_light_but_a_glaze_does_not(tables):
    table = tables["frequency"].set_index(["mirror", "frequency"])
    gap = table["SDP"] - table["LIN"]
    assert gap[0.04, 4] > 5 and gap[1].max() < 0.5


def test_at_the_noise_found_the_two_models_tie(tables):
    (view,) = shirdhonkar.views(BALL, PHOTO)
    noise = np.random.default_rng(2005).normal(size=len(view.albedo)) * view.albedo.mean() / 100
    for method in ("LIN", "LAMB", "SDP"):
        noisy = replace(view, albedo=view.albedo + tables["trials"][method][0] * noise)
        assert noisy.error(method, 6) == pytest.approx(view.uniform().error(method, 6), abs=0.02)
    summary = shirdhonkar.noise_summary(tables["trials"]).set_index("method")
    assert summary["published"]["LAMB"] == 15.4 and (summary["std"] > 0).all()


def test_more_point_lights_approach_sdp(tables):
    sdp, few, many = tables["point_lights"]["exact_error"]
    assert sdp < 1e-3 < many < few


def test_the_literal_constraint_rejects_a_point_light():
    errors = shirdhonkar.constraint_errors(order=3).groupby("constraint")["error"]
    assert errors.min()["poster, literal"] > 1 and errors.max()["specrec"] < 1e-3


def test_findings_follow_the_results():
    def verdicts(lin, sdp):
        levels = {"LIN": [lin], "LAMB": [5], "SDP": [sdp]}
        shaker = {"method": ["LIN", "SDP"], "gap": [lin, sdp], "published_gap": [0.7, 1.5]}
        costs = {name: [lin, sdp] for name in ("exact_error", "photo_error", "milliseconds")}
        lights = {"method": ["SDP", "point lights"], "lights": [None, 9], **costs}
        given = ({"mirror": [0.04], **levels}, levels, shaker, lights)
        return findings(*map(pd.DataFrame, given))["reproduced"]

    assert verdicts(lin=2, sdp=8).all()
    assert not verdicts(lin=8, sdp=2).any()


def test_figures_render(tables):
    figures = {
        2: shirdhonkar_figures.draw_frequency(tables["frequency"]),
        5: shirdhonkar_figures.draw_ball(BALL, PHOTO, tables["trials"]),
        6: shirdhonkar_figures.draw_shaker(BALL, PHOTO, order=4),
    }
    assert all(len(figure.axes) == panels for panels, figure in figures.items())
    noise = shirdhonkar_figures.draw_noise(tables["trials"])
    assert noise.axes[0].collections[1].get_offsets()[:, 1].tolist() == [8.3, 15.4, 24.5]
    shirdhonkar_figures.draw_point_lights(tables["point_lights"]).savefig(io.BytesIO(), dpi=20)


def test_an_unmeasured_object_is_estimated_and_a_black_photo_is_refused():
    item = GalleryObject(BALL.surface, photograph(BALL, (0, 0, 1)))
    assert (shirdhonkar.shaker_errors(item, PHOTO, order=4)["gap"] > 0).all()
    with pytest.raises(InputError, match="black"):
        shirdhonkar.shaker_errors(BALL, replace(PHOTO, radiance=0 * PHOTO.radiance))
