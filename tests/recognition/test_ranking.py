import numpy as np

from specrec.methods.base import Scores
from specrec.recognition.ranking import MAX_LEADERS, merge_tiles


def test_merging_equals_sorting_everything_and_drops_bounds():
    random = np.random.default_rng(0)
    values, is_bound = random.random((3, 700)), random.random((3, 700)) < 0.3
    values[2, 5:] = np.inf
    names = np.array([f"object {index}" for index in range(700)])
    blocks = np.array_split(np.arange(700), 6)

    merged = merge_tiles((list(names[b]), Scores(values[:, b], is_bound[:, b])) for b in blocks)

    for row, leaders in enumerate(merged):
        exact = np.flatnonzero(~is_bound[row] & np.isfinite(values[row]))
        best = sorted(exact, key=values[row].__getitem__)[:MAX_LEADERS]
        assert leaders.objects == list(names[best])
        np.testing.assert_array_equal(leaders.scores, values[row, best])
