"""The `specrec` command. It only parses; specrec.commands has a module for each subcommand."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from specrec.errors import InputError, MissingLibraryError


def main(argv: Sequence[str] | None = None) -> int:
    # Or a fifth of the time goes on scanning imports and the sheets' rows.
    gc.set_threshold(100_000)
    words = list(sys.argv[1:] if argv is None else argv)
    passed_on: list[str] = []
    if words[:1] in (["run"], ["paper"]) and "--" in words:
        split = words.index("--")
        words, passed_on = words[:split], words[split + 1 :]
    arguments = _parser().parse_args(_attach_negative_values(words))
    arguments.snakemake = passed_on
    try:
        return import_module(f"specrec.commands.{arguments.command}").main(arguments)
    except (InputError, MissingLibraryError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="specrec", description="Recognise shiny and transparent objects from their 3D scans."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, epilog=epilog)

    rest = "Words after -- go to Snakemake, as in: -- --dry-run"
    run = command("run", "recognise every photo of some datasets, and tabulate the rates", rest)
    run.add_argument("datasets", nargs="*", type=Path, metavar="DATASET", help="default: the demo")
    run.add_argument(
        "--methods",
        metavar="A,B",
        help="names, or module:Class (default: all that suit the material but harmonic_delta)",
    )
    run.add_argument(
        "--compare",
        action="append",
        type=Path,
        metavar="FILE",
        help="another system's BOP results, for the same table; may be repeated",
    )
    paper = command("paper", "regenerate both papers' tables and figures", rest)
    for each in (run, paper):
        each.add_argument("--out", type=Path, metavar="DIR", help="default: results")
        each.add_argument("--cores", type=_positive, metavar="N", help="default: all")
        each.add_argument("--slurm", action="store_true", help="submit the jobs to SLURM")

    check = command("check", "list a dataset's problems, and say how it was understood")
    check.add_argument("dataset", type=Path, metavar="DATASET")
    check.add_argument("--pictures", type=Path, metavar="DIR", help="draw every scan as understood")
    check.add_argument("--all", action="store_true", help="list more than the first 100 problems")
    for each in (run, paper, check):
        each.add_argument("--config", type=Path, metavar="FILE", help="settings, in YAML")

    identify = command("identify", "say which object of a finished run's gallery a photo shows")
    add = identify.add_argument
    add("photos", nargs="+", metavar="PHOTO", help="or a folder of photos")
    add("--gallery", type=Path, required=True, metavar="DIR/DATASET", help="as in results/shelf")
    add("--protocol", metavar="NAME", help="needed if the gallery has several")
    add("--method", metavar="NAME", help="default: relight")
    add("--box", type=_numbers, metavar="X,Y,W,H", help="round the object, in pixels; may be loose")
    add("--camera", type=_numbers, metavar="FX,FY,CX,CY", help="default: from EXIF, or estimated")
    add("--all", action="store_true", help="find every gallery object in the photo")
    add("--light", type=_numbers, metavar="X,Y,Z", help="towards the lamp, for the method glass")
    add("--mask", type=Path, metavar="FILE", help="an image that is non-zero on the object")
    add("--landmarks", type=_numbers, metavar="X,Y,X,Y,...", help="in the order of their names")
    add("--top", type=_positive, default=5, metavar="K", help="candidates to show (default: 5)")
    add("--pictures", type=Path, metavar="DIR", help="draw the evidence for each photo there")
    add("--json", action="store_true", help="print JSON")
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # too slow to import for every command

        print(f"specrec {version('specrec')}")
        parser.exit()


def _attach_negative_values(words: Sequence[str]) -> list[str]:
    """argparse would take the value in `--light -1,0,1` for an option."""
    attached: list[str] = []
    for word in words:
        if attached and attached[-1] in ("--light", "--landmarks", "--box", "--camera"):
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not numbers between commas") from None
