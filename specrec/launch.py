"""Starting the packaged workflow, and showing its progress without its chatter."""

import ctypes
import hashlib
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from specrec.config import Config
from specrec.files.atomic import write_text
from specrec.planning.job import KEY_LENGTH, LOGS, job_file
from specrec.planning.messages import MESSAGE, STARTED

_PACKAGE = Path(__file__).parent
_PROGRESS = re.compile(r"(\d+) of (\d+) steps \(")
_FAILED_LOG = re.compile(r"\s+log: (.*) \(check log file\(s\) for error details\)")
_OWN_LOG = re.compile(r"Complete log\(s\): (.*\.snakemake\.log)")
_CARRY_ON = "Finished work is kept: run the same command again to carry on."
_PR_SET_PDEATHSIG = 1


@dataclass
class Outcome:
    status: int = 0
    executed: bool = False  # false for a dry run, a listing or a refusal


def workflow_folder() -> Path:
    """Inside the package in a wheel, and beside it in a clone."""
    inside = _PACKAGE / "workflow"
    return inside if inside.is_dir() else _PACKAGE.parent / "workflow"


def run_workflow(
    target: str, config: Config, *, cores: int | None, slurm: bool, arguments: Sequence[str]
) -> Outcome:
    """Run Snakemake inside the results folder, so that no character of its path can upset it."""
    config.check_places(target)
    results, workflow = config.results.resolve(), workflow_folder()
    command: list[str | Path] = [sys.executable, "-P", "-m", "snakemake", target]
    command += ["--snakefile", workflow / "Snakefile", "--directory", results]
    if slurm:
        command += ["--profile", workflow / "profiles" / "slurm"]
    if cores or not slurm:
        command += ["--cores", str(cores or "all")]
    command += ["--configfile", _write_config(config, results), *arguments]
    watcher = _Watcher(results)
    interrupts: list[bool] = []
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, errors="replace", preexec_fn=_end_with_parent
    ) as process:
        # Ctrl-C reaches Snakemake too, which needs time to cancel its jobs.
        previous = signal.signal(signal.SIGINT, lambda *_: interrupts.append(True))
        try:
            watcher.follow(process.stderr or ())
        finally:
            signal.signal(signal.SIGINT, previous)
    if interrupts:
        print(f"\nInterrupted. {_CARRY_ON}", file=sys.stderr)
        return Outcome(128 + signal.SIGINT)
    if process.returncode:
        watcher.explain_failure()
    return Outcome(process.returncode, watcher.log is not None)


def _write_config(config: Config, results: Path) -> Path:
    """Among the jobs' files, where other nodes can read it and pruning removes it."""
    text = config.with_absolute_paths().model_copy(update={"results": Path()}).model_dump_json()
    path = results / job_file("", hashlib.sha256(text.encode()).hexdigest()[:KEY_LENGTH])
    write_text(path, text)
    return path


def _end_with_parent() -> None:
    """If this command is killed, Snakemake must not live on and hold the lock."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _reason(log: Path) -> str:
    """A job's own message, without what libraries printed before it."""
    text = log.read_text(encoding="utf-8", errors="replace")
    found = re.search(r"^error: .*", text, re.MULTILINE | re.DOTALL)
    return found[0] if found else text


class _Watcher:
    """Sorts Snakemake's lines into the log, the progress display and messages."""

    def __init__(self, results: Path) -> None:
        self._results = results
        self._log_path = results / LOGS / "snakemake.log"
        self.log: TextIO | None = None  # opened only once the folder is this run's
        self._recent: list[str] = []
        self._failed_logs: dict[str, None] = {}
        self._explained = False
        self._tenths = -1

    def follow(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._recent = [*self._recent[-24:], line]
            if line.startswith(STARTED) and self.log is None:
                self._log_path.parent.mkdir(parents=True, exist_ok=True)
                self.log = self._log_path.open("w", encoding="utf-8", buffering=1)
            elif line.startswith(MESSAGE):
                self._explained |= line.startswith(f"{MESSAGE}error")
                print(line.removeprefix(MESSAGE), end="", file=sys.stderr)
            elif found := _PROGRESS.match(line):
                self._show_progress(*map(int, found.groups()))
            elif found := _FAILED_LOG.match(line):
                self._failed_logs[found[1]] = None
            elif found := _OWN_LOG.match(line):
                Path(found[1]).unlink(missing_ok=True)  # it repeats ours, and one a run piles up
            if self.log:
                self.log.write(line)
        if self.log:
            self.log.close()

    def explain_failure(self) -> None:
        if self._explained:
            return
        logs = (self._results / name for name in self._failed_logs)
        reasons = "".join(dict.fromkeys(_reason(log) for log in logs if log.exists()))
        print(f"\n{reasons or ''.join(self._recent)}", end="", file=sys.stderr)
        if self.log:
            print(
                f"The run has stopped. {_CARRY_ON} Snakemake's log is {self._log_path}",
                file=sys.stderr,
            )

    def _show_progress(self, done: int, total: int) -> None:
        tenths = 10 * done // total
        if sys.stderr.isatty():
            bar = "#" * (30 * done // total)
            end = "\n" if done == total else ""
            print(f"\r[{bar:<30}] {done} of {total} jobs", end=end, file=sys.stderr, flush=True)
        elif tenths > self._tenths:
            print(f"{done} of {total} jobs done", file=sys.stderr)
        self._tenths = tenths
