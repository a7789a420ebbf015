"""An aligner over stored objects."""

from collections.abc import Mapping
from typing import Any

from specrec.pose.aligner import Aligner
from specrec.pose.atlas import Atlas
from specrec.pose.settings import AlignmentSettings
from specrec.scene import Registration
from specrec.store.objects import Files, stored_searches, stored_shapes


def open_aligner(
    shapes: Files, enrolments: Files | None, registration: Registration, settings: Mapping[str, Any]
) -> Aligner:
    """Without `enrolments`, each object's views are rendered anew."""
    atlases = None
    if enrolments is not None:
        atlases = {name: Atlas(**arrays) for name, arrays in stored_searches(enrolments).items()}
    return Aligner(stored_shapes(shapes), atlases, registration, AlignmentSettings(**settings))
