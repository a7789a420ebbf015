"""A logger plugin for Snakemake: photos done and time left on the terminal, the rest in a file."""

import re
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from logging import ERROR, LogRecord
from pathlib import Path

from snakemake.logging import DefaultFormatter
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from specrec.errors import capped
from specrec.planning.job import Job


class Progress:
    """A photo is done when the last job of its batch is."""

    def __init__(self, due: Sequence[Job]) -> None:
        self._waiting = {job.log: job for job in due}
        self._jobs, self._work = len(due), sum(job.seconds for job in due)
        self._photos = {_batch(job): job.photos for job in due if job.photos}
        self._unfinished = Counter(map(_batch, due))
        self._done = 0.0

    def finish(self, log: str) -> None:
        if job := self._waiting.pop(log, None):
            self._unfinished[_batch(job)] -= 1
            self._done += job.seconds

    @property
    def share(self) -> float:
        return self._done / self._work if self._waiting else 1

    def describe(self, elapsed: float) -> str:
        parts = [f"{self._jobs - len(self._waiting):,} of {self._jobs:,} jobs"]
        if self._photos:
            done = sum(
                count for batch, count in self._photos.items() if not self._unfinished[batch]
            )
            parts.insert(0, f"{done:,} of {sum(self._photos.values()):,} photos")
        if 0 < self.share < 1:
            left = elapsed * (1 - self.share) / self.share
            parts.append(
                f"about {left:.0f} s left" if left < 90 else f"about {left / 60:.0f} min left"
            )
        return ", ".join(parts)


class Watcher:
    """Follows one run's log records."""

    def __init__(self, results: Path, log: Path) -> None:
        self.log, self.has_started = log, False
        self._results, self._formatter = results, DefaultFormatter()
        self._progress, self._start, self._tenths = Progress([]), 0.0, 0
        self._logs: dict[int, list[str]] = {}  # by job id
        self._due: list[Job] = []
        self._failed: list[str] = []
        self._errors: list[str] = []

    def note(self, record: LogRecord) -> None:
        fields, text = vars(record), self._formatter.format(record)
        event = fields.get("event")
        if "due" in fields:  # the folder is now this run's
            self.log.parent.mkdir(parents=True, exist_ok=True)
            self.log.write_text("")
            self.has_started, self._start = True, time.monotonic()
            self._due += fields["due"]
        elif event == LogEvent.RUN_INFO:  # `--until` leaves some rules out
            self._progress = Progress([job for job in self._due if job.rule in fields["stats"]])
        elif event == LogEvent.JOB_INFO:
            self._logs[fields["jobid"]] = fields["log"]
        elif event == LogEvent.JOB_FINISHED:
            for log in self._logs.pop(fields["job_id"], []):
                self._progress.finish(log)
                self._show()
        elif event == LogEvent.JOB_ERROR:
            self._failed += fields["log"]
        if record.levelno >= ERROR:
            self._errors.append(text)
        if self.has_started:
            with self.log.open("a", encoding="utf-8") as file:
                print(text, file=file)

    def failure(self) -> str:
        """The failed jobs' own messages, or else Snakemake's."""
        logs = (self._results / name for name in self._failed)
        reasons = [reason for log in logs if log.exists() and (reason := _reason(log))]
        return "\n".join(capped(list(dict.fromkeys(reasons or self._errors)), 5))

    def _show(self) -> None:
        share, text = self._progress.share, self._progress.describe(time.monotonic() - self._start)
        if sys.stderr.isatty():
            bar, end = "#" * int(20 * share), "\n" if share == 1 else ""
            print(f"\r[{bar:<20}] {text}\033[K", end=end, file=sys.stderr, flush=True)
        elif int(10 * share) > self._tenths:
            print(text, file=sys.stderr)
        self._tenths = int(10 * share)


class LogHandler(LogHandlerBase):
    watcher: Watcher  # set by the launcher, since Snakemake itself makes the handler
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def emit(self, record: LogRecord) -> None:
        with suppress(OSError):  # a full disk must not hide the job's own message
            self.watcher.note(record)


def _batch(job: Job) -> tuple[str | None, str | None]:
    return job.wildcards.get("dataset"), job.wildcards.get("batch")


def _reason(log: Path) -> str:
    """A job's own message, without what libraries printed before it."""
    text = log.read_text(encoding="utf-8", errors="replace").strip()
    found = re.search(r"^error: .*", text, re.MULTILINE | re.DOTALL)
    return found[0] if found else text
