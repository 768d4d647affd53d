"""Takes turns between the processes' ioctls and their queues, on one thread."""

import select
import socket
import struct

from tests.emulation.kfd.driver import Client
from tests.emulation.kfd.ioctls import OPENING_REQUEST
from tests.emulation.memory import MemoryFault

_POLL_SECONDS = 0.0005
"""A doorbell is a store to the application's own memory, so an idle queue has to be polled."""


class Server:
    def __init__(self, path, gpus):
        self._gpus = gpus
        self._clients = {}
        self._exports = []
        self._calls = {}
        """The ioctls that have not returned, as generators, by their connections."""
        self._busy = False
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._listener.bind(path)
        self._listener.listen(128)

    def step(self):
        idle_seconds = _POLL_SECONDS if self._clients else 20 * _POLL_SECONDS
        if select.select([self._listener], [], [], 0 if self._busy else idle_seconds)[0]:
            self._accept()
        self._busy = False
        for pid, client in list(self._clients.items()):
            if client.process.is_running():
                self._busy |= client.advance()
            else:
                del self._clients[pid]
        for connection, call in list(self._calls.items()):
            self._resume(connection, call)

    def _accept(self):
        connection, _ = self._listener.accept()
        pid = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)
        if not (question := connection.recv(16)):
            connection.close()
            return
        request, argument = struct.unpack("2Q", question)
        if request == OPENING_REQUEST:
            self._clients[pid] = Client(pid, self._gpus, self._exports)
        if pid in self._clients:
            self._calls[connection] = self._clients[pid].ioctl(request, argument)
        else:
            connection.close()

    def _resume(self, connection, call):
        try:
            try:
                next(call)
                return
            except StopIteration as end:
                connection.send(struct.pack("i", end.value))
        except (MemoryFault, BrokenPipeError):
            pass  # The caller has gone.
        del self._calls[connection]
        connection.close()
