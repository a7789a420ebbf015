"""The index from which `identify` opens a gallery, and links to the files that it rests on.

A rerun replaces those files one by one. The links keep the last whole gallery until the index is
replaced in one step.
"""

import json
import shutil
from pathlib import Path
from urllib.parse import unquote

from specrec.files.atomic import replacing, write_text
from specrec.files.fingerprints import digest_value
from specrec.planning.receipts import read_receipt
from specrec.stages.task import Task
from specrec.store.hdf5 import FORMAT_VERSION


def run(task: Task) -> None:
    blocks = [
        {role: [_link(task, *task.inputs(role, block))] for role in ("shapes", "enrolments")}
        | {"retired": retired}
        for block, retired in task.job.retired.items()
    ]
    methods = {label: each | {"models": []} for label, each in task.settings["methods"].items()}
    for path in task.inputs("models"):
        methods[unquote(path.parts[-3])]["models"].append(_link(task, path))
    index = {
        "format_version": FORMAT_VERSION,
        **task.settings,
        "blocks": blocks,
        "methods": methods,
    }
    listing, gallery = task.outputs
    write_text(listing, json.dumps([path.name for path in task.companions]))
    write_text(gallery, json.dumps(index, indent=1))


def _link(task: Task, source: Path) -> str:
    receipt = read_receipt(task.results, task.relative(source))
    name = f"gallery/{digest_value([task.relative(source), receipt and receipt.stamp])}.h5"
    with replacing(task.folder / name) as partial:
        try:
            partial.hardlink_to(source)
        except OSError:  # exFAT and some network mounts have no hard links
            shutil.copyfile(source, partial)
    task.companions.append(task.folder / name)
    return name
