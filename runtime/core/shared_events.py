"""Events that other processes can open, record and wait for."""

from __future__ import annotations

import time
from _thread import RLock
from typing import TYPE_CHECKING

from runtime import libc
from runtime.core import ledger, memory, stream_values
from runtime.core.events import Event
from runtime.core.graphs import Work
from runtime.core.records import EventState
from runtime.core.stream_values import Test
from runtime.core.streams import Stream
from runtime.native import load, store, u32
from runtime.shared_file import map_shared

if TYPE_CHECKING:
    from runtime.core.contexts import Context

_SLOTS = 512
"""Records end in any order, so each of the last so many writes its number to a word of its own."""
_LONGEST_SLEEP = 1e-3

_lock = RLock()
_abandoned: set[Page] = set()
"""Those of destroyed events, which work may still be using."""


class Page:
    """It has the number of an event's last record, in any process, and then the slots."""

    def __init__(self, context: Context, ticket: bytes) -> None:
        self._is_own = not ticket
        self.ticket = ticket or ledger.enter()
        with ledger.page_of(self.ticket) as (descriptor, position):
            start = map_shared(descriptor, position, libc.PAGE)
        self._memory = memory.register(context, start, libc.PAGE, 0, writable=True)
        self._memory.freeable, self._memory.on_end = False, self._forget
        self._counter = start + ledger.HEADER_BYTES
        self._last_uses: dict[int, Event] = {}

    @property
    def latest(self) -> int:
        return load(u32, self._counter)

    def record_in(self, stream: Stream) -> int:
        number = (self.latest + 1) % 2**32
        self._use(stream, stream_values.write(self._slot(number), 4, number))
        store(u32, self._counter, number)
        return number

    def hold(self, stream: Stream, number: int) -> None:
        slot = self._slot(number)
        self._use(stream, stream_values.wait(stream.context, slot, 4, number, Test.AT_LEAST))

    def has_ended(self, number: int) -> bool:
        return (load(u32, self._slot(number)) - number) % 2**32 < 2**31

    def release_if_unused(self) -> None:
        uses = [event for event in self._last_uses.values() if event.alive]
        if all(event.is_reached() for event in uses):
            for event in uses:
                event.destroy()
            self._memory.destroy()
            libc.munmap(self._memory.start, libc.PAGE)

    def _use(self, stream: Stream, work: Work) -> None:
        work.submit_to(stream)
        if not stream.capture:
            last = self._last_uses.get(stream.identity) or Event(stream.context, timed=False)
            self._last_uses[stream.identity] = last
            last.record_in(stream)

    def _slot(self, number: int) -> int:
        return self._counter + 4 * (1 + number % _SLOTS)

    def _forget(self) -> None:
        _abandoned.discard(self)
        if self._is_own:
            ledger.cancel(self.ticket)


class SharedEvent(Event):
    """While this process has made the last record, it is an event like any other."""

    def __init__(self, context: Context, ticket: bytes = b"") -> None:
        """Opens the event of another process, if it is given one's ticket."""
        self.page = Page(context, ticket)
        self._last_here = 0
        super().__init__(context, timed=False)
        self.record.tag = 0  # Native code knows nothing of the page.

    def record_in(self, stream: Stream, external: bool = False) -> None:
        if not stream.capture and stream.context is self.context:
            self._last_here = self.page.record_in(stream)
        super().record_in(stream, external)

    def hold(self, stream: Stream, external: bool = False) -> None:
        number = self.page.latest
        if number == self._last_here or self.record.state == EventState.CAPTURED:
            super().hold(stream, external)
        elif not self.page.has_ended(number):
            self.page.hold(stream, number)

    def is_reached(self, wait: bool = False) -> bool:
        number, seconds = self.page.latest, 0.0
        if number == self._last_here:
            return super().is_reached(wait)
        while wait and not self.page.has_ended(number):
            time.sleep(seconds := min(2 * seconds + 1e-6, _LONGEST_SLEEP))
        return self.page.has_ended(number)

    def destroy(self) -> None:
        super().destroy()
        with _lock:
            _abandoned.add(self.page)
            for page in list(_abandoned):
                page.release_if_unused()
