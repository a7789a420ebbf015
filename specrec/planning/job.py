"""One job of the workflow, as the planner hands it to a stage."""

import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

STATE = ".specrec"
LOGS = "logs/specrec"  # a project may have logs of its own beside the results
SUMMARY = f"{STATE}/summary.json"
GALLERY = "gallery.json"
KEY_LENGTH = 20
KEYED_NAME = re.compile(rf"[0-9a-f]{{{KEY_LENGTH}}}\.(h5|json|log)")


@dataclass(frozen=True)
class Job:
    """Paths of inputs and outputs are relative to the results folder."""

    rule: str
    key: str  # of everything that decides the outputs' content
    folder: str  # the dataset's results, or empty
    outputs: list[str]
    log: str
    inputs: dict[str, list[str]]
    settings: dict[str, Any]
    sources: Any  # what it needs of the dataset's sheets, with the paths of the files to read
    digests: dict[str, str]  # of those files, by path; empty for one that is missing
    code: str
    seconds: float
    memory_mb: float

    @property
    def is_published(self) -> bool:
        """Whether its outputs have fixed names, for users to find, and so do not carry the key."""
        return self.key not in self.outputs[0]

    def to_json(self) -> str:
        return json.dumps(self, default=lambda x: str(x) if isinstance(x, Path) else vars(x))

    @staticmethod
    def read(path: Path) -> "Job":
        return Job(**json.loads(path.read_bytes()))


def job_folder(folder: str) -> str:
    return str(PurePosixPath(STATE, "jobs", folder))


def job_file(folder: str, key: str) -> str:
    return f"{job_folder(folder)}/{key}.json"
