"""Query photos to linear pictures at the working resolution. A bad one costs only itself."""

from collections.abc import Iterator

from specrec.dataset.model import PhotoFile, restore
from specrec.errors import InputError
from specrec.files.pictures import read_picture
from specrec.scene import Picture
from specrec.stages.task import Task
from specrec.store.photos import write_pictures, write_unreadable


def run(task: Task) -> None:
    options, resolution = task.options, task.settings["resolution"]
    problems = {}

    def readable() -> Iterator[tuple[str, Picture]]:
        for name, source in task.job.sources.items():
            try:
                yield name, read_picture(restore(PhotoFile, source), options, resolution=resolution)
            except InputError as error:
                problems[name] = str(error)

    with task.create() as file:
        write_pictures(file, readable())
        write_unreadable(file, problems)
