"""The package agrees with the manual: its layers, and the names that it shows."""

import re
from pathlib import Path

from specrec.planning.code import imports_of

CLONE = Path(__file__).parents[1]


def read_layers():
    """Each subpackage's or top-level module's layer."""
    rows = re.findall(r"^\| (\d+) \|(.*?)\|", (CLONE / "docs/architecture.md").read_text(), re.M)
    return {name: int(layer) for layer, cell in rows for name in re.findall(r"`(\w+)", cell)}


def test_each_part_imports_only_from_lower_layers():
    layers = read_layers()
    modules = [path.relative_to(CLONE).with_suffix("") for path in CLONE.glob("specrec/**/*.py")]
    modules = [module for module in modules if module.parts[1] not in ("__init__", "__main__")]
    assert {module.parts[1] for module in modules} == layers.keys()
    upwards = [
        f"{module} imports {imported}"
        for module in modules
        for imported in imports_of(".".join(module.parts))
        for own, other in [(module.parts[1], imported.split(".")[1])]
        if own != other and layers[other] >= layers[own]
    ]
    assert not upwards


def test_the_manuals_imports_work():
    pages = "".join(path.read_text() for path in CLONE.glob("docs/**/*.md"))
    imports = set(re.findall(r"^from specrec\S* import .*", pages, re.M))
    assert imports
    exec("\n".join(imports), {})
