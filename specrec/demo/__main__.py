"""Render a dataset with Mitsuba 3: one of the embedded ones, or another gallery."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args

from specrec.demo.generator import generate
from specrec.demo.handheld import HANDHELD_RECIPES, Given, generate_handheld
from specrec.demo.measured import MEASURED_OBJECTS, generate_measured
from specrec.demo.recipes import RECIPES
from specrec.errors import InputError, MissingLibraryError


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m specrec.demo", description=__doc__)
    parser.add_argument(
        "name", choices=[*RECIPES, *HANDHELD_RECIPES, *MEASURED_OBJECTS], help="what to render"
    )
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--seed", type=int, help="gives other objects, poses and lights")
    parser.add_argument("--objects", type=int)
    parser.add_argument("--photos", type=int, help="in all (default: 4 for each object)")
    parser.add_argument("--size", type=int, help="of a photo, in pixels")
    parser.add_argument("--panoramas", type=Path, help="a folder of .hdr files to light queries")
    parser.add_argument(
        "--given", nargs="*", choices=get_args(Given), help="what a hand-held photo's row tells"
    )
    given = {
        key: value for key, value in vars(parser.parse_args(arguments)).items() if value is not None
    }
    name, folder = given.pop("name"), given.pop("folder")
    if name == "room" and "panoramas" not in given:
        parser.error("room needs --panoramas")
    if name in MEASURED_OBJECTS and given:
        parser.error(f"{name} takes no options")
    if "given" in given and name not in HANDHELD_RECIPES:
        parser.error(f"--given is for {', '.join(HANDHELD_RECIPES)}")
    if "objects" in given:
        given.setdefault("photos", 4 * given["objects"])
    try:
        if name in MEASURED_OBJECTS:
            generate_measured(folder, name)
        elif name in HANDHELD_RECIPES:
            generate_handheld(folder, replace(HANDHELD_RECIPES[name], **given))
        else:
            generate(folder, replace(RECIPES[name], **given))
    except (InputError, MissingLibraryError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
