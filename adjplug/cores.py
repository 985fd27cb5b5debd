"""Threads for work that leaves Python. The pieces share nothing, so their number cannot change an answer."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


def core_count() -> int:
    """Those that the process may use, and at most OMP_NUM_THREADS, which job schedulers and joblib's workers set."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) > 0 else cores


@contextmanager
def threads(most: int, prepare: Callable[[], object]) -> Iterator[Callable]:
    """A `map` over up to `most` cores. Each new thread calls `prepare` first."""
    if (count := min(most, core_count())) == 1:
        yield map
    else:
        with ThreadPoolExecutor(count, initializer=prepare) as pool:
            yield pool.map
