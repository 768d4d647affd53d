"""Every range of memory that CUDA knows, in the one address space that all devices share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from runtime.backends.contract import Access, Memory
from runtime.core import address_map
from runtime.core.address_map import Place, Range
from runtime.libc import round_up
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.advice import Advice
    from runtime.core.contexts import Context

_PITCH_ALIGNMENT = 512
_allocations: dict[int, Allocation] = {}


class Allocation:
    """Known from its creation until `destroy`, which the end of its context also calls."""

    pool = 0
    """The handle of the pool that it came from."""
    on_end: Callable[[], None] | None = None
    advice: Advice | None = None

    def __init__(
        self,
        context: Context,
        start: int,
        size: int,
        kind: Memory,
        flags: int = 0,
        shift: int = 0,
    ) -> None:
        self.context = context
        self.start = start
        self.size = size
        self.kind = kind
        self.flags = flags
        self.shift = shift
        self.freeable = True
        """A module's variable, for one, is not the application's to free."""
        require(address_map.add(self.describe()), Status.OUT_OF_MEMORY)
        _allocations[start] = self
        context.possessions[self] = None

    @property
    def whole(self) -> Allocation:
        """The back end's allocation that it lies in."""
        return self

    def describe(self) -> Range:
        found = Range(
            self.start, self.start + self.size, self.context.handle, self.pool, self.shift
        )
        found.place = Place.DEVICE if self.kind is Memory.DEVICE else Place.SHARED
        found.access, found.managed = Access.READ_WRITE, self.kind is Memory.MANAGED
        return found

    def part_at(self, pointer: int) -> Allocation | None:
        """What the application knows to be at one of its addresses."""
        return self

    def outlives_free(self) -> bool:
        """The application is freeing it. Gives whether something else still needs it."""
        return False

    def destroy(self) -> None:
        self.forget()
        if self.kind is Memory.REGISTERED:
            self.context.backend.unregister(self.start)
        else:
            self.context.backend.free(self.start)

    def forget(self) -> None:
        require(_allocations.pop(self.start, None))
        address_map.remove(self.start)
        self.context.possessions.pop(self, None)
        if self.on_end:
            self.on_end()


def allocate(
    context: Context, size: int, kind: Memory, flags: int = 0, align: int = 1
) -> Allocation:
    return Allocation(context, with_room(context, size, kind, align), size, kind, flags)


def with_room(context: Context, size: int, kind: Memory, align: int = 1) -> int:
    """Allocate from the back end. If memory is short, first take back what the pools hold."""
    context.slabs.trim()
    try:
        return context.backend.allocate(size, kind, align)
    except CudaError:
        context.device.trim(urgently=size <= context.device.description.memory_bytes)
        return context.backend.allocate(size, kind, align)


def free(start: int, kinds: tuple[Memory, ...]) -> None:
    """Waits for the context's work first, as CUDA does: a kernel may still be using the memory."""
    allocation = freeable_at(start, kinds)
    allocation.context.synchronize()
    if not allocation.outlives_free():
        allocation.destroy()


def freeable_at(start: int, kinds: tuple[Memory, ...]) -> Allocation:
    allocation = starting_at(start)
    if allocation is None or allocation.kind not in kinds or not allocation.freeable:
        raise CudaError(Status.INVALID_VALUE)
    return allocation


def pitch_for(width: int) -> int:
    return round_up(width, _PITCH_ALIGNMENT)


def register(context: Context, start: int, size: int, flags: int, writable: bool) -> Allocation:
    require(start and size and start + size < 1 << 63)
    if other := overlapping(start, size):
        registered = other.kind is Memory.REGISTERED
        raise CudaError(Status.ALREADY_REGISTERED if registered else Status.INVALID_VALUE)
    shift = context.backend.register(start, size, writable) - start
    return Allocation(context, start, size, Memory.REGISTERED, flags, shift)


def allocations() -> list[Allocation]:
    """Those of the back ends. A slab stands for all of its blocks."""
    return list(_allocations.values())


def starting_at(address: int) -> Allocation | None:
    found = containing(address)
    return found if found and found.start == address else None


def containing(address: int) -> Allocation | None:
    found = _allocations.get(address) or overlapping(address, 1)
    return found and found.part_at(address)


def known(address: int, size: int = 1) -> Allocation:
    """The allocation that all of those bytes must lie in."""
    found = containing(address)
    if found is None or not 0 < size <= found.start + found.size - address:
        raise CudaError(Status.INVALID_VALUE)
    return found


def overlapping(start: int, size: int) -> Allocation | None:
    """The last of `allocations` that has a byte in that range."""
    return _allocations.get(address_map.last_overlapping(start, start + size))
