"""LIN of Shirdhonkar and Jacobs: the lighting is free to be negative."""

from specrec.papers.shirdhonkar2005.harmonic import HarmonicMethod


class HarmonicLin(HarmonicMethod):
    """Least squares on the part mirror, part Lambertian model."""

    seconds_per_pair = 1e-4
