"""One method's bases and albedos for a block of objects."""

from specrec.stages.blocks import unmade_objects
from specrec.stages.matching import matchers
from specrec.stages.task import Task
from specrec.store.objects import write_models


def run(task: Task) -> None:
    with task.create() as file:
        protocols = dict(matchers(task))
        for name, group in unmade_objects(task, file):
            models = {
                protocol: matcher.method.condense(matcher.prepare(name))
                for protocol, matcher in protocols.items()
            }
            write_models(group, models, packed=task.packs)
