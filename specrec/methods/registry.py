"""Every method, by name. They are imported on use, so a job pays only for its own."""

from pkgutil import resolve_name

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


def method_class(name: str) -> type[Method]:
    return resolve_name(METHODS[name])
