"""Recognise shiny and transparent objects from their 3D scans, under unknown light."""

from importlib import import_module
from typing import Any

# Every job imports this package, so a public name loads its libraries only on first use.
_HOMES = {
    "Explanation": "specrec.methods.base",
    "Gallery": "specrec.gallery",
    "InputError": "specrec.errors",
    "Method": "specrec.methods.base",
    "Scores": "specrec.methods.base",
    "Verdict": "specrec.methods.base",
    "fit_lighting": "specrec.papers.shirdhonkar2005.fit",
    "harmonic_basis": "specrec.lighting.basis",
    "read_evidence": "specrec.results",
    "read_predictions": "specrec.results",
    "real_harmonics": "specrec.lighting.harmonics",
    "workflow_folder": "specrec.launch",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'specrec' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
