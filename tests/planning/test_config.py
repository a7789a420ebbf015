from pathlib import Path

import pytest
import yaml

from specrec.config import Config, parse_config, read_config
from specrec.errors import InputError

ROOT = Path(__file__).parents[2]


def test_the_shipped_config_shows_every_default():
    values = read_config(ROOT / "config/config.yaml")
    assert values.keys() == Config.model_fields.keys()
    shipped, default = parse_config(values), Config()
    assert shipped.model_dump(exclude={"settings"}) == default.model_dump(exclude={"settings"})
    for method in shipped.settings:
        assert shipped.variants(method) == default.variants(method)


def test_the_shipped_schema_is_current():
    shipped = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text())
    assert shipped == Config.model_json_schema(), "regenerate it with python -m specrec.config"


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"resolutoin": 64}, "'resolutoin'. Did you mean 'resolution'"),
        ({"methods": ["relihgt"]}, "'relihgt'. Did you mean 'relight'"),
        ({"settings": {"harmonic_sdp": {"ordre": 4}}}, "'ordre'. Did you mean 'order'"),
        ({"alignment": {"shortlst": 4}}, "'shortlst'. Did you mean 'shortlist'"),
        ({"settings": {"harmonic_sdp": {"order": 40}}}, "harmonic_sdp.*order"),
        ({"settings": {"harmonic_sdp": {"order": [2, 40]}}}, "harmonic_sdp.*order"),
        ({"settings": {"harmonic_sdp": {"order": []}}}, "order is an empty list"),
        ({"methods": ["no.such:Method"]}, "cannot be imported.*PYTHONPATH"),
        ({"methods": ["pathlib:Path"]}, "subclass of specrec.Method"),
        ({"order": 17}, "order: .*16"),
        ({"solver": "mosek"}, "solver: .*cvxpy"),
    ],
)
def test_a_mistake_is_named(values, named):
    with pytest.raises(InputError, match=named):
        parse_config(values)


def test_a_methods_own_setting_beats_the_shared_one():
    config = parse_config({"order": 6, "settings": {"harmonic_lin": {"order": "4"}}})
    assert config.variants("harmonic_lin")["harmonic_lin"].settings["order"] == 4
    assert config.variants("harmonic_sdp")["harmonic_sdp"].settings["order"] == 6


def test_lists_are_swept_in_every_combination():
    own = {"order": [2, 4], "solver": ["native", "cvxpy"]}
    variants = parse_config({"settings": {"harmonic_sdp": own}}).variants("harmonic_sdp")
    assert len(variants) == 4
    last = variants["harmonic_sdp(order=4,solver=cvxpy)"].settings
    assert (last["order"], last["solver"]) == (4, "cvxpy")
