"""The handles that the application holds, and the objects behind them.

A handle is the address of a slot in one table. Objects that the hot path uses keep their record
there, so native code can check any word that it is given and then use it, without a lock.
"""

import ctypes
from _thread import allocate_lock
from collections import deque
from typing import ClassVar, Self

from runtime import libc
from runtime.native import Record, inline, live, load, record, static, u32, u64
from runtime.status import CudaError, Status, require

SLOT_BYTES = 256
_TABLE_BYTES = SLOT_BYTES << 20
_QUARANTINE = 256
"""So many slots are released before the first is used again, so that a stale handle is caught."""


@record
class Table(Record):
    start: u64
    used: u64


_TABLE = static(Table, "runtime.core.handles.table")
_lock = allocate_lock()
_released: deque[int] = deque()
_objects: dict[int, "Handled"] = {}


@inline
def is_live(handle: int, tag: int) -> bool:
    """Whether the handle's slot starts with that tag."""
    position = u64(handle) - _TABLE.start
    return position < _TABLE_BYTES and position % SLOT_BYTES == 0 and load(u32, handle) == tag


def reserve_table() -> None:
    live(_TABLE).start = libc.reserve(_TABLE_BYTES)


class Handled:
    """Something that has a handle from its creation until `destroy`."""

    invalid: ClassVar[int] = Status.INVALID_HANDLE
    """The error for a handle that is not of this class."""

    def __init__(self, handle: int = 0) -> None:
        """Takes a zeroed slot, unless it is given a handle."""
        self.handle = handle or _take_slot()
        _objects[self.handle] = self

    @classmethod
    def find(cls, handle: int) -> Self | None:
        found = _objects.get(handle)
        return found if isinstance(found, cls) else None

    @classmethod
    def of(cls, handle: int) -> Self:
        found = _objects.get(handle)
        if not isinstance(found, cls):
            raise CudaError(cls.invalid)
        return found

    @classmethod
    def all(cls) -> list[Self]:
        return [each for each in list(_objects.values()) if isinstance(each, cls)]

    @property
    def alive(self) -> bool:
        return _objects.get(self.handle) is self

    def destroy(self) -> None:
        self.withdraw()
        release_slot(self.handle)

    def withdraw(self) -> None:
        """Make the handle invalid, but leave its slot alone."""
        require(_objects.pop(self.handle, None), self.invalid)


def release_slot(handle: int) -> None:
    ctypes.memset(handle, 0, SLOT_BYTES)
    _released.append(handle)


def _take_slot() -> int:
    with _lock:
        if len(_released) > _QUARANTINE:
            return _released.popleft()
        table = live(_TABLE)
        require(table.used < _TABLE_BYTES, Status.OUT_OF_MEMORY)
        table.used += SLOT_BYTES
        return table.start + table.used - SLOT_BYTES
