"""One method's bases and albedos for a block of objects."""

from specrec.stages.matching import matchers
from specrec.stages.task import Task
from specrec.store.objects import create_object_groups, stored_searches, write_models


def run(task: Task) -> None:
    with task.create() as file:
        groups = create_object_groups(file, list(stored_searches(task.objects("enrolments"))))
        protocols = dict(matchers(task))
        for name, group in groups.items():
            models = {
                protocol: matcher.method.condense(matcher.prepare(name))
                for protocol, matcher in protocols.items()
            }
            write_models(group, models, packed=task.packs)
