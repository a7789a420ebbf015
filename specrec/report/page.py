"""report.html: the datasets' parts, and what made the run."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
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
    "open3d",
    "open3d-cpu",
    "imageio",
    "opencv-python-headless",
    "matplotlib",
)


@dataclass
class StageTime:
    jobs: int = 0
    seconds: float = 0.0
    peak_mb: float = 0.0


def render_page(
    sections: Sequence[Mapping[str, str]],
    settings: Mapping[str, Any],
    times: Mapping[tuple[str, str], StageTime],
) -> str:
    """`sections` have a `dataset`, and HTML as `answer` and `details`.

    `times` are by stage and method.
    """
    installed = {name: found.version for name in _LIBRARIES for found in distributions(name=name)}
    versions = {"Python": platform.python_version()} | installed
    return template("page.html").render(
        sections=sections, settings=settings, times=times, versions=versions
    )
