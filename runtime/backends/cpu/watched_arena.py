"""The arena under `--check-memory`: it knows every byte that kernels may touch.

Its shadow has a byte for each `GRANULE`, which says how many of its last bytes are out of bounds.
Pages that the application maps itself stay all zero there, and have their protection instead.
"""

import ctypes

from runtime import libc
from runtime.backends.cpu.arena import Arena
from runtime.backends.cpu.grid import GRANULE

_MADV_DONTNEED = 4
_RED_ZONE = 4096
_QUARANTINE_BYTES = 256 << 20
"""So much freed memory is kept from being used again."""


class WatchedArena(Arena):
    def __init__(self, scratch_bytes: int, capacity: int) -> None:
        super().__init__(scratch_bytes, capacity)
        self.shadow = libc.reserve(self.size // GRANULE)
        libc.madvise(self.shadow, self.size // GRANULE, libc.MADV_DONTDUMP)
        self._live: dict[int, int] = {}
        self._freed: dict[int, int] = {}
        """Both give sizes by start, oldest first."""
        self._freed_bytes = 0

    def allocate(self, size: int, align: int = 1) -> int:
        with self._lock:
            self._release(min(_QUARANTINE_BYTES, self.free_bytes + self._freed_bytes - 2 * size))
            start = super().allocate(size + _RED_ZONE, align)
            self._live[start] = size
            self._mark(start, size, 0)
            if size % GRANULE:
                self._mark(start + size & -GRANULE, GRANULE, -size % GRANULE)
            return start

    def free(self, address: int) -> None:
        with self._lock:
            size = self._freed[address] = self._live.pop(address)
            self._freed_bytes += size + _RED_ZONE
            self._mark(address, libc.round_up(size, GRANULE), GRANULE)

    def give_addresses(self, start: int, size: int) -> None:
        libc.madvise(self._shadow_of(start), size // GRANULE, _MADV_DONTNEED)
        super().give_addresses(start, size)

    def locate(self, address: int, size: int) -> str:
        """Where those bytes lie in relation to the nearest allocation."""
        with self._lock:
            known = {**self._freed, **self._live}
        if not known or not 0 <= address - self.start < self.size:
            return "outside device memory"
        start = min(known, key=lambda at: max(at - address, address + 1 - at - known[at]))
        state = "freed " if start in self._freed else ""
        allocation = f"the {state}allocation of {known[start]} bytes at {start:#x}"
        if address < start:
            return f"{start - address} bytes before {allocation}"
        if state and address < start + known[start]:
            return f"{address - start} bytes into {allocation}"
        return f"reaching {address + size - start - known[start]} bytes past {allocation}"

    def _map(self, size: int) -> int:
        start = super()._map(size)
        self._mark(start, size, GRANULE)
        return start

    def _mark(self, start: int, size: int, out_of_bounds: int) -> None:
        ctypes.memset(self._shadow_of(start), out_of_bounds, size // GRANULE)

    def _shadow_of(self, address: int) -> int:
        return self.shadow + (address - self.start) // GRANULE

    def _release(self, limit: int) -> None:
        while self._freed and self._freed_bytes > limit:
            start = next(iter(self._freed))
            self._freed_bytes -= self._freed.pop(start) + _RED_ZONE
            super().free(start)
