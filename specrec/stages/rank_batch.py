"""Merge a batch's tiles, finish each photo's best objects, and store the evidence for them."""

from specrec.recognition.ranking import merge_tiles
from specrec.stages.matching import matchers, queries_of, with_pictures
from specrec.stages.task import Task
from specrec.store.rankings import RankingWriter
from specrec.store.scores import read_scores


def run(task: Task) -> None:
    queries = queries_of(task)
    photos = [each.photo for each in queries]
    top, evidence = task.settings["top"], task.settings["evidence"]
    with task.create() as file:
        for protocol, matcher in matchers(task):
            leaders = merge_tiles([read_scores(task.inputs("scores"), protocol)])
            writer = RankingWriter(file, protocol, photos, top=top, evidence=evidence)
            for rows, pictures in with_pictures(task, queries):
                for row, picture in enumerate(pictures, rows.start):
                    found, advice = queries[row].poses or {}, queries[row].advice
                    ranking = matcher.rank(
                        picture, leaders[row], found, top=top, explained=evidence, advice=advice
                    )
                    writer.add(row, ranking)
            writer.close()
