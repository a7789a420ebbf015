"""Describing jobs, each with a key of its code, its settings and its sources' content."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from specrec.files.fingerprints import digest_value
from specrec.planning.code import code_fingerprint
from specrec.planning.costs import Cost
from specrec.planning.job import Job


@dataclass
class JobList:
    """Jobs that share a dataset, or that belong to none."""

    folder: str = ""
    digests: Mapping[Path, str] = field(default_factory=dict)
    unused_code: str | None = None
    import_roots: list[str] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)

    def add(
        self,
        rule: str,
        cost: Cost,
        settings: Mapping[str, Any],
        *,
        sources: Any = None,
        members: Mapping[str, str] | None = None,
        retired: Mapping[str, list[str]] | None = None,
        code: Sequence[str] = (),
        **wildcards: str,
    ) -> None:
        """`code` names modules that the stage loads by name."""
        read: dict[str, str] = {}
        content = self.digest(sources, read)
        fingerprint = code_fingerprint(f"specrec.stages.{rule}", *code, unused=self.unused_code)
        job = Job(
            rule,
            {"dataset": self.folder, **wildcards} if self.folder else wildcards,
            digest_value([fingerprint, settings, retired, None if members else content]),
            fingerprint,
            dict(settings),
            sources,
            dict(members or {}),
            dict(retired or {}),
            read,
            cost.seconds,
            cost.memory_mb,
            import_roots=self.import_roots,
        )
        self.jobs.append(job)

    def digest(self, sources: Any, read: dict[str, str] | None = None) -> str:
        """Files count by their content, not their place. `read` collects their digests."""

        def content(value: Any) -> Any:
            if not isinstance(value, Path):
                return vars(value)
            digest = self.digests.get(value, "")
            if read is not None:
                read[str(value)] = digest
            return [digest, value.suffix.lower()]  # the suffix chooses the reader

        return digest_value(sources, content)
