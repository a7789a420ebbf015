"""One method's bases and albedos for a block of objects."""

from specrec.stages.matching import matchers
from specrec.stages.task import Task
from specrec.store.objects import create_object_groups, stored_searches, write_model


def run(task: Task) -> None:
    with task.create() as file:
        groups = create_object_groups(file, list(stored_searches(task.objects("enrolments"))))
        for protocol, matcher in matchers(task):
            for name, group in groups.items():
                write_model(group, protocol, matcher.prepare(name))
