"""Pages that other processes can find by a ticket: CUDA's handles are too short to hold more."""

import os
import struct
from _thread import allocate_lock
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count

from runtime.libc import PAGE
from runtime.shared_file import NAME, SharedFile, opened
from runtime.status import Status, require

TICKET = struct.Struct(f"{NAME.size}sQQ")
"""The file, the page's position, and the serial number that the page must still start with."""
HEADER_BYTES = 8

_QUARANTINE = 1024
"""So many pages are cancelled before the first is used again: others may still be waiting on it."""

_lock = allocate_lock()
_serials = count(1)
_positions = count(0, PAGE)
_spare: deque[int] = deque()


@cache
def _file() -> SharedFile:
    return SharedFile("zluda ledger")


def enter(content: bytes = b"") -> bytes:
    """Gives the ticket of a page that has this after its header, and then zeros."""
    with _lock:
        position = _spare.popleft() if len(_spare) > _QUARANTINE else next(_positions)
        file, serial = _file(), next(_serials)
    os.pwrite(file.descriptor, (_header(serial) + content).ljust(PAGE, b"\0"), position)
    return TICKET.pack(file.name, position, serial)


def cancel(ticket: bytes) -> None:
    position = TICKET.unpack(ticket)[1]
    os.pwrite(_file().descriptor, _header(0), position)
    _spare.append(position)


def require_foreign(ticket: bytes) -> None:
    require(NAME.unpack_from(ticket)[0] != os.getpid(), Status.INVALID_CONTEXT)


@contextmanager
def page_of(ticket: bytes) -> Iterator[tuple[int, int]]:
    """A descriptor, and the page's position."""
    name, position, serial = TICKET.unpack(ticket)
    with opened(name) as descriptor:
        require(serial and position < os.fstat(descriptor).st_size)
        require(os.pread(descriptor, HEADER_BYTES, position) == _header(serial))
        yield descriptor, position


def _header(serial: int) -> bytes:
    return serial.to_bytes(HEADER_BYTES, "little")
