"""Splitting names into groups that stay put when other names come and go."""

import hashlib
from collections.abc import Callable, Iterable


def partition(
    names: Iterable[str], capacity: float, weight: Callable[[str], float] = lambda name: 1
) -> list[list[str]]:
    """Group names by a prefix of their hash, lengthened until the group's weight fits.

    A new name changes only the group that it falls into, and the names' order changes nothing.
    """

    def split(members: list[tuple[str, int, float]], bit: int) -> list[list[str]]:
        if len(members) <= 1 or sum(load for *_, load in members) <= capacity:
            return [[name for name, *_ in members]] if members else []
        halves = ([each for each in members if each[1] >> bit & 1 == side] for side in (0, 1))
        return [group for half in halves for group in split(half, bit + 1)]

    return split([(name, _hash(name), weight(name)) for name in sorted(set(names))], 0)


def _hash(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest())
