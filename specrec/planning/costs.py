"""Rough time and memory of jobs, from the size of their input, for one present-day core."""

from dataclasses import dataclass

from specrec.scene import Registration

_START_SECONDS = 1.0
_START_MB = 400
# A job holds bounded runs of photos and models, and one source file at a time.
_MOST_MB = 2000
_ALIGN_SECONDS = {"landmarks": 0.04, "frontal": 0.06, "turntable": 0.3, "auto": 0.4}  # a photo
_SEGMENT_SECONDS, _SEGMENTER_MB = 1.2, 1500
_SCENE_FACTOR = 8  # how much more a photo costs if every object in it is to be found
_ATLAS_SECONDS = {"turntable": 0.4, "auto": 1.2}
# Batches and blocks are cut so that no job takes much more than a minute.
_JOB_SECONDS = 60
_PHOTO_SECONDS = {"rig": 0.08, "landmarks": 0.2, "frontal": 0.2, "turntable": 0.8, "auto": 1.5}
_PHOTO_BYTES_PER_JOB, _SCAN_BYTES_PER_JOB = 2**30, 2**29
_POSED_PAIR_SECONDS = {"landmarks": 3e-4, "frontal": 3e-4, "turntable": 0.015, "auto": 0.015}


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
    finds_all: bool = False

    @property
    def _scale(self) -> float:
        return self.pixels / 128**2

    @property
    def _crowd(self) -> int:
        return _SCENE_FACTOR if self.finds_all else 1

    def photo_load(self, size: int, batch_size: int) -> float:
        """The share of a batch that a photo of this many bytes fills."""
        slowest = self._crowd * _PHOTO_SECONDS[self.registration] / _JOB_SECONDS
        return max(1 / batch_size, slowest, size / _PHOTO_BYTES_PER_JOB)

    def object_load(self, size: int, block_size: int) -> float:
        """The share of a block that a scan of this many bytes fills."""
        slowest = _ATLAS_SECONDS.get(self.registration, 0) / _JOB_SECONDS
        return max(max(1, self.pixels / 256**2) / block_size, slowest, size / _SCAN_BYTES_PER_JOB)

    def enrolling(self, sizes: list[int], objects: int, *, segments: bool) -> Cost:
        parts = (
            reading(sizes),
            self.proposing(len(sizes), segments=segments),
            self.posing(len(sizes), 1),
        )
        seconds = sum(part.seconds for part in parts) + objects * _ATLAS_SECONDS.get(
            self.registration, 0
        )
        return Cost(seconds, max(part.memory_mb for part in parts))

    def proposing(self, photos: int, *, segments: bool) -> Cost:
        if not (segments and photos):
            return _cost(0.01 * photos, 100)
        return Cost(10 + photos * self._crowd * _SEGMENT_SECONDS, _START_MB + _SEGMENTER_MB)

    def posing(self, photos: int, objects: int) -> Cost:
        """The search holds a part of every object's views, so its memory has no ceiling."""
        seconds = photos * self._crowd * _ALIGN_SECONDS.get(self.registration, 0)
        return Cost(_START_SECONDS + seconds, _START_MB + 400 + 0.6 * objects)

    def preparing(self, objects: int) -> Cost:
        return _cost(0.02 * objects * self._scale, 100 * self._scale)

    def scoring(self, photos: int, objects: int, seconds_per_pair: float) -> Cost:
        photos *= self._crowd
        pairs = photos * objects
        if self.registration != "rig":
            pairs = photos * min(objects, self.shortlist)
            seconds_per_pair += _POSED_PAIR_SECONDS[self.registration]
        return _cost(pairs * seconds_per_pair * self._scale, 200 + 8 * objects * self._scale)

    def ranking(self, pairs: int, objects: int) -> Cost:
        seconds = 0.002 + _POSED_PAIR_SECONDS.get(self.registration, 0)
        return _cost(self._crowd * pairs * seconds * self._scale, 200 + 8 * objects * self._scale)
