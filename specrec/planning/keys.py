"""Making jobs, each keyed by its code, settings, inputs and the content of its source files."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from specrec.planning.code import code_fingerprint
from specrec.planning.costs import Cost
from specrec.planning.job import KEY_LENGTH, LOGS, Job


@dataclass
class JobList:
    """The jobs that write into one folder of the results."""

    folder: str = ""
    digests: Mapping[Path, str] = field(default_factory=dict)
    unused_code: str | None = None
    jobs: list[Job] = field(default_factory=list)

    def add(
        self,
        rule: str,
        outputs: Sequence[str],
        cost: Cost,
        *,
        inputs: Mapping[str, Sequence[Job]] | None = None,
        settings: Mapping[str, Any] | None = None,
        sources: Any = None,
        code: Sequence[str] = (),
    ) -> Job:
        """Plan a job. Its `outputs` lie in the folder, and `{key}` in them stands for its key."""
        inputs, settings = inputs or {}, dict(settings or {})
        digests: dict[str, str] = {}

        def content(value: Any) -> Any:
            if not isinstance(value, Path):
                return vars(value)
            digest = digests[str(value)] = self.digests.get(value, "")
            return [digest, value.suffix.lower()]  # the suffix chooses the reader

        fingerprint = code_fingerprint(f"specrec.stages.{rule}", *code, unused=self.unused_code)
        upstream = {role: [job.key for job in jobs] for role, jobs in inputs.items()}
        recipe = [self.folder, list(outputs), fingerprint, settings, upstream, sources]
        key = hashlib.sha256(json.dumps(recipe, default=content).encode()).hexdigest()[:KEY_LENGTH]
        named = [output.format(key=key) for output in outputs]
        log = PurePosixPath(named[0]).with_suffix("") if key in named[0] else rule
        job = Job(
            rule,
            key,
            self.folder,
            [str(PurePosixPath(self.folder, output)) for output in named],
            str(PurePosixPath(LOGS, self.folder, f"{log}.log")),
            {role: [job.outputs[0] for job in jobs] for role, jobs in inputs.items()},
            settings,
            sources,
            digests,
            fingerprint,
            cost.seconds,
            cost.memory_mb,
        )
        self.jobs.append(job)
        return job
