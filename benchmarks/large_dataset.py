"""Make a dataset for the scale benchmark. `--size 405` has ten times the pixels of the default."""

import argparse
import sys
from pathlib import Path
from typing import get_args

from specrec.demo.sketch import generate
from specrec.errors import InputError
from specrec.scene import Registration


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--objects", type=int, help="default: 200")
    parser.add_argument("--photos", type=int, help="default: 5000")
    parser.add_argument("--size", type=int, help="in pixels (default: 128)")
    parser.add_argument("--registration", choices=get_args(Registration), help="default: rig")
    parser.add_argument("--seed", type=int, help="default: 0")
    try:
        generate(**vars(parser.parse_args()))
    except InputError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
