"""Unified memory, and the application's own that it lets kernels use."""

from _thread import allocate_lock
from collections.abc import Callable, Iterable

from runtime.backends.contract import Memory
from runtime.backends.level_zero import api
from runtime.backends.level_zero.api import Call, StructureType
from runtime.backends.level_zero.discovery import Gpu
from runtime.backends.level_zero.loader import Loader
from runtime.backends.level_zero.structures import (
    DeviceMemAllocDesc,
    ExternalMemmapSysmemExtDesc,
    HostMemAllocDesc,
    RelaxedAllocationLimitsExpDesc,
)
from runtime.libc import PAGE, round_up
from runtime.native import address
from runtime.status import CudaError, Status, require

_ALIGNMENT = 512
_ANY_SIZE = RelaxedAllocationLimitsExpDesc(
    StructureType.RELAXED_ALLOCATION_LIMITS_EXP_DESC,
    flags=api.RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
)


class Allocator:
    def __init__(self, loader: Loader, context: int, gpu: Gpu, memory_bytes: int) -> None:
        self._loader = loader
        self._context = context
        self._gpu = gpu
        self._memory_bytes = memory_bytes
        # Shared memory migrates under a SIGSEGV handler, so it serves only where it must.
        self._managed_migrates = not gpu.has_host_atomics
        self._sizes: dict[int, int] = {}
        """Of the allocations in the device's own memory."""
        self.backing_bytes = 0
        """What virtual memory management holds besides."""
        self._lock = allocate_lock()
        self._ranges: dict[int, int] = {}
        """Where kernels see either kind."""
        self._guests: set[int] = set()

    def free_bytes(self) -> int:
        """Level Zero does not tell what other processes use."""
        return max(self._memory_bytes - self.backing_bytes - sum(list(self._sizes.values())), 0)

    def allocate(self, size: int, kind: Memory, align: int) -> int:
        require(size < 1 << 63, Status.OUT_OF_MEMORY)
        limits = address(_ANY_SIZE) if size > self._gpu.properties.max_mem_alloc_size else 0
        host = HostMemAllocDesc(StructureType.HOST_MEM_ALLOC_DESC, limits)
        device = DeviceMemAllocDesc(StructureType.DEVICE_MEM_ALLOC_DESC, limits)
        least = PAGE if kind is Memory.MANAGED else _ALIGNMENT  # Advice is given by the page.
        extent, get = (max(size, 1), max(align, least)), self._loader.get
        if kind is Memory.DEVICE:
            start = get(Call.MEM_ALLOC_DEVICE, self._context, device, *extent, self._gpu.handle)
            self._sizes[start] = size
            self.track(start, extent[0])
            return start
        if kind is Memory.MANAGED and self._managed_migrates:
            return get(
                Call.MEM_ALLOC_SHARED, self._context, device, host, *extent, self._gpu.handle
            )
        return get(Call.MEM_ALLOC_HOST, self._context, host, *extent)

    def free(self, start: int) -> None:
        self._sizes.pop(start, None)
        self.forget(start)
        self._loader.attempt(Call.MEM_FREE, self._context, start)

    def add_guest(self, device: int) -> None:
        """A kernel's indirect access keeps only its own device's memory resident."""
        with self._lock:
            self._guests.add(device)
            for start, size in self._ranges.items():
                self._make_resident(device, start, size)

    def track(self, start: int, size: int) -> None:
        with self._lock:
            self._ranges[start] = size
            for device in self._guests:
                self._make_resident(device, start, size)

    def forget(self, start: int) -> None:
        with self._lock:
            self._ranges.pop(start, None)

    def _make_resident(self, device: int, start: int, size: int) -> None:
        self._loader.call(Call.CONTEXT_MAKE_MEMORY_RESIDENT, self._context, device, start, size)


class Registrations:
    """The driver maps whole pages, each once. So ranges that share a page share a mapping."""

    def __init__(self, loader: Loader, context: int, drain: Callable[[], None]) -> None:
        self._loader = loader
        self._context = context
        self._drain = drain
        self._lock = allocate_lock()
        self._pages: dict[int, range] = {}
        self._mapped: set[range] = set()

    def add(self, start: int, size: int) -> None:
        with self._lock:
            self._pages[start] = range(start - start % PAGE, round_up(start + size, PAGE))
            try:
                self._remap()
            except CudaError:
                del self._pages[start]
                self._remap()
                raise

    def remove(self, start: int) -> None:
        with self._lock:
            del self._pages[start]
            self._remap()

    def _remap(self) -> None:
        wanted = _merge(self._pages.values())
        if stale := self._mapped - wanted:
            self._drain()
        for pages in stale:
            self._loader.attempt(Call.MEM_FREE, self._context, pages.start)
            self._mapped.remove(pages)
        for pages in wanted - self._mapped:
            own = ExternalMemmapSysmemExtDesc(
                StructureType.EXTERNAL_MEMMAP_SYSMEM_EXT_DESC, 0, pages.start, len(pages)
            )
            wish = HostMemAllocDesc(StructureType.HOST_MEM_ALLOC_DESC, address(own))
            self._loader.get(Call.MEM_ALLOC_HOST, self._context, wish, len(pages), PAGE)
            self._mapped.add(pages)


def _merge(ranges: Iterable[range]) -> set[range]:
    merged: list[range] = []
    for pages in sorted(ranges, key=lambda pages: pages.start):
        if merged and pages.start < merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, pages.stop))
        else:
            merged.append(pages)
    return set(merged)
