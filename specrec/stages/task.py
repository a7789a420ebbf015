"""A job at work: its files, and the settings and sources of the plan as typed values."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from specrec.dataset.model import Options, restore
from specrec.errors import InputError
from specrec.files.atomic import replacing
from specrec.files.fingerprints import digest_files
from specrec.planning.job import Job
from specrec.store.hdf5 import create_file


@dataclass(frozen=True)
class Task:
    results: Path
    job: Job

    @property
    def settings(self) -> dict[str, Any]:
        return self.job.settings

    @property
    def options(self) -> Options:
        return restore(Options, self.settings["options"])

    @property
    def outputs(self) -> list[Path]:
        return [self.results / output for output in self.job.outputs]

    def inputs(self, role: str) -> list[Path]:
        return [self.results / path for path in self.job.inputs.get(role, [])]

    @contextmanager
    def create(self) -> Iterator[h5py.File]:
        """The job's HDF5 file, which appears only once it is whole."""
        job = self.job
        fingerprints = {
            "key": job.key,
            "code": job.code,
            "inputs": job.inputs,
            "sources": [[Path(path).name, digest] for path, digest in job.digests.items()],
        }
        provenance = {
            "rule": job.rule,
            "settings": json.dumps(job.settings),
            "fingerprints": json.dumps(fingerprints),
        }
        with replacing(self.outputs[0]) as partial:
            with create_file(partial, provenance) as file:
                yield file
            self._check_sources()

    def _check_sources(self) -> None:
        """A job may wait long in a queue, and its output is named after the content planned."""
        found = digest_files(map(Path, self.job.digests))
        for path, digest in self.job.digests.items():
            if found.get(Path(path), "") != digest:
                raise InputError(f"{path} changed during the run. Run the same command again.")
