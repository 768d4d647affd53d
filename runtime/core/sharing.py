"""Device memory that other processes open by a handle."""

from __future__ import annotations

import os
import struct
from _thread import RLock
from typing import TYPE_CHECKING

from runtime.backends.contract import Memory
from runtime.core import ledger
from runtime.core.memory import Allocation
from runtime.status import require

if TYPE_CHECKING:
    from runtime.core.contexts import Context

_HANDLE = struct.Struct(f"{ledger.TICKET.size}sQQ8x")
"""The ticket for a back end's allocation, and the offset and the size of the part that is meant."""
_ENTRY = struct.Struct("Q1024sH")
"""The allocation's size, and the back end's handle with its length."""

_lock = RLock()
_tickets: dict[Allocation, bytes] = {}
_imports: dict[tuple[Context, bytes], Import] = {}
_opened: dict[tuple[Context, bytes], tuple[int, int]] = {}
"""Where each allocation of another process is here, and how many imports lie in it."""


def export(allocation: Allocation) -> bytes:
    whole = allocation.whole
    require(whole.kind is Memory.DEVICE and not isinstance(whole, Import))
    with _lock:
        if whole not in _tickets:
            handle = whole.context.backend.share(whole.start, whole.size)
            _tickets[whole] = ledger.enter(_ENTRY.pack(whole.size, handle, len(handle)))
            whole.on_end = lambda: ledger.cancel(_tickets.pop(whole))
        return _HANDLE.pack(_tickets[whole], allocation.start - whole.start, allocation.size)


def open_handle(context: Context, handle: bytes, pool: int = 0) -> int:
    """A handle can be opened again, and must then be closed again."""
    with _lock:
        found = _imports.get((context, handle)) or Import(context, handle, pool)
        found.openings += 1
        return found.start


class Import(Allocation):
    def __init__(self, context: Context, handle: bytes, pool: int) -> None:
        ticket, offset, size = _HANDLE.unpack(handle)
        ledger.require_foreign(ticket)
        with ledger.page_of(ticket) as (descriptor, position):
            entry = os.pread(descriptor, _ENTRY.size, position + ledger.HEADER_BYTES)
        whole_size, theirs, length = _ENTRY.unpack(entry)
        require(size and offset + size <= whole_size)
        self._handle, self._source = handle, (context, ticket)
        base, users = _opened.get(self._source) or (context.backend.open_shared(theirs[:length]), 0)
        _opened[self._source] = base, users + 1
        self.pool, self.openings = pool, 0
        super().__init__(context, base + offset, size, Memory.DEVICE)
        self.freeable = bool(pool)
        _imports[context, handle] = self

    def outlives_free(self) -> bool:
        self.openings -= 1
        return self.openings > 0

    def destroy(self) -> None:
        with _lock:
            self.forget()
            del _imports[self.context, self._handle]
            base, users = _opened.pop(self._source)
            if users > 1:
                _opened[self._source] = base, users - 1
            else:
                self.context.backend.close_shared(base)
