"""A trace file that many processes add to, and that is whole JSON after every addition."""

import json
import os
from _thread import allocate_lock
from collections.abc import Iterable
from contextlib import suppress

from runtime.observe.events import Event

_HEAD = b'{"displayTimeUnit": "ns", "traceEvents": ['
_TAIL = b"\n]}\n"
_encode = json.JSONEncoder(check_circular=False).encode


def create(path: str) -> None:
    """Replace the file with a trace that has no events yet."""
    with open(path, "wb") as file:
        file.write(_HEAD + _TAIL)


class TraceFile:
    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = allocate_lock()
        self._open()
        os.register_at_fork(after_in_child=self._renew_lock)

    def add(self, events: Iterable[Event]) -> None:
        """Raises `OSError`."""
        text = "".join(f",\n{_encode(event)}" for event in events).encode()
        if not text:
            return
        with self._lock:
            if not self._is_ours():
                self._open()
            os.lseek(self._descriptor, 0, os.SEEK_SET)
            os.lockf(self._descriptor, os.F_LOCK, 0)
            try:
                self._append(text)
            finally:
                os.lockf(self._descriptor, os.F_ULOCK, 0)

    def _append(self, text: bytes) -> None:
        end = os.fstat(self._descriptor).st_size - len(_TAIL)
        if end <= len(_HEAD):
            end, text = 0, _HEAD + text[1:]
        os.pwrite(self._descriptor, text + _TAIL, end)

    def _open(self) -> None:
        # It must not take the number of a closed standard stream, which the application may write.
        rejected = []
        while (descriptor := os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o666)) <= 2:
            rejected.append(descriptor)
        for each in rejected:
            os.close(each)
        self._descriptor, self._identity = descriptor, os.fstat(descriptor)

    def _is_ours(self) -> bool:
        # An application may close every descriptor, and then open a file that gets this number.
        with suppress(OSError):
            return os.path.samestat(self._identity, os.fstat(self._descriptor))
        return False

    def _renew_lock(self) -> None:
        self._lock = allocate_lock()
