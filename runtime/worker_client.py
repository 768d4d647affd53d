"""The application's end of the translator's worker process, which starts at the first question."""

import _socket
import ctypes
import os
import time
from _thread import allocate_lock
from collections.abc import Callable
from contextlib import suppress

from runtime.backends.cpu.machine import usable_cores
from runtime.cache import PRODUCT_ROOT
from runtime.detached import start_detached
from runtime.fingerprints import same_release_guard
from runtime.messages import say
from runtime.worker_protocol import HEADER_BYTES, MARK, frame, framed_size

Start = Callable[[list[str], dict[bytes, bytes], int], None]
"""Starts a command in an environment, with a descriptor as its three standard streams."""

_BOOT = """
sys.path.insert(0, sys.argv[1])
import translator.worker
translator.worker.serve(cores=int(sys.argv[2]))
"""
_FOREIGN_VARIABLES = (b"PYTHON", b"LD_PRELOAD", b"LD_AUDIT")


class WorkerLost(Exception):
    """The worker did not start, or ended before it answered."""


def start_unnoticed(command: list[str], environment: dict[bytes, bytes], channel: int) -> None:
    arguments = _strings([os.fsencode(word) for word in command])
    variables = _strings([b"=".join(pair) for pair in environment.items()])
    process = start_detached(ctypes.addressof(arguments), ctypes.addressof(variables), channel)
    if process < 0:
        raise OSError(-process, os.strerror(-process), command[0])


class Worker:
    """`notice_after` is how many seconds of waiting, in all, a terminal may spend in silence.

    The worker looks ahead on all but one of its `cores`.
    """

    library_path = os.environ.get("LD_LIBRARY_PATH", "")
    """What its Python needs. An application's own may lead to a C++ library too old for LLVM."""

    def __init__(
        self,
        python: str,
        start: Start = start_unnoticed,
        notice_after: float | None = 2.0,
        cores: Callable[[], int] = usable_cores,
    ) -> None:
        # Isolated mode keeps the application's PYTHONPATH and current folder out of the imports.
        self._command = [python, "-Ic", same_release_guard() + _BOOT, PRODUCT_ROOT]
        self._cores = cores
        self._start = start
        self._lock = allocate_lock()
        self._channel: _Channel | None = None
        self._notice_after = notice_after
        os.register_at_fork(after_in_child=self._leave_to_parent)

    def ask(self, question: bytes) -> bytes:
        with self._lock:
            try:
                return self._exchange(frame(question))
            except (OSError, WorkerLost) as error:
                self._hang_up()
                raise WorkerLost(str(error)) from None

    def _exchange(self, message: bytes) -> bytes:
        # A worker that ended between questions, as an idle one does, is simply replaced. If it was
        # still ending when this one arrived, the socket is reset, since the question lay unread.
        with suppress(ConnectionResetError):
            if self._channel is not None and self._channel.send(message):
                return self._await_answer(self._channel)
        self._hang_up()
        self._channel = _Channel([*self._command, str(self._cores())], self._start)
        self._channel.send(message)
        return self._await_answer(self._channel)

    def _await_answer(self, channel: "_Channel") -> bytes:
        started = time.monotonic()
        if self._notice_after is not None:
            if channel.speaks_within(self._notice_after):
                self._notice_after -= time.monotonic() - started
            else:
                self._notice_after = None
                if os.isatty(2):
                    say("translating kernels; later runs will find them in the cache")
        return channel.receive()

    def _hang_up(self) -> None:
        if self._channel is not None:
            self._channel.close()
            self._channel = None

    def _leave_to_parent(self) -> None:
        self._lock = allocate_lock()
        self._hang_up()


class _Channel:
    """A socket to one worker, which ends when the socket closes."""

    def __init__(self, command: list[str], start: Start) -> None:
        self._socket, theirs = _socket_pair()
        self._identity = os.fstat(self._socket.fileno())
        environment = {
            name: value
            for name, value in os.environb.items()
            if not name.startswith(_FOREIGN_VARIABLES)
        }
        environment[b"LD_LIBRARY_PATH"] = os.fsencode(Worker.library_path)
        try:
            start(command, environment, theirs.fileno())
        except OSError:
            self._socket.close()
            raise
        finally:
            theirs.close()

    def send(self, message: bytes) -> bool:
        if not self._is_ours():
            return False
        try:
            self._socket.sendall(message, _socket.MSG_NOSIGNAL)
        except ConnectionError:
            return False
        return True

    def speaks_within(self, seconds: float) -> bool:
        self._socket.settimeout(max(seconds, 0.001))
        try:
            self._socket.recv(1, _socket.MSG_PEEK)
        except TimeoutError:
            return False
        finally:
            self._socket.settimeout(None)
        return True

    def receive(self) -> bytes:
        stream = bytearray()
        while (start := stream.find(MARK)) < 0 or len(stream) < start + HEADER_BYTES:
            self._read_more(stream)
        body = start + HEADER_BYTES
        end = body + framed_size(stream[start:body])
        while len(stream) < end:
            self._read_more(stream)
        return bytes(stream[body:end])

    def close(self) -> None:
        if self._is_ours():
            self._socket.close()
        else:
            self._socket.detach()

    def _read_more(self, stream: bytearray) -> None:
        try:
            if more := self._socket.recv(1 << 16):
                stream += more
                return
        except ConnectionResetError:
            if not stream:
                raise
        said = stream.partition(MARK)[0].decode(errors="replace").strip()
        raise WorkerLost(said.rpartition("\n")[2] or "it crashed or was killed")

    def _is_ours(self) -> bool:
        # An application may close every descriptor, and then open a file that gets this number.
        try:
            return os.path.samestat(self._identity, os.fstat(self._socket.fileno()))
        except OSError:
            return False


def _socket_pair() -> tuple[_socket.socket, _socket.socket]:
    """Avoids the numbers of standard streams that are closed, which the application may write."""
    rejected: list[_socket.socket] = []
    while (pair := _socket.socketpair())[0].fileno() <= 2:
        rejected += pair
    for end in rejected:
        end.close()
    return pair


def _strings(items: list[bytes]) -> "ctypes.Array[ctypes.c_char_p]":
    return (ctypes.c_char_p * (len(items) + 1))(*items, None)
