"""Fingerprints of code: Snakemake does not notice an edit to an imported module."""

import ast
import hashlib
import re
import sys
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

SEARCH_MODULE = "specrec.pose.atlas"

_ROOT = Path(__file__).parents[2]
_USERS_FILES: dict[str, Path] = {}  # of modules that may not have been imported yet
# Parsing every module would take longer than the rest of planning. The formatter keeps imports
# in this shape, and a test compares the result with the syntax tree's.
_IMPORT = re.compile(r"^ *(?:import (specrec\S*)|from (specrec\S*) import (\([^)]*|.*))", re.M)


@cache
def code_fingerprint(*modules: str, unused: str | None = None) -> str:
    """Digest these modules, what they import of specrec and of their own, and files beside them.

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
    """The modules that one imports from specrec or from its author's code, inside functions too."""
    text, named = _path(module).read_text(encoding="utf-8"), set()
    if root := import_root(module):
        return _users_imports(module, text, Path(root))
    for plain, package, members in _IMPORT.findall(text):
        named |= {plain, package, *(f"{package}.{name}" for name in re.findall(r"\w+", members))}
    return {name for name in named if name.startswith("specrec.") and _path(name).is_file()}


def import_root(module: str) -> str | None:
    """The folder from which a user's module was imported. None for specrec's own."""
    if module.startswith("specrec."):
        return None
    path = _path(module)
    return str(path.parents[module.count(".") + (path.stem == "__init__")])


def _users_imports(module: str, text: str, root: Path) -> set[str]:
    package = module if _path(module).stem == "__init__" else module.rpartition(".")[0]
    named = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            named |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                home = resolve_name("." * node.level + (node.module or ""), package)
                named |= {home, *(f"{home}.{alias.name}" for alias in node.names)}
    found = {name for name in named if name.startswith("specrec.") and _path(name).is_file()}
    is_installed = root.name in ("site-packages", "dist-packages")  # beside other people's code
    for name in named:
        top, stem = name.partition(".")[0], root / name.replace(".", "/")
        if top != "specrec" and (top == module.partition(".")[0] or not is_installed):
            for path in filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]):
                _USERS_FILES[name] = path
                found.add(name)
    return found


def _path(module: str) -> Path:
    if module.startswith("specrec."):
        return _ROOT / f"{module.replace('.', '/')}.py"
    return _USERS_FILES.get(module) or Path(sys.modules[module].__file__ or "")


@cache
def _source(module: str) -> bytes:
    """A module's text, with the files that share its stem, such as page.html beside page.py."""
    path = _path(module)
    beside = sorted(path.parent.glob(f"{path.stem}.*"))
    return b"".join(each.read_bytes() for each in beside if each.is_file())
