"""Counts the cores that a process may use, and holds it to one for timing it."""

import contextlib
import os
from collections.abc import Iterator

import psutil


def usable_cores() -> int:
    """Fewer than the machine has, under Slurm or `taskset`."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def one_core() -> Iterator[bool]:
    """Pins this process and those that it starts. Gives whether the system allows that."""
    if not hasattr(os, "sched_setaffinity"):
        yield False
        return
    cores = os.sched_getaffinity(0)
    _pin({max(cores)})
    try:
        yield True
    finally:
        _pin(cores)


def _pin(cores: set[int]) -> None:
    """Each thread has its own affinity, and NumPy has started its threads on import."""
    for thread in psutil.Process().threads():
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, cores)
