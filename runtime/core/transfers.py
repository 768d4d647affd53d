"""Copies and fills, for the calls that native code leaves to Python."""

from runtime.backends.commands import MAX_PAYLOAD, Command, Kind, Transfer, with_payload
from runtime.core.records import StreamRecord
from runtime.core.streams import Stream
from runtime.core.transfer_rules import EMPTY, Manner, Way, prepare
from runtime.status import require

Region = tuple[int, int, int]
"""A start, the pitch of its rows and the pitch of its slices."""
Extent = tuple[int, int, int]
"""A width in bytes, a height and a depth."""


class Movement:
    def __init__(self, transfer: Transfer, way: int) -> None:
        self._transfer = transfer
        self._way = way

    def run(self, stream: Stream) -> None:
        """For the calls that have no `Async` in their name."""
        self._submit(stream, Manner.BLOCKING)

    def start(self, stream: Stream) -> None:
        if 0 < self._transfer.width <= MAX_PAYLOAD and not stream.capture:
            self._transfer = with_payload(self._transfer, bytes(self._transfer.width))
        self._submit(stream, Manner.ASYNCHRONOUS)

    def keep(self) -> Command:
        """For a graph's node, which must have something to move."""
        require(prepare(self._transfer, self._way, Manner.KEPT, StreamRecord()) == 0)
        return self._transfer.head

    def _submit(self, stream: Stream, manner: Manner) -> None:
        manner = Manner.KEPT if stream.capture else manner
        status = prepare(self._transfer, self._way, manner, stream.record)
        if status != EMPTY:
            require(not status, status)
            stream.submit(self._transfer.head)


def copy(target: Region, source: Region, extent: Extent, way: int) -> Movement:
    return Movement(Transfer((Kind.COPY,), *extent, target, source), way)


def fill(target: Region, pattern: int, pattern_bytes: int, extent: Extent) -> Movement:
    require(target[0] % pattern_bytes == target[1] % pattern_bytes == 0)
    pattern %= 256**pattern_bytes
    transfer = Transfer((Kind.FILL,), *extent, target, (), pattern, pattern_bytes)
    return Movement(transfer, Way.HOST_TO_DEVICE)
