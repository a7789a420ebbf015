"""What is asked of a segmenter, with one that answers from planted parts."""

import numpy as np
import pytest

from specrec.pose.prompts import segment_prominent

SIDE = 96


class Planted:
    """Gives the part under a point, or the one that fills most of a box."""

    def __init__(self, *parts):
        self._parts = [np.where(each, 8, -8).astype("f4") for each in parts]
        self._table = -np.max(self._parts, axis=0)

    def look(self, image):
        self._is_whole = image.shape[:2] == (SIDE, SIDE)

    def novelty(self):
        return (self._parts[0][::4, ::4] > 0).astype("f4")

    def at(self, points):
        pixels = np.minimum(points, SIDE - 1).astype(int)
        under = [next(p for p in (*self._parts, self._table) if p[y, x] > 0) for x, y in pixels]
        return np.array(under), np.full(len(under), 0.95)

    def within(self, boxes):
        answer = self._parts[0] if self._is_whole else np.full((SIDE, SIDE), -8, "f4")
        return np.array([answer] * len(boxes)), np.full(len(boxes), 0.95)


@pytest.mark.parametrize(("left", "is_joined"), [(38, True), (47, False)])
def test_a_foot_right_below_a_bowl_is_joined_to_it(left, is_joined):
    bowl, foot = np.zeros((2, SIDE, SIDE), bool)
    bowl[15:55, 33:63], foot[72:80, left : left + 20] = True, True
    regions = segment_prominent(np.ones((SIDE, SIDE, 3), "f4"), Planted(bowl, foot))
    masks = [each.spread(bowl.shape) > 0.5 for each in regions]
    assert any(mask[bowl].all() and not mask[foot].any() for mask in masks)
    assert any(mask[bowl].all() and mask[foot].all() for mask in masks) == is_joined
