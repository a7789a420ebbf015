"""JSON files of a known shape."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from specrec.dataset.cells import UnreadableError, read_text
from specrec.dataset.listing import Listing
from specrec.dataset.paths import shown


def read_json[Content](listing: Listing, path: Path, shape: TypeAdapter[Content]) -> Content | None:
    """None if there is no such file, or once its first fault has been reported."""
    if not path.is_file():
        return None
    file = shown(path, listing.folder)
    try:
        return shape.validate_json(read_text(path))
    except UnreadableError as error:
        listing.report(file, error.problem.problem, error.problem.remedy)
    except ValidationError as error:
        first = error.errors()[0]
        place = f" at {'/'.join(map(str, first['loc']))}" if first["loc"] else ""
        problem = f"it is not in BOP's format{place} ({first['msg']})"
        listing.report(file, problem, "Correct it, or restore it from its archive")
    return None
