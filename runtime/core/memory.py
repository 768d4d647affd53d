"""Every range of memory that CUDA knows, in the one address space that all devices share."""

from __future__ import annotations

from _thread import RLock
from itertools import count
from typing import TYPE_CHECKING

from runtime.backends.contract import Access, Memory
from runtime.core import address_map
from runtime.core.address_map import Place
from runtime.libc import round_up
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.contexts import Context

_PITCH_ALIGNMENT = 512
_allocations: dict[int, Allocation] = {}
_catching_up = RLock()
_identities = count(1)


class Allocation:
    """Known from its creation until `destroy`, which the end of its context also calls."""

    __slots__ = ("context", "flags", "freeable", "identity", "kind", "shift", "size", "start")

    def __init__(
        self, context: Context, start: int, size: int, kind: Memory, flags: int = 0
    ) -> None:
        self.context = context
        self.start = start
        self.size = size
        self.kind = kind
        self.flags = flags
        self.shift = 0
        """From the host's addresses to a kernel's. On some GPUs, registered memory has one."""
        self.identity = next(_identities)
        self.freeable = True
        """A module's variable, for one, is not the application's to free."""
        require(self.publish(), Status.OUT_OF_MEMORY)
        _allocations[start] = self
        context.possessions[self] = None

    def publish(self, reusable: bool = False) -> bool:
        """Enter it in the address map. Once freed, a reusable one may pass for a new one."""
        place = Place.DEVICE if self.kind is Memory.DEVICE else Place.SHARED
        reuser = self.context.handle if reusable else 0
        return address_map.add(self.start, self.start + self.size, place, Access.READ_WRITE, reuser)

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


def allocate(
    context: Context, size: int, kind: Memory, flags: int = 0, align: int = 1
) -> Allocation:
    return Allocation(context, with_room(context, size, kind, align), size, kind, flags)


def with_room(context: Context, size: int, kind: Memory, align: int = 1) -> int:
    """Allocate from the back end. If memory is short, first take back what the pools hold."""
    catch_up()
    try:
        return context.backend.allocate(size, kind, align)
    except CudaError:
        context.device.trim_pools(urgently=size <= context.device.description.memory_bytes)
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


def register(context: Context, start: int, size: int, flags: int, writable: bool) -> None:
    require(start and size and start + size < 1 << 63)
    if known := overlapping(start, size):
        registered = known.kind is Memory.REGISTERED
        raise CudaError(Status.ALREADY_REGISTERED if registered else Status.INVALID_VALUE)
    shift = context.backend.register(start, size, writable) - start
    Allocation(context, start, size, Memory.REGISTERED, flags).shift = shift


def catch_up() -> None:
    """Free what native code has set aside."""
    with _catching_up:
        while address_map.view().aside_count and (start := address_map.take_back()):
            _allocations[start].destroy()


def allocations() -> list[Allocation]:
    catch_up()
    return list(_allocations.values())


def starting_at(address: int) -> Allocation | None:
    catch_up()
    return _allocations.get(address)


def containing(address: int) -> Allocation | None:
    return starting_at(address) or overlapping(address, 1)


def overlapping(start: int, size: int) -> Allocation | None:
    """The last allocation that has a byte in that range."""
    catch_up()
    return _allocations.get(address_map.last_overlapping(start, start + size))
