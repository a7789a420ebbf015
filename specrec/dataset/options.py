"""dataset.yaml."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import yaml

from specrec.dataset.cells import UnreadableError, column_name, read_text
from specrec.dataset.model import Problem
from specrec.dataset.paths import find_named
from specrec.dataset.sheets import parse_number
from specrec.dataset.spelling import suggest
from specrec.files.records import Options
from specrec.scene import Material, Registration

_AXES = ("x", "y", "z", "-x", "-y", "-z")
_CHOICES = {
    "registration": get_args(Registration),
    "material": get_args(Material),
    "encoding": ("srgb", "linear"),
    "up": _AXES,
    "front": _AXES,
    "normal_y": ("up", "down"),
    "references": ("none",),
    "find": ("one", "all"),
}
_KEYS = (*_CHOICES, "pixel_size")


def read_options(folder: Path, defaults: Options, problems: list[Problem]) -> Options:
    """A layout's defaults, overridden by whatever is valid in the folder's dataset.yaml."""
    path = find_named(folder, "dataset", (".yaml", ".yml"), problems)
    if path is None:
        return defaults
    try:
        entries = _read_entries(path)
    except UnreadableError as error:
        problems.append(error.problem)
        return defaults

    given: dict[str, Any] = {}
    for line, key, text in entries:
        try:
            if key in given:
                raise ValueError(f"{key} is set twice", "Keep one")
            if key not in _KEYS:
                remedy = suggest(key, _KEYS, f"The keys are {', '.join(_KEYS)}")
                raise ValueError(f"{key!r} is not a key", remedy)
            if text not in ("", "null", "~"):
                given[key] = _read_size(text) if key == "pixel_size" else _read_choice(key, text)
        except ValueError as error:
            problems.append(Problem(path.name, error.args[0], error.args[1], line))

    # Naming one axis can take the other's default. The scan is then turned about x, which is how
    # z-up programs relate to y-up ones.
    given.setdefault("front", {"z": "-y", "-z": "y"}.get(given.get("up", ""), defaults.front))
    given.setdefault("up", {"-y": "z", "y": "-z"}.get(given["front"], defaults.up))
    if given["up"][-1] == given["front"][-1]:
        problems.append(Problem(path.name, "up and front lie along one axis", "Change one of them"))
        del given["up"], given["front"]
    return replace(defaults, **given)


def _read_entries(path: Path) -> list[tuple[int, str, str]]:
    """Line, key and value as typed: YAML's own types would make `1e-3` text and drop repeats."""
    remedy = "Write one `key: value` on each line, with a space after the colon"
    try:
        root = yaml.compose(read_text(path), yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else None
        raise UnreadableError(path, "it is not valid YAML", remedy, line) from error
    if root is None or root.value == "":
        return []
    if not isinstance(root, yaml.MappingNode):
        raise UnreadableError(path, "it holds no keys", remedy)
    entries = []
    for key, value in root.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode) or not isinstance(value, yaml.ScalarNode):
            raise UnreadableError(path, "a key holds a list or further keys", remedy, line)
        entries.append((line, column_name(key.value), value.value.strip().casefold()))
    return entries


def _read_choice(key: str, text: str) -> str:
    choice = text.removeprefix("+")
    if choice not in _CHOICES[key]:
        remedy = f"Use one of {', '.join(_CHOICES[key])}, or leave the key out"
        raise ValueError(f"{key} cannot be {text!r}", remedy)
    return choice


def _read_size(text: str) -> float:
    try:
        size = parse_number(text)
    except ValueError:
        size = 0
    if size <= 0:
        raise ValueError(
            f"pixel_size cannot be {text!r}", "Give a positive number of scan units, with no unit"
        )
    return size
