"""Batches of photos and blocks of objects. A group never changes; what is new forms a new one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

Members = dict[str, str]
"""Names, each with a digest of its content."""

_SPARE_GROUPS, _SPARE_SHARE = 8, 0.25  # allowed beyond what a clean run would have


@dataclass(frozen=True)
class Group:
    name: str
    members: Members
    retired: list[str]  # its files hold these too, but they have since changed or gone


def regroup(
    held: Mapping[str, Members], wanted: Members, loads: Mapping[str, float]
) -> tuple[list[Group], dict[str, Members]]:
    """The groups that cover `wanted`, and all groups ever formed, given those `held` so far.

    A group is full at a load of 1. When there is something new, it takes in groups that are mostly
    retired, and the smallest ones if there are too many.
    """

    def load(names: Members) -> float:
        return round(sum(min(loads[name], 1) for name in names), 9)

    new, live = dict(wanted), {}
    for group in sorted(held, key=int, reverse=True):
        members = {name: digest for name, digest in held[group].items() if new.get(name) == digest}
        if members and load(members) <= 1:
            live[group] = members
            for name in members:
                del new[name]
    if new:
        for group in [each for each in live if 2 * len(live[each]) < len(held[each])]:
            new |= live.pop(group)
        most = _SPARE_GROUPS + (1 + _SPARE_SHARE) * math.ceil(load(wanted))
        while live and len(live) + math.ceil(load(new)) > most:
            new |= live.pop(min(live, key=lambda group: load(live[group])))

    formed = dict(held)
    for number, names in enumerate(_split(sorted(new), loads), max(map(int, held), default=0) + 1):
        live[f"{number:04}"] = formed[f"{number:04}"] = {name: new[name] for name in names}
    groups = [
        Group(group, live[group], sorted(formed[group].keys() - live[group].keys()))
        for group in sorted(live, key=int)
    ]
    return groups, formed


def _split(names: list[str], loads: Mapping[str, float]) -> list[list[str]]:
    """Runs of about equal load, so that jobs side by side end together."""
    total = round(sum(min(loads[name], 1) for name in names), 9)
    runs: list[list[str]] = []
    filled = math.inf
    for name in names:
        if round(filled + loads[name], 9) > 1 or filled >= total / math.ceil(total):
            runs.append([])
            filled = 0
        runs[-1].append(name)
        filled += loads[name]
    return runs
