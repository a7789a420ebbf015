from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from specrec.planning.groups import regroup

contents = st.dictionaries(st.sampled_from("abcdefghijklmnop"), st.sampled_from("xy"))


def photos(count):
    return {f"{number:05}": "x" for number in range(count)}


def loads(capacity):
    return defaultdict(lambda: 1 / capacity)


@given(st.lists(contents, min_size=1), st.integers(1, 9))
def test_after_any_history_each_name_is_live_in_one_group_that_fits(history, capacity):
    held = {}
    for wanted in history:
        groups, formed = regroup(held, wanted, loads(capacity))
        assert held.items() <= formed.items()
        live = sorted(pair for group in groups for pair in group.members.items())
        assert live == sorted(wanted.items())
        for group in groups:
            assert 1 <= len(group.members) <= capacity
            assert sorted([*group.members, *group.retired]) == sorted(formed[group.name])
        assert regroup(formed, dict(reversed(wanted.items())), loads(capacity)) == (groups, formed)
        held = formed


def test_removing_forms_no_group_and_restoring_takes_the_old_one():
    first, held = regroup({}, photos(1500), loads(512))
    assert regroup(held, photos(100), loads(512))[1] == held
    assert regroup(held, photos(1500), loads(512))[0] == first


def test_a_hundred_small_additions_stay_cheap_and_few():
    _, held = regroup({}, photos(1500), loads(512))
    for count in range(1515, 3001, 15):
        groups, held = regroup(held, photos(count), loads(512))
        assert len(groups[-1].members) < 0.1 * count
    assert len(groups) <= 16


def test_a_name_too_heavy_for_any_group_stands_alone():
    groups, _ = regroup({}, dict.fromkeys("abc", "x"), {"a": 0.1, "b": 9, "c": 0.1})
    assert {"b": "x"} in [group.members for group in groups]
