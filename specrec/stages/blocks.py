"""Writing a block's file, without doing again what an earlier block has stored."""

from collections.abc import Iterator
from pathlib import Path

import h5py

from specrec.planning.receipts import mark, read_receipt
from specrec.stages.task import Task
from specrec.store.hdf5 import open_file, read_names, write_names


def unmade_objects(task: Task, file: h5py.File) -> Iterator[tuple[str, h5py.Group]]:
    """Give each object a group. Copy those that merely changed blocks, and yield the rest."""
    write_names(file, "objects", task.job.members)
    places = {name: str(index) for index, name in enumerate(task.job.members)}
    for path, same in _earlier_blocks(task):
        with open_file(path) as earlier:
            for index, name in enumerate(read_names(earlier, "objects")):
                if name in same and name in places:
                    earlier.copy(str(index), file, places.pop(name))
    for name, place in places.items():
        yield name, file.create_group(place)


def _earlier_blocks(task: Task) -> Iterator[tuple[Path, set[str]]]:
    """Intact files of the same code and settings, with the job's objects that they hold as is."""
    for path in (task.results / task.job.outputs[0]).parent.glob("*.h5"):
        receipt = read_receipt(task.results, task.relative(path))
        if receipt and receipt.recipe == task.recipe:
            same = {name for name, _ in receipt.members.items() & task.job.members.items()}
            if same and mark(path) == receipt.marks[task.relative(path)]:
                yield path, same
