"""Remove the files that this run has superseded, and what a killed run left half written."""

from pathlib import Path

from specrec.files.atomic import PARTIAL_SUFFIX, write_text
from specrec.planning.job import KEYED_NAME, LOGS, job_folder
from specrec.stages.task import Task


def run(task: Task) -> None:
    results, sources = task.results, task.job.sources
    current = {task.job.key, *sources["keys"]}
    homes, keyed = sources["job_folders"], sources["keyed_folders"]
    ours = [*map(job_folder, homes), *keyed, *(f"{LOGS}/{folder}" for folder in keyed)]
    doomed: list[Path] = []
    for folder in ours:
        files = (results / folder).glob("*")
        doomed += [f for f in files if KEYED_NAME.fullmatch(f.name) and f.stem not in current]
    for folder in [*ours, *homes]:
        doomed += (results / folder).glob(f"*{PARTIAL_SUFFIX}")
    for path in doomed:
        path.unlink(missing_ok=True)
    write_text(task.outputs[0], f"{len(doomed)} files removed\n")
