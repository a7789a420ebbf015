"""Nothing else loads the scripts, so a renamed function would break them unnoticed."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["benchmarks", "training"])
def test_every_script_imports(name):
    for extra in ("torch", "transformers"):
        pytest.importorskip(extra)
    folder = Path(__file__).parents[1] / name
    modules = ", ".join(path.stem for path in folder.glob("*.py"))
    subprocess.run([sys.executable, "-c", f"import {modules}"], cwd=folder, check=True)
