"""Scans to normal maps on the working grid."""

from dataclasses import replace

from specrec.errors import InputError, capped
from specrec.files.records import ScanFile, restore
from specrec.files.shapes import read_shape
from specrec.stages.blocks import unmade_objects
from specrec.stages.task import Task
from specrec.store.objects import write_shape


def run(task: Task) -> None:
    problems = []
    with task.create() as file:
        for name, group in unmade_objects(task, file):
            fields, material = task.job.sources[name]
            scan, options = restore(ScanFile, fields), replace(task.options, material=material)
            warnings: list[str] = []
            try:
                shape = read_shape(
                    scan, options, resolution=task.settings["resolution"], warn=warnings.append
                )
                write_shape(group, shape, warnings)
            except InputError as error:
                problems.append(f"{scan.path}: {error}")
        if problems:
            raise InputError("\n".join(capped(problems)))
