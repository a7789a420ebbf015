"""Timing shared by the benchmarks."""

import time
from collections.abc import Callable


def cpu_time(call: Callable[[], object], repeats: int = 3) -> float:
    """The least of a few runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)
