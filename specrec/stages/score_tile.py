"""One method's scores for a batch of photos against a block of objects."""

import numpy as np

from specrec.methods.base import Scores
from specrec.stages.matching import matchers, queries_of, with_pictures
from specrec.stages.task import Task
from specrec.store.objects import stored_shapes
from specrec.store.scores import write_scores


def run(task: Task) -> None:
    queries = queries_of(task)
    photos = [each.photo for each in queries]
    objects = list(stored_shapes(task.objects("shapes")))
    poses = [each.poses for each in queries if each.poses is not None]
    tiles = {}
    for protocol, matcher in matchers(task):
        tile = tiles[protocol] = Scores.exact(np.empty((len(photos), len(objects))))
        for rows, pictures in with_pictures(task, queries):
            part = matcher.score(pictures, objects, poses[rows] or None, top=task.settings["top"])
            tile.values[rows], tile.is_bound[rows] = part.values, part.is_bound
    with task.create() as file:
        write_scores(file, photos, objects, tiles)
