"""Events that other processes can open, record and wait for."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from runtime import libc
from runtime.core import ledger, memory, stream_values
from runtime.core.events import Event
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


class SharedEvent(Event):
    """Its page has the number of the last record, in any process, and then the slots."""

    def __init__(self, context: Context, ticket: bytes = b"") -> None:
        """Opens the event of another process, if it is given one's ticket."""
        self.is_own = not ticket
        self.exported = False
        self.ticket = ticket or ledger.enter()
        with ledger.page_of(self.ticket) as (descriptor, position):
            page = map_shared(descriptor, position, libc.PAGE)
        self._page = memory.register(context, page, libc.PAGE, 0, writable=True)
        self._page.freeable = False
        self._counter = page + ledger.HEADER_BYTES
        self._last_here = 0
        super().__init__(context, timed=False)
        self.record.tag = 0  # Native code knows nothing of the page.

    def record_in(self, stream: Stream, external: bool = False) -> None:
        super().record_in(stream, external)
        if not stream.capture:
            number = self._last_here = (self._latest + 1) % 2**32
            stream_values.write(self._slot(number), 4, number).submit_to(stream)
            store(u32, self._counter, number)

    def hold(self, stream: Stream, external: bool = False) -> None:
        number = self._latest
        if number == self._last_here or self.record.state == EventState.CAPTURED:
            super().hold(stream, external)
        elif not self._has_ended(number):
            wait = stream_values.wait(stream.context, self._slot(number), 4, number, Test.AT_LEAST)
            wait.submit_to(stream)

    def is_reached(self, wait: bool = False) -> bool:
        number, seconds = self._latest, 0.0
        if number == self._last_here:
            return super().is_reached(wait)
        while wait and not self._has_ended(number):
            time.sleep(seconds := min(2 * seconds + 1e-6, _LONGEST_SLEEP))
        return self._has_ended(number)

    def destroy(self) -> None:
        super().destroy()
        if self.is_own:
            ledger.cancel(self.ticket, reusable=not self.exported and not self._latest)
        if not self._latest or self.context.is_idle():  # Otherwise the page ends with the context.
            self._page.destroy()
            libc.munmap(self._page.start, libc.PAGE)

    @property
    def _latest(self) -> int:
        return load(u32, self._counter)

    def _slot(self, number: int) -> int:
        return self._counter + 4 * (1 + number % _SLOTS)

    def _has_ended(self, number: int) -> bool:
        return (load(u32, self._slot(number)) - number) % 2**32 < 2**31
