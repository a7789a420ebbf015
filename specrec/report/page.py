"""report.html: the datasets' parts, and what made the run."""

import hashlib
import platform
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from specrec.report.markup import template

_LIBRARIES = (
    "specrec",
    "snakemake",
    "numpy",
    "scipy",
    "numba",
    "cvxpy",
    "h5py",
    "pandas",
    "trimesh",
    "pillow",
    "opencv-python-headless",
    "matplotlib",
)


@dataclass
class StageTime:
    jobs: int = 0
    seconds: float = 0.0
    peak_mb: float = 0.0


def render_page(
    sections: Sequence[Mapping[str, Any]],
    settings: Mapping[str, Any],
    times: Mapping[tuple[str, str], StageTime],
    command: str,
) -> str:
    """`sections` have a `dataset`, `is_demo`, the parts of `render_section`, and its `photos`.

    `times` are by stage and method.
    """
    installed = {name: found.version for name in _LIBRARIES for found in distributions(name=name)}
    script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    return template("page.html").render(
        sections=sections,
        settings=settings,
        times=times,
        versions={"Python": platform.python_version()} | installed,
        command=command,
        date=datetime.now().astimezone(),
        script=script,
        script_digest=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
