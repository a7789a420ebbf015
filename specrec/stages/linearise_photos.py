"""Query photos to linear pictures at the working resolution. A bad one costs only itself."""

from collections.abc import Iterator

from specrec.errors import InputError
from specrec.files.faults import blaming_the_machine
from specrec.files.pictures import read_picture
from specrec.files.records import PhotoFile, restore
from specrec.scene import Picture
from specrec.stages.task import Task
from specrec.store.photos import write_pictures, write_unreadable


def run(task: Task) -> None:
    options, resolution = task.options, task.settings["resolution"]
    problems = {}

    def readable() -> Iterator[tuple[str, Picture]]:
        for name, source in task.job.sources.items():
            file = restore(PhotoFile, source)
            try:
                with blaming_the_machine(file.path):
                    picture = read_picture(file, options, resolution=resolution)
            except InputError as error:
                problems[name] = str(error)
            else:
                yield name, picture

    with task.create() as file:
        write_pictures(file, readable(), packed=task.packs)
        write_unreadable(file, problems)
