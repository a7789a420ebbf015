"""A matcher over stored objects."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from specrec.recognition.matcher import Matcher
from specrec.scene import Registration
from specrec.store.objects import (
    Files,
    stored_enrolments,
    stored_masks,
    stored_models,
    stored_shapes,
)


def open_matcher(
    method: Mapping[str, Any],
    registration: Registration,
    protocol: str,
    files: Mapping[str, Files],
) -> Matcher:
    """`method` has a `class` and its `settings`; `files` has shapes, enrolments and any models."""
    chosen = resolve_name(method["class"])(**method["settings"])
    return Matcher(
        chosen,
        registration,
        stored_shapes(files["shapes"]),
        stored_enrolments(files["enrolments"], protocol),
        stored_models(files["models"], protocol, chosen) if files["models"] else None,
        stored_masks(files["shapes"]),
    )
