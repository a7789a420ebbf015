"""One job of the workflow, as the planner hands it to a stage."""

import json
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

STATE = ".specrec"
LOGS = "logs/specrec"  # a project may have logs of its own beside the results
SUMMARY = f"{STATE}/summary.json"


@dataclass
class Job:
    """All that bears on a job's outputs, apart from the inputs that its rule names."""

    rule: str
    wildcards: dict[str, str]
    key: str  # a digest of the code, the settings, `retired`, and the sources unless in `members`
    code: str
    settings: dict[str, Any]
    sources: Any  # what it needs of the dataset's sheets, with the paths of the files to read
    members: dict[str, str]  # a digest of each photo or object that it reads from the dataset
    retired: dict[str, list[str]]  # for each block among its inputs, the objects to ignore
    digests: dict[str, str]  # of the files to read, by path; empty for one that is missing
    seconds: float
    memory_mb: float
    photos: int = 0  # in its batch
    import_roots: list[str] = field(default_factory=list)  # where users' own methods are
    # These are relative to the results folder, and come from the rule.
    outputs: list[str] = field(default_factory=list)
    log: str = ""

    @property
    def name(self) -> str:
        return job_name(self.rule, self.wildcards)

    def to_json(self) -> str:
        return json.dumps(self, default=lambda x: str(x) if isinstance(x, Path) else vars(x))

    @staticmethod
    def read(path: Path) -> Job:
        return Job(**json.loads(path.read_bytes()))


def job_name(rule: str, wildcards: dict[str, str]) -> str:
    """Such as pottery/rank_batch/0001/relight."""
    parts = (value for key, value in sorted(wildcards.items()) if key != "dataset")
    return str(PurePosixPath(wildcards.get("dataset", ""), rule, *parts))


def job_file(name: str) -> str:
    return f"{STATE}/jobs/{name}.json"
