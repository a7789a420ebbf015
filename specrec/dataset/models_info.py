"""models_info.json: the objects' diameters and symmetries, in BOP's format."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, PositiveFloat, TypeAdapter

from specrec.dataset.json_files import read_json
from specrec.dataset.listing import Listing
from specrec.dataset.model import ModelInfo

MODELS_INFO = "models_info.json"

Vector = tuple[FiniteFloat, FiniteFloat, FiniteFloat]


def _direction(axis: Vector) -> Vector:
    if not any(axis):
        raise ValueError("the axis is zero")
    return axis


class _Axis(BaseModel):
    axis: Annotated[Vector, AfterValidator(_direction)]
    offset: Vector = (0, 0, 0)


class _Entry(BaseModel):
    diameter: PositiveFloat | None = None
    symmetries_discrete: tuple[
        Annotated[tuple[FiniteFloat, ...], Field(min_length=16, max_length=16)], ...
    ] = ()
    symmetries_continuous: tuple[_Axis, ...] = ()


_SHAPE = TypeAdapter(dict[str, _Entry])


def read_models_info(listing: Listing, folder: Path) -> dict[str, ModelInfo]:
    """By the names in the file; empty if the folder has no such file."""
    return {
        name: ModelInfo(
            entry.diameter,
            entry.symmetries_discrete,
            tuple((each.axis, each.offset) for each in entry.symmetries_continuous),
        )
        for name, entry in (read_json(listing, folder / MODELS_INFO, _SHAPE) or {}).items()
    }


def models_info_entry(info: ModelInfo) -> dict[str, Any]:
    """One object's part of such a file."""
    axes = [{"axis": axis, "offset": point} for axis, point in info.continuous_symmetries]
    entry = {
        "diameter": info.diameter,
        "symmetries_discrete": info.discrete_symmetries,
        "symmetries_continuous": axes,
    }
    return {key: value for key, value in entry.items() if value}
