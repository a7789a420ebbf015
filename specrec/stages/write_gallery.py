"""The index from which `identify` and the report open a dataset's gallery."""

import json

from specrec.files.atomic import write_text
from specrec.stages.task import Task
from specrec.store.hdf5 import FORMAT_VERSION


def run(task: Task) -> None:
    index = {"format_version": FORMAT_VERSION, **task.settings}
    write_text(task.outputs[0], json.dumps(index, indent=1))
