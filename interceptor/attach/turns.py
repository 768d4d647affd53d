"""Keeps two attaches apart, with locks on folders of /proc, so that no file is left anywhere."""

import fcntl
import os
import time

from interceptor.errors import InterceptorError

_RETRY_SECONDS = 0.005
_FORK_SECONDS = 2
_DETACH_SECONDS = 60


def lock_for_command(pid: int) -> int:
    """Free as soon as a `zluda attach` has ended, and its child has closed its copy."""
    return _lock(f"/proc/{pid}/task", _FORK_SECONDS)


def lock_for_child(pid: int) -> int:
    """The child of a `zluda attach` that was killed holds this until it has detached."""
    return _lock(f"/proc/{pid}", _DETACH_SECONDS)


def _lock(folder: str, patience_seconds: float) -> int:
    """Held until the descriptor that it gives is closed."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        raise InterceptorError("there is no such process", "find its id with `ps -e`") from None
    deadline = time.monotonic() + patience_seconds
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return descriptor
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise InterceptorError(
                    "another `zluda attach` is watching it", "end that one first"
                ) from None
        time.sleep(_RETRY_SECONDS)
