"""Merge a batch's tiles, finish each photo's best objects, and store the evidence for them."""

from specrec.recognition.ranking import merge_tiles
from specrec.stages.matching import matchers
from specrec.stages.task import Task
from specrec.store.photos import read_photo_names, read_pictures
from specrec.store.rankings import RankingWriter
from specrec.store.tiles import read_poses, read_scores


def run(task: Task) -> None:
    photos = read_photo_names(task.inputs("photos"))
    top, evidence = task.settings["top"], task.settings["evidence"]
    poses = read_poses(task.inputs("poses"))
    with task.create() as file:
        for protocol, matcher in matchers(task):
            leaders = merge_tiles([read_scores(task.inputs("scores"), protocol)])
            writer = RankingWriter(file, protocol, photos, top=top, evidence=evidence)
            for rows, pictures in read_pictures(task.inputs("photos")):
                for row, picture in enumerate(pictures, rows.start):
                    found = poses[row] if poses else {}
                    ranking = matcher.rank(
                        picture, leaders[row], found, top=top, explained=evidence
                    )
                    writer.add(row, ranking)
            writer.close()
