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
        assert shipped.method_settings(method) == default.method_settings(method)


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
        ({"order": 17}, "order: .*16"),
        ({"solver": "mosek"}, "solver: .*cvxpy"),
    ],
)
def test_a_mistake_is_named(values, named):
    with pytest.raises(InputError, match=named):
        parse_config(values)


def test_a_methods_own_setting_beats_the_shared_one():
    config = parse_config({"order": 6, "settings": {"harmonic_lin": {"order": "4"}}})
    assert config.method_settings("harmonic_lin")["order"] == 4
    assert config.method_settings("harmonic_sdp")["order"] == 6
