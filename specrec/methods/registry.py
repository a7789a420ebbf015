"""Every method, by name. They are imported on use, so a job pays only for its own."""

from pkgutil import resolve_name

from specrec.methods.base import Method

METHODS = {
    "correlation": "specrec.methods.correlation:Correlation",
    "gradient": "specrec.methods.gradient:Gradient",
    "subspace9": "specrec.methods.subspace9:Subspace9",
    "lambertian": "specrec.methods.lambertian:Lambertian",
    "lambertian_specular": "specrec.methods.lambertian_specular:LambertianSpecular",
    "glass": "specrec.methods.glass:Glass",
    "harmonic_lin": "specrec.methods.harmonic_lin:HarmonicLin",
    "harmonic_lamb": "specrec.methods.harmonic_lamb:HarmonicLamb",
    "harmonic_sdp": "specrec.methods.harmonic_sdp:HarmonicSdp",
    "harmonic_delta": "specrec.methods.harmonic_delta:HarmonicDelta",
    "relight": "specrec.methods.relight:Relight",
}


def method_class(name: str) -> type[Method]:
    return resolve_name(METHODS[name])
