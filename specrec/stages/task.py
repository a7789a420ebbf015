"""A job at work: its files, and the settings and sources of the plan as typed values."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from specrec.planning.job import Job

if TYPE_CHECKING:
    import h5py

    from specrec.files.records import Options


@dataclass(frozen=True)
class Task:
    results: Path
    job: Job
    named_inputs: dict[str, list[Path]]  # as the rule names them
    outputs: list[Path]  # in the rule's order; they move into place once the stage has returned
    recipe: str = ""  # as its receipt will have it
    companions: list[Path] = field(default_factory=list)  # other files that the outputs rest on

    @property
    def settings(self) -> dict[str, Any]:
        return self.job.settings

    @property
    def options(self) -> Options:
        from specrec.files.records import Options, restore

        return restore(Options, self.settings["options"])

    @property
    def packs(self) -> bool:
        """Whether to compress photos and models. On a rig, inflating would rival the scoring."""
        return self.options.registration != "rig"

    @property
    def folder(self) -> Path:
        """The dataset's results."""
        return self.results / self.job.wildcards["dataset"]

    def inputs(self, role: str, group: str | None = None) -> list[Path]:
        """The rule's inputs of one name; only those of one batch or block, if that is given."""
        return [path for path in self.named_inputs.get(role, []) if group in (None, path.stem)]

    def objects(self, role: str) -> dict[Path, list[str]]:
        """Inputs that hold a block each, with the objects in them that have left the gallery."""
        return {path: self.job.retired.get(path.stem, []) for path in self.inputs(role)}

    def relative(self, path: Path) -> str:
        return str(path.relative_to(self.results))

    @contextmanager
    def create(self) -> Iterator[h5py.File]:
        """The job's first output, as HDF5 that says how it was made."""
        from specrec.store.hdf5 import create_file

        job = self.job
        fingerprints = {
            "key": job.key,
            "code": job.code,
            "inputs": {k: list(map(self.relative, v)) for k, v in self.named_inputs.items()},
            "sources": [[Path(path).name, digest] for path, digest in job.digests.items()],
        }
        provenance = {
            "rule": job.rule,
            "settings": json.dumps(job.settings),
            "fingerprints": json.dumps(fingerprints),
        }
        with create_file(self.outputs[0], provenance) as file:
            yield file
