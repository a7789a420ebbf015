from hypothesis import given
from hypothesis import strategies as st

from specrec.planning.partition import partition

names = st.lists(st.text(min_size=1), unique=True, min_size=1, max_size=60)


@given(names, st.integers(1, 20))
def test_groups_cover_the_names_fit_and_ignore_order(names, capacity):
    groups = partition(names, capacity)
    assert sorted(name for group in groups for name in group) == sorted(names)
    assert all(1 <= len(group) <= capacity for group in groups)
    assert partition(reversed(names), capacity) == groups


@given(names, st.integers(1, 20))
def test_a_new_name_disturbs_at_most_one_group(names, capacity):
    before, after = partition(names[1:], capacity), partition(names, capacity)
    assert sum(group not in after for group in before) <= 1


def test_a_name_too_heavy_for_any_group_stands_alone():
    groups = partition(["big", "a", "b"], 10, lambda name: 99 if name == "big" else 1)
    assert ["big"] in groups
