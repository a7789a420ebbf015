"""Rough time and memory of jobs, from the size of their input, for one present-day core."""

from dataclasses import dataclass

from specrec.scene import Registration

_START_SECONDS = 1.0
_START_MB = 400
# A job holds bounded runs of photos and models, and one source file at a time.
_MOST_MB = 2000
_ALIGN_SECONDS = {"landmarks": 0.02, "auto": 0.04, "turntable": 0.4}  # a photo
# Batches and blocks are cut so that no job takes much more than a minute.
_JOB_SECONDS = 60
_PHOTO_SECONDS = {"rig": 0.08, "landmarks": 0.2, "auto": 0.2, "turntable": 1.5}  # with `relight`
_PHOTO_BYTES_PER_JOB, _SCAN_BYTES_PER_JOB = 2**30, 2**29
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

    def photo_load(self, size: int, batch_size: int) -> float:
        """The share of a batch that a photo of this many bytes fills."""
        slowest = _PHOTO_SECONDS[self.registration] / _JOB_SECONDS
        return max(1 / batch_size, slowest, size / _PHOTO_BYTES_PER_JOB)

    def object_load(self, size: int, block_size: int) -> float:
        """The share of a block that a scan of this many bytes fills."""
        return max(max(1, self.pixels / 256**2) / block_size, size / _SCAN_BYTES_PER_JOB)

    def enrolling(self, sizes: list[int], objects: int) -> Cost:
        read, search = reading(sizes), self.posing(len(sizes) + objects, 1)
        return Cost(read.seconds + search.seconds, max(read.memory_mb, search.memory_mb))

    def posing(self, photos: int, objects: int) -> Cost:
        """The search holds the whole gallery's shapes, so its memory has no ceiling."""
        seconds = photos * _ALIGN_SECONDS.get(self.registration, 0) * self._scale
        return Cost(_START_SECONDS + seconds, _START_MB + 200 + 4 * objects * self._scale)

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
