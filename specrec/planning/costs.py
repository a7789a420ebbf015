"""Rough time and memory of jobs, from the size of their input, for one present-day core."""

from dataclasses import dataclass

from specrec.scene import Registration

_START_SECONDS = 1.0
_START_MB = 400
# A job holds bounded runs of photos and models, and one source file at a time.
_MOST_MB = 2000
_ALIGN_SECONDS = {"landmarks": 0.02, "auto": 0.04, "turntable": 0.4}  # a photo and a block
_POSED_PAIR_SECONDS = {"landmarks": 3e-4, "auto": 3e-4, "turntable": 0.015}


@dataclass(frozen=True)
class Cost:
    seconds: float = _START_SECONDS
    memory_mb: float = _START_MB


def _cost(seconds: float, memory_mb: float) -> Cost:
    return Cost(_START_SECONDS + seconds, min(_START_MB + memory_mb, _MOST_MB))


def reading(sizes: list[int]) -> Cost:
    """Decoding photos or scans of these sizes in bytes."""
    return _cost(0.003 * len(sizes) + sum(sizes) / 15e6, max(sizes, default=0) / 1e4)


def tabulating(rows: int) -> Cost:
    return _cost(rows * 2e-5, rows * 5e-4)


@dataclass(frozen=True)
class Costs:
    """Costs that depend on a dataset's grid."""

    registration: Registration
    pixels: int
    shortlist: int

    @property
    def _scale(self) -> float:
        return self.pixels / 128**2

    def aligning(self, photos: int, objects: int) -> Cost:
        seconds = photos * _ALIGN_SECONDS[self.registration] * self._scale
        return _cost(seconds, 200 + 4 * objects * self._scale)

    def preparing(self, objects: int) -> Cost:
        return _cost(0.02 * objects * self._scale, 100 * self._scale)

    def scoring(self, photos: int, objects: int, seconds_per_pair: float) -> Cost:
        pairs = photos * objects
        if self.registration != "rig":
            pairs = photos * min(objects, self.shortlist)
            seconds_per_pair += _POSED_PAIR_SECONDS[self.registration]
        return _cost(pairs * seconds_per_pair * self._scale, 200 + 8 * objects * self._scale)

    def ranking(self, pairs: int, objects: int) -> Cost:
        seconds = 0.002 + _POSED_PAIR_SECONDS.get(self.registration, 0)
        return _cost(pairs * seconds * self._scale, 200 + 8 * objects * self._scale)
