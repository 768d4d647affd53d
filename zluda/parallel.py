"""Spreads work over all cores."""

import ctypes
import signal
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")

_SET_PARENT_DEATH_SIGNAL = 1
_inherited: Sequence[Callable[[], Any]] = ()


def run_forked(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Only results are pickled, so a job may hold a view of a mapped file."""
    from runtime.backends.cpu.machine import usable_cores

    if (processes := min(len(jobs), usable_cores())) <= 1:
        return [job() for job in jobs]
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(processes, get_context("fork"), _begin, (jobs,)) as pool:
        batch = 1 + len(jobs) // (16 * processes)
        return list(pool.map(_run, range(len(jobs)), chunksize=batch))


def _begin(jobs: Sequence[Callable[[], Any]]) -> None:
    global _inherited
    _inherited = jobs
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _run(index: int) -> Any:
    return _inherited[index]()
