"""LAMB of Shirdhonkar and Jacobs: the object is treated as Lambertian."""

from dataclasses import dataclass

from specrec.methods.base import Model
from specrec.papers.shirdhonkar2005.harmonic import HarmonicMethod, prepare_model
from specrec.scene import GalleryObject


class HarmonicLamb(HarmonicMethod):
    """Least squares at order 2, with no mirror part."""

    seconds_per_pair = 4e-5

    @dataclass(frozen=True)
    class Settings:
        """None: a Lambertian surface passes almost nothing above order 2."""

    def prepare(self, item: GalleryObject) -> Model:
        return prepare_model(item, order=2, mirror=0.0)
