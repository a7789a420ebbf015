"""gallery.json, in today's format whichever release wrote it."""

from pathlib import Path
from typing import Any

from specrec.errors import InputError
from specrec.files.atomic import read_record
from specrec.files.weights import NO_SEGMENTER
from specrec.store.hdf5 import check_version
from specrec.store.names import GALLERY

_FEW_VIEWS = (
    "This gallery was enrolled by an earlier release, and knows its objects {views}. "
    "Enrolling it again with `registration: auto` would add all other viewpoints."
)
_VIEWS = {
    "frontal": "from the front only",
    "landmarks": "from the front only",
    "turntable": "upright only",
}


def read_index(folder: Path) -> dict[str, Any]:
    path = folder / GALLERY
    if not path.is_file():
        inside = ", ".join(str(each.parent) for each in sorted(folder.glob(f"*/{GALLERY}")))
        hint = f"Did you mean {inside}?" if inside else "`specrec run` makes one in DIR/<dataset>."
        raise InputError(f"{folder} holds no finished gallery. {hint}")
    if not (index := read_record(path)):
        raise InputError(f"{path} is damaged. Repeat the `specrec run` that made it.")
    check_version(path, index["format_version"])
    return _from_format_1(index) if index["format_version"] == 1 else index | {"notes": []}


def _from_format_1(index: dict[str, Any]) -> dict[str, Any]:
    options = index["options"]
    registration = {"auto": "frontal"}.get(options["registration"], options["registration"])
    return index | {
        "options": options | {"registration": registration},
        "materials": [options["material"]],
        "segmenter": NO_SEGMENTER,
        "notes": [_FEW_VIEWS.format(views=_VIEWS[registration])] if registration in _VIEWS else [],
    }
