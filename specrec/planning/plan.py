"""What the rules ask of the plan, so that they hold no logic."""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.logging import logger

from specrec.errors import InputError, MissingLibraryError
from specrec.files.atomic import write_text
from specrec.planning.history import history_file
from specrec.planning.job import STATE, Job, job_file, job_name
from specrec.planning.lock import lock_results
from specrec.planning.processes import lift_default_rate_limit, stage_command
from specrec.planning.results_folder import clear_the_way, outdated_jobs, write_job_file
from specrec.store.names import GALLERY

Wildcards = dict[str, str]


class Plan:
    """Plans a target when Snakemake first needs it, and gives the rules their input functions.

    Keywords stand in for wildcards that a rule lacks.
    """

    def __init__(self, config: Mapping[str, Any], workflow: Any, rules: Any) -> None:
        self.results = Path(config.get("results") or "results").expanduser()
        self._config, self._workflow, self._rules = config, workflow, rules
        self._targets: dict[str, list[tuple[str, Wildcards]]] = {}
        self._matches: dict[tuple, dict[tuple, list[Wildcards]]] = {}
        self._files: dict[str, str] = {}  # by job name
        self._jobs: dict[str, Job] = {}  # by file

    def each(self, pattern: str | Path, **fixed: str) -> Callable[..., list[str]]:
        """The planned files of some rule's output `pattern` that agree with a job's wildcards."""

        def paths(wildcards: Any) -> list[str]:
            known = dict(wildcards.items()) | fixed
            shared = tuple(key for key in known if f"{{{key}}}" in str(pattern))
            matches = self._index(_target(known), str(pattern), shared)
            found = matches.get(tuple(known[key] for key in shared), [])
            return [str(pattern).format(**each) for each in found]

        return paths

    def job(self, rule: str, **fixed: str) -> Callable[..., str]:
        """The file with a job's settings and sources. It is new exactly if the job is due."""

        def path(wildcards: Any) -> str:
            known = dict(wildcards.items()) | fixed
            name = job_name(rule, known)
            if not self._workflow.is_main_process:
                return str(self.results / job_file(name))
            self._planned(_target(known))
            if name not in self._files:
                raise InputError(f"The datasets and settings call for no job {name}.")
            return self._files[name]

        return path

    def stage(self, wildcards: Any, input: Any) -> list[str]:
        """The command that hands a job's named inputs to the stage of its rule's name."""
        words = [
            f"{role}={path}"
            for role, paths in input.items()
            for path in ([paths] if isinstance(paths, str) else paths)
        ]
        methods = self._workflow.deployment_settings.deployment_method
        in_conda = any(method.name == "CONDA" for method in methods)
        return [*stage_command(self.results, in_conda=in_conda), *words]

    def memory(self, wildcards: Any, input: Any, attempt: int) -> int:
        """Megabytes, doubled on each retry."""
        return math.ceil(self._job(input.job).memory_mb * 2 ** (attempt - 1))

    def minutes(self, wildcards: Any, input: Any, attempt: int) -> int:
        """Leaves room for a slow node, a slow disk and compiling, and doubles on each retry."""
        return math.ceil((1 + self._job(input.job).seconds * 5 / 60) * 2 ** (attempt - 1))

    def _job(self, path: str) -> Job:
        return self._jobs.get(str(path)) or Job.read(Path(path))

    def _index(self, target: str, pattern: str, keys: tuple[str, ...]) -> dict:
        if (target, pattern, keys) not in self._matches:
            planned = self._planned(target)
            rules = {rule for rule, _ in planned}
            makers = {rule for rule in rules if pattern in getattr(self._rules, rule).output}
            matches = self._matches[target, pattern, keys] = defaultdict(list)
            for wildcards in (wildcards for rule, wildcards in planned if rule in makers):
                matches[tuple(wildcards[key] for key in keys)].append(wildcards)
        return self._matches[target, pattern, keys]

    def _planned(self, target: str) -> list[tuple[str, Wildcards]]:
        """Each job's rule and wildcards. A job on a cluster reads them, and plans nothing."""
        if target not in self._targets:
            listing = self.results / STATE / f"{target}.json"
            if self._workflow.is_main_process:
                try:
                    self._plan(target, listing)
                except (InputError, MissingLibraryError, OSError) as error:
                    _tell(f"error: {error}")
                    raise SystemExit(2) from None
            else:
                self._targets[target] = json.loads(listing.read_bytes())
        return self._targets[target]

    def _plan(self, target: str, listing: Path) -> None:
        from specrec.config import parse_config
        from specrec.planning.places import check_places
        from specrec.planning.targets import TARGETS

        config, results = parse_config(self._config), self.results
        check_places(config, target)
        executes = self._workflow.executor_plugin is not None and not self._workflow.dryrun
        if executes:
            lock_results(results.resolve())
            lift_default_rate_limit(self._workflow.scheduling_settings)
        datasets, closing = TARGETS[target](config, _tell)
        jobs = [job for each in (*datasets, closing) for job in each.jobs]
        self._targets[target] = [(job.rule, job.wildcards) for job in jobs]
        for job in jobs:
            self._name_files(job)
        due = {job.name: job for job in outdated_jobs(results, jobs)}
        if executes:
            for each in datasets:
                write_text(history_file(results, each.folder), json.dumps(vars(each.history)))
            write_text(listing, json.dumps(self._targets[target]))
            for note in clear_the_way(results, list(due.values())):
                _tell(note)
            logger.info("specrec holds the results folder", extra={"due": list(due.values())})
        for job in jobs:
            # A dry run must not disturb a real one.
            path = results / job_file(job.name if executes else f".dry-run/{job.name}")
            write_job_file(path, job, results, is_due=job.name in due)
            self._files[job.name] = str(path) if job.name in due else ancient(str(path))
            self._jobs[str(path)] = job

    def _name_files(self, job: Job) -> None:
        rule = getattr(self._rules, job.rule)
        job.log, *named = (
            str(Path(str(pattern).format(**job.wildcards)).relative_to(self.results))
            for pattern in (*rule.log, *rule.output)
        )
        job.outputs = named + job.outputs  # those that only some datasets have
        if job.rule == "write_gallery":  # Snakemake would delete it before it is replaced
            job.outputs.append(f"{job.wildcards['dataset']}/{GALLERY}")


def _target(wildcards: Wildcards) -> str:
    return "paper" if wildcards.get("dataset", "").split("/")[0] == "paper" else "all"


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
