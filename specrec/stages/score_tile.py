"""One method's scores for a batch of photos against a block of objects."""

import numpy as np

from specrec.methods.base import Scores
from specrec.stages.matching import matchers
from specrec.stages.task import Task
from specrec.store.objects import stored_shapes
from specrec.store.photos import read_photo_names, read_pictures
from specrec.store.tiles import read_poses, write_scores


def run(task: Task) -> None:
    photos = read_photo_names(task.inputs("photos"))
    objects = list(stored_shapes(task.objects("shapes")))
    poses = read_poses(task.inputs("poses"))
    tiles = {}
    for protocol, matcher in matchers(task):
        tile = tiles[protocol] = Scores.exact(np.empty((len(photos), len(objects))))
        for rows, pictures in read_pictures(task.inputs("photos")):
            part = matcher.score(pictures, objects, poses[rows] or None, top=task.settings["top"])
            tile.values[rows], tile.is_bound[rows] = part.values, part.is_bound
    with task.create() as file:
        write_scores(file, photos, objects, tiles)
