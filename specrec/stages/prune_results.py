"""Remove the files that this run has superseded, and what a killed run left half written."""

import re
from pathlib import Path

from specrec.files.atomic import PARTIAL_SUFFIX, write_text
from specrec.planning.job import KEY_LENGTH, job_file
from specrec.stages.task import Task

_KEYED_NAME = re.compile(rf"[0-9a-f]{{{KEY_LENGTH}}}\.(h5|json|log)")


def run(task: Task) -> None:
    sources = task.job.sources
    current = {task.job.key, *sources["keys"]}
    folders = [
        *(Path(job_file(folder, "")).parent for folder in sources["job_folders"]),
        *map(Path, sources["job_folders"]),
        *(Path(root, folder) for folder in sources["keyed_folders"] for root in ("", "logs")),
    ]
    keyed = {*folders} - {*map(Path, sources["job_folders"])}
    removed = 0
    for folder in folders:
        for path in (task.results / folder).glob("*"):
            is_ours = folder in keyed and _KEYED_NAME.fullmatch(path.name)
            if path.suffix == PARTIAL_SUFFIX or (is_ours and path.stem not in current):
                path.unlink(missing_ok=True)
                removed += 1
    write_text(task.outputs[0], f"{removed} superseded files removed\n")
