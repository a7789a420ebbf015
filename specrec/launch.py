"""Running the packaged workflow in this process."""

import io
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path

from snakemake.cli import args_to_api, parse_args
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from specrec import progress
from specrec.config import Config
from specrec.errors import InputError
from specrec.files.atomic import write_text
from specrec.files.fingerprints import digest_value
from specrec.planning.job import LOGS, STATE
from specrec.planning.places import check_places

_PACKAGE = Path(__file__).parent
_CARRY_ON = "Finished work is kept: run the same command again to carry on."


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
    check_places(config, target)
    results = config.results.resolve()
    words = [target, "--directory", str(results), "--configfile", _write_config(config, results)]
    LoggerPluginRegistry().register_plugin("specrec", progress)
    parser, options = snakemake_options(words, arguments, cores=cores, slurm=slurm)
    if not options.dryrun:
        options.logger = [*options.logger, "specrec"]
    watcher = progress.Watcher(results, results / LOGS / "snakemake.log")
    progress.LogHandler.watcher = watcher
    interrupts: list[bool] = []

    def interrupt(*_: object) -> None:
        interrupts.append(True)  # Snakemake catches it to cancel its jobs, and does not say so
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    succeeded = args_to_api(options, parser)
    if interrupts:
        print(f"\nInterrupted. {_CARRY_ON}", file=sys.stderr)
        return Outcome(128 + signal.SIGINT)
    if not succeeded:
        print(f"\n{watcher.failure()}", file=sys.stderr)
        if watcher.has_started:
            print(
                f"The run has stopped. {_CARRY_ON} Snakemake's log is {watcher.log}",
                file=sys.stderr,
            )
    return Outcome(int(not succeeded), watcher.has_started)


def snakemake_options(
    words: Sequence[str], arguments: Sequence[str], *, cores: int | None, slurm: bool
) -> tuple[ArgumentParser, Namespace]:
    """Ours, overridden by the user's `arguments`."""
    workflow = workflow_folder()
    words = [*words, "--snakefile", str(workflow / "Snakefile")]
    if slurm:
        words += ["--profile", str(workflow / "profiles" / "slurm")]
    if cores or not slurm:
        words += ["--cores", str(cores or "all")]
    parser, options = _parse([*words, *arguments])
    if slurm:
        # Snakemake would widen every group to `cores`, and forget the groups that go unnamed.
        if options.cores > 1:
            options.local_cores, options.cores = options.cores, 1
        options.group_components = _parse(words)[1].group_components | options.group_components
    return parser, options


def _parse(words: list[str]) -> tuple[ArgumentParser, Namespace]:
    with redirect_stderr(io.StringIO()) as chatter:
        try:
            return parse_args(words)
        except SystemExit as stop:
            if not stop.code:  # --help
                raise
            raise InputError(chatter.getvalue().rpartition("error: ")[2].strip()) from None


def _write_config(config: Config, results: Path) -> str:
    """Where other nodes can read it, under a name that a refused second run cannot disturb."""
    text = config.with_absolute_paths().model_copy(update={"results": Path()}).model_dump_json()
    path = results / STATE / "configs" / f"{digest_value(text)}.json"
    write_text(path, text)
    return str(path)
