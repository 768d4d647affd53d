"""An attachment to one process, as `zluda attach` sees it.

A child in a session of its own does the work. A tracer that died while it had borrowed a thread
would take the process with it; this way even SIGKILL for `attach` ends in an orderly detach.
"""

import os
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn, cast

from interceptor.attach import turns
from interceptor.attach.messages import Image, Report, Request, State
from interceptor.errors import InterceptorError
from runtime.cache import CacheError


class Attachment:
    def __init__(self, request: Request) -> None:
        self.pid = request.pid
        try:
            lock = turns.lock_for_command(self.pid)
        except InterceptorError as error:
            raise self._failure(str(error)) from None
        self._child, theirs = Pipe()
        if os.fork() == 0:
            os.close(lock)
            self._child.close()
            _run_child(request, theirs)
        theirs.close()

    def state(self) -> State:
        """Waits until the process has been attached to."""
        try:
            return cast(State, self._next(None))
        except EOFError:
            raise self._failure("Frida crashed") from None

    def receive(self, seconds: float) -> Report | Image | None:
        """Gives None if nothing comes in time, and raises EOFError once the child has detached."""
        return cast(Report | Image | None, self._next(seconds))

    def detach(self) -> None:
        """The last report is still to be received."""
        with suppress(ConnectionError):
            self._child.send(None)

    def _next(self, seconds: float | None) -> object:
        try:
            message = self._child.recv() if self._child.poll(seconds) else None
        except ConnectionError:
            raise EOFError from None
        if isinstance(message, str):
            raise self._failure(message)
        return message

    def _failure(self, cause: str) -> InterceptorError:
        return InterceptorError(f"cannot attach to process {self.pid}: {cause}", status=1)


def _run_child(request: Request, command: Connection) -> NoReturn:
    try:
        os.setsid()
        # It may outlive `attach` for a moment, and must not hold up the reader of its output.
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        from interceptor.attach.session import serve

        turns.lock_for_child(request.pid)
        serve(request, command)
    except Exception as error:
        is_expected = isinstance(error, InterceptorError | CacheError | OSError)
        command.send(str(error) if is_expected else f"internal error: {error!r}")
    finally:
        os._exit(0)
