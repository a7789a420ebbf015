"""Fingerprints of code: Snakemake does not notice an edit to an imported module."""

import hashlib
import re
from functools import cache
from pathlib import Path

SEARCH_MODULE = "specrec.pose.search"

_ROOT = Path(__file__).parents[2]
# Parsing every module would take longer than the rest of planning. The formatter keeps imports
# in this shape, and a test compares the result with the syntax tree's.
_IMPORT = re.compile(r"^ *(?:import (specrec\S*)|from (specrec\S*) import (\([^)]*|.*))", re.M)


@cache
def code_fingerprint(*modules: str, unused: str | None = None) -> str:
    """Digest these modules, all of specrec that they import, and the templates beside them.

    Modules whose names start with `unused` are not followed.
    """
    reached, waiting = set(), list(modules)
    while waiting:
        module = waiting.pop()
        if module not in reached and not (unused and module.startswith(unused)):
            reached.add(module)
            waiting += imports_of(module)
    digest = hashlib.sha256()
    for module in sorted(reached):
        digest.update(_source(module))
    return digest.hexdigest()[:32]


@cache
def imports_of(module: str) -> set[str]:
    """The modules of specrec that one imports, inside functions too."""
    named = set()
    for plain, package, members in _IMPORT.findall(_path(module).read_text(encoding="utf-8")):
        named |= {plain, package, *(f"{package}.{name}" for name in re.findall(r"\w+", members))}
    return {name for name in named if name.startswith("specrec.") and _path(name).is_file()}


def _path(module: str) -> Path:
    return _ROOT / f"{module.replace('.', '/')}.py"


@cache
def _source(module: str) -> bytes:
    """A module's text, with the files that share its stem, such as page.html beside page.py."""
    path = _path(module)
    return b"".join(each.read_bytes() for each in sorted(path.parent.glob(f"{path.stem}.*")))
