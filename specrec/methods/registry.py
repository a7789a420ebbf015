"""Every method, by name. They are imported on use, so a job pays only for its own."""

from functools import cache
from inspect import isabstract
from pkgutil import resolve_name
from urllib.parse import quote

from specrec.errors import InputError
from specrec.methods.base import Method

METHODS = {
    "correlation": "specrec.papers.osadchy2003.correlation:Correlation",
    "gradient": "specrec.papers.osadchy2003.gradient:Gradient",
    "subspace9": "specrec.papers.osadchy2003.subspace9:Subspace9",
    "lambertian": "specrec.papers.osadchy2003.lambertian:Lambertian",
    "lambertian_specular": "specrec.papers.osadchy2003.lambertian_specular:LambertianSpecular",
    "glass": "specrec.papers.osadchy2003.glass:Glass",
    "harmonic_lin": "specrec.papers.shirdhonkar2005.harmonic_lin:HarmonicLin",
    "harmonic_lamb": "specrec.papers.shirdhonkar2005.harmonic_lamb:HarmonicLamb",
    "harmonic_sdp": "specrec.papers.shirdhonkar2005.harmonic_sdp:HarmonicSdp",
    "harmonic_delta": "specrec.papers.shirdhonkar2005.harmonic_delta:HarmonicDelta",
    "relight": "specrec.relight.method:Relight",
}


def method_names() -> list[str]:
    """Those built in, then those of installed packages."""
    return list(METHODS | _installed())


def method_class(name: str) -> type[Method]:
    """By a built-in name, an entry point's name or `module:Class`. A sweep's values are ignored."""
    name = base_name(name)
    if name in METHODS:
        return resolve_name(METHODS[name])
    if ":" not in name and name not in _installed():
        raise InputError(f"Unknown method '{name}'. Choose from: {', '.join(method_names())}.")
    try:
        found = resolve_name(name if ":" in name else _installed()[name])
    except Exception as error:  # importing runs the user's code
        raise InputError(
            f"The method '{name}' cannot be imported ({type(error).__name__}: {error}). "
            "Its package must be installed, or its folder on PYTHONPATH."
        ) from error
    if not (isinstance(found, type) and issubclass(found, Method)) or isabstract(found):
        raise InputError(
            f"The method '{name}' must be a subclass of specrec.Method "
            "that defines prepare, score and explain."
        )
    return found


def class_path(kind: type[Method]) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def base_name(label: str) -> str:
    """`harmonic_sdp` of `harmonic_sdp(order=2)`."""
    return label.partition("(")[0]


def method_folder(label: str) -> str:
    return quote(label, safe="()=,:")


@cache
def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points  # too slow to import for every job

    return {point.name: point.value for point in entry_points(group="specrec.methods")}
