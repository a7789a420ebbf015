"""What the Snakefile asks of the plan, so that its rules hold no logic."""

import math
import sys
from collections.abc import Callable, Mapping
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from snakemake.io import ancient

from specrec.errors import InputError, MissingLibraryError
from specrec.planning.job import GALLERY, KEYED_NAME, Job, job_file
from specrec.planning.messages import STARTED, tell
from specrec.planning.results_folder import (
    lock_results,
    withdraw_stale_outputs,
    write_job_files,
)

# Loaded on use: a job on a cluster reads this Snakefile too, and plans nothing.
_TARGETS = {
    "all": "specrec.planning.targets:plan_all",
    "paper": "specrec.planning.paper_jobs:plan_paper",
}


_JOB_ENVIRONMENT = [
    # Snakemake limits the threads of BLAS and OpenMP, but does not know OpenCV.
    "OPENCV_FOR_THREADS_NUM=1",
    # Otherwise glibc returns each large temporary array to the kernel, which can triple the time.
    f"MALLOC_MMAP_THRESHOLD_={32 * 2**20}",
    f"MALLOC_TRIM_THRESHOLD_={256 * 2**20}",
]


class Plan:
    """Plans a target when Snakemake first needs it, and answers for each rule's jobs.

    A `rule` argument names a stage, after its folder if no wildcard gives that: "paper/some_stage".
    """

    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        self._values = config
        self._workflow = workflow
        self.results = Path(config.get("results") or "results").expanduser()
        stage = [sys.executable, "-P", "-m", "specrec.stages", str(self.results)]
        self.command = ["env", *_JOB_ENVIRONMENT, *stage]
        self._targets: dict[str, list[Job]] = {}
        self._jobs: dict[tuple[str, str, str | None], Job] = {}

    def target(self, name: str) -> Callable[..., list[str]]:
        def published(wildcards: Any) -> list[str]:
            jobs = [job for job in self._planned(name) if job.is_published]
            # `identify` reads what the gallery's index names, so that is wanted too.
            indexed = (job.inputs.values() for job in jobs if job.outputs[0].endswith(GALLERY))
            wanted = [*(job.outputs for job in jobs), *chain.from_iterable(indexed)]
            return [str(self.results / path) for paths in wanted for path in paths]

        return published

    def job_file(self, rule: str) -> Callable[..., str]:
        def path(wildcards: Any) -> str:
            job = self._job(rule, wildcards)
            file = str(self.results / job_file(job.folder, job.key))
            return file if job.is_published else ancient(file)

        return path

    def inputs(self, rule: str) -> Callable[..., list[str]]:
        def paths(wildcards: Any) -> list[str]:
            inputs = self._job(rule, wildcards).inputs.values()
            files = (str(self.results / path) for group in inputs for path in group)
            # Where a name follows from the content, the date says nothing.
            return [
                ancient(file) if KEYED_NAME.fullmatch(Path(file).name) else file for file in files
            ]

        return paths

    def memory(self, rule: str) -> Callable[..., int]:
        """Megabytes, doubled on each retry."""
        return lambda wildcards, attempt: math.ceil(
            self._job(rule, wildcards).memory_mb * 2 ** (attempt - 1)
        )

    def minutes(self, rule: str) -> Callable[..., int]:
        """Leaves room for a slow node, a slow disk and compiling, and doubles on each retry."""
        return lambda wildcards, attempt: math.ceil(
            (1 + self._job(rule, wildcards).seconds * 5 / 60) * 2 ** (attempt - 1)
        )

    def _job(self, rule: str, wildcards: Any) -> Job:
        fixed, _, rule = rule.rpartition("/")
        folder, key = wildcards.get("dataset", fixed), wildcards.get("key")
        if self._workflow.is_main_process:
            self._planned("paper" if folder.split("/")[0] == "paper" else "all")
            return self._jobs[rule, folder, key]
        return Job.read(self.results / job_file(folder, key))

    def _planned(self, name: str) -> list[Job]:
        if name not in self._targets:
            try:
                self._targets[name] = jobs = self._plan(name)
            except (InputError, MissingLibraryError, OSError) as error:
                tell(f"error: {error}")
                raise SystemExit(2) from None
            for job in jobs:
                self._jobs[job.rule, job.folder, None if job.is_published else job.key] = job
        return self._targets[name]

    def _plan(self, name: str) -> list[Job]:
        from specrec.config import parse_config

        config = parse_config(self._values)
        config.check_places(name)
        workflow = self._workflow
        executes = workflow.executor_plugin is not None and not workflow.dryrun
        if executes:
            lock_results(self.results.resolve())
            print(STARTED, file=sys.stderr)
        jobs = resolve_name(_TARGETS[name])(config, tell)
        if executes:
            withdraw_stale_outputs(self.results, jobs)
        write_job_files(self.results, jobs)
        return jobs
