"""The workflow's settings. This is their one definition; the schema is made from it."""

import dataclasses
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from specrec.dataset.model import absolute
from specrec.demo.datasets import EMBEDDED_NAMES, embedded
from specrec.errors import InputError
from specrec.files.weights import DEFAULT_SEGMENTER
from specrec.methods.registry import METHODS, method_class, method_names
from specrec.pose.settings import AlignmentSettings

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]

_SHARED_SETTINGS = ("order", "solver")


def _refuse_unknown(kind: str, given: Iterable[Any], known: Iterable[str]) -> None:
    known = list(known)
    for name in given:
        if name not in known:
            close = get_close_matches(str(name), known, n=1)
            choices = f"Choose from: {', '.join(known)}." if known else "There are none."
            hint = f"Did you mean '{close[0]}'?" if close else choices
            raise InputError(f"unknown {kind} '{name}'. {hint}")


@dataclasses.dataclass(frozen=True)
class Variant:
    """A method with one value for each of its settings."""

    name: str
    settings: dict[str, Any]
    swept: dict[str, Any]  # those of them that were given as lists


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        _refuse_unknown("key", given, cls.model_fields)
        return {key: value for key, value in given.items() if value is not None}


class Paper(Section):
    """The datasets of the papers' experiments. Each defaults to the embedded one of its name."""

    pottery: UserPath | None = None
    """Opaque objects with references, for Table 1 and figures 2, 4 and 5."""
    glassware: UserPath | None = None
    """Glasses, for the glass experiment and figure 3."""
    ball: UserPath | None = None
    """Its first object and that object's photos serve for the noise trials and the point lights."""
    shaker: UserPath | None = None
    """Likewise, for the correct model against the uniform one."""
    trials: int = Field(default=30, ge=2)
    """The number of noise trials."""

    @property
    def datasets(self) -> dict[str, Path]:
        return {role: getattr(self, role) or embedded(role) for role in EMBEDDED_NAMES}


class Config(Section):
    datasets: list[UserPath] = []
    """Dataset folders. Empty: the embedded demo."""
    results: UserPath = Path("results")
    """Where everything is written."""
    methods: list[str] = []
    """Names, or module:Class. Empty: all that suit the material, except harmonic_delta."""
    resolution: int = Field(default=128, ge=16, le=1024)
    """The working grid's long side, in pixels."""
    order: int = Field(default=8, ge=1, le=16)
    """The harmonic order of the 2005 methods."""
    solver: Literal["native", "cvxpy"] = "native"
    """The semidefinite solver."""
    top: int = Field(default=5, ge=2, le=100)
    """How many objects are ranked exactly for each photo."""
    evidence: int = Field(default=1, ge=0, le=100)
    """How many of those have their lighting, highlights and residual stored."""
    batch_size: int = Field(default=512, ge=1, le=4096)
    """The most photos in one job."""
    block_size: int = Field(default=128, ge=1, le=256)
    """The most objects in one job."""
    alignment: AlignmentSettings = AlignmentSettings()
    """The pose search, for every registration but rig."""
    segmenter: str = DEFAULT_SEGMENTER
    """SAM 2 weights for photos without a mask: a name on Hugging Face, a folder, or none."""
    compare: list[UserPath] = []
    """Other systems' results files in BOP's format, to be scored in the same table."""
    settings: dict[str, dict[str, Any] | None] = {}
    """Each method's own settings, under its name. A list of values is a sweep."""
    paper: Paper = Paper()
    """The papers' experiments."""

    @model_validator(mode="before")
    @classmethod
    def _check_alignment_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and isinstance(given.get("alignment"), Mapping):
            _refuse_unknown("alignment key", given["alignment"], _keys(AlignmentSettings))
        return given

    @model_validator(mode="after")
    def _check_methods(self) -> Config:
        named = [*self.methods, *self.settings]
        if others := [name for name in named if name not in METHODS and ":" not in name]:
            _refuse_unknown("method", others, method_names())
        for name in named:
            if "(" in name:
                raise InputError(f"'{name}' is no method. Give a method's values under `settings`.")
            if name in self.settings or name not in METHODS:
                self.variants(name)
        return self

    def with_absolute_paths(self) -> Config:
        """The same, for a process in another working directory."""
        roles = {role: absolute(path) for role, path in self.paper.datasets.items()}
        datasets = [absolute(path) for path in self.datasets]
        compare, weights = (
            [absolute(path) for path in self.compare],
            Path(self.segmenter).expanduser(),
        )
        segmenter = str(absolute(weights)) if weights.is_dir() else self.segmenter
        paper = self.paper.model_copy(update=roles)
        return self.model_copy(
            update={
                "datasets": datasets,
                "paper": paper,
                "compare": compare,
                "segmenter": segmenter,
            }
        )

    def variants(self, name: str) -> dict[str, Variant]:
        """A method by its name in the tables, or each combination of its sweep.

        Its own settings come first, then the shared ones, then its defaults.
        """
        kind = method_class(name).Settings
        own = self.settings.get(name) or {}
        _refuse_unknown(f"setting of {name}", own, _keys(kind))
        shared = {key: getattr(self, key) for key in _SHARED_SETTINGS if key in _keys(kind)}
        lists = {
            k: v for k, v in own.items() if isinstance(v, list) and not _takes_list(kind, k, v)
        }
        if empty := [key for key, values in lists.items() if not values]:
            raise InputError(f"settings of {name}: {empty[0]} is an empty list.")
        variants, adapter = {}, TypeAdapter(kind)
        for values in product(*lists.values()):
            try:
                checked = adapter.validate_python(
                    shared | own | dict(zip(lists, values, strict=True))
                )
            except ValidationError as error:
                raise InputError(f"settings of {name}: {_explain(error)}") from None
            settings = adapter.dump_python(checked, mode="json")
            swept = {key: settings[key] for key in lists}
            shown = ",".join(f"{key}={value}" for key, value in swept.items())
            variants[f"{name}({shown})" if swept else name] = Variant(name, settings, swept)
        return variants


def parse_config(values: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        raise InputError(f"Bad config: {_explain(error)}") from None


def read_config(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise InputError(f"The config {path} cannot be read: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} should hold lines such as 'resolution: 128'.")
    return values


def _keys(settings: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(settings)]


def _takes_list(settings: Any, key: str, value: list[Any]) -> bool:
    """Whether a list is one value of this setting, and so no sweep."""
    try:
        TypeAdapter(get_type_hints(settings)[key]).validate_python(value)
    except ValidationError:
        return False
    return True


def _explain(error: ValidationError) -> str:
    def line(each: Any) -> str:
        place = ".".join(map(str, each["loc"]))
        return f"{place}{': ' if place else ''}{each['msg'].removeprefix('Value error, ')}"

    return "; ".join(map(line, error.errors()))


if __name__ == "__main__":
    print(yaml.safe_dump(Config.model_json_schema(), sort_keys=False), end="")
