"""Has idle cores translate a module's other kernels, while the worker is at the one that is wanted.

The helpers are forks of the worker, so they start with LLVM loaded and the module indexed. Nobody
ever waits for one, and they end with the worker.
"""

import ctypes
import mmap
import os
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from runtime.worker_protocol import HEADER_BYTES, frame, framed_size

_SET_PARENT_DEATH_SIGNAL = 1
_PAUSE_SECONDS = 0.05


class Lookahead:
    """Works on `names` from the last to the first, since programs tend to ask from the first on."""

    def __init__(
        self, names: Sequence[str], translate: Callable[[str], bytes], helpers: int
    ) -> None:
        self._places = {name: place for place, name in enumerate(names)}
        self._begun = mmap.mmap(-1, len(names))
        self._files = [os.memfd_create("kernel") for _ in names]
        self._helpers = []
        worker = os.getpid()
        for _ in range(min(helpers, len(names))):
            if (helper := os.fork()) == 0:
                self._help(worker, translate)
            self._helpers.append(helper)

    def take(self, name: str) -> bytes | None:
        """Its translation, if that is complete. No helper will begin it from now on."""
        if name not in self._places:
            return None
        self._begun[self._places[name]] = 1
        file = self._files[self._places[name]]
        data = os.pread(file, os.fstat(file).st_size, 0)
        return data[HEADER_BYTES:] if len(data) == HEADER_BYTES + framed_size(data) else None

    def close(self) -> None:
        for helper in self._helpers:
            os.kill(helper, signal.SIGKILL)
            os.waitpid(helper, 0)
        for file in self._files:
            os.close(file)

    def _help(self, worker: int, translate: Callable[[str], bytes]) -> NoReturn:
        try:
            ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_long(signal.SIGKILL))
            # The application learns of the worker's death when the last end of their socket closes.
            for stream in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
            for name, place in reversed(self._places.items()):
                while os.getppid() == worker and not _has_idle_core():
                    time.sleep(_PAUSE_SECONDS)
                if os.getppid() == worker and not self._begun[place]:
                    self._begun[place] = 1  # Two that pass together write the same bytes.
                    with suppress(Exception):  # The worker will find out, if it is asked.
                        os.pwrite(self._files[place], frame(translate(name)), 0)
        finally:
            os._exit(0)


def _has_idle_core() -> bool:
    """A low priority is not enough: Linux may share the cores out among sessions first."""
    with open("/proc/loadavg") as load:
        runnable = int(load.read().split()[3].partition("/")[0])
    return runnable <= (os.cpu_count() or 1)
