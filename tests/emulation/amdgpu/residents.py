"""What the workgroups that are on the chip hold besides registers: LDS, scratch and barriers."""

from typing import NamedTuple

import numpy as np

from tests.emulation.amdgpu.waves import JUNK
from tests.emulation.memory import Local, MemoryFault

SHARED_APERTURE, PRIVATE_APERTURE = 1 << 48, 2 << 48
"""Where LDS and scratch appear among flat addresses, for 4 GiB each."""

MOST_WAVES = 512
_LDS_GRANULE = 512
_ENDED = 2**62


class Access(NamedTuple):
    """The part of a memory instruction that goes to one memory."""

    memory: object
    lanes: np.ndarray
    addresses: np.ndarray
    """One for each of the lanes that are true."""


class _Nowhere:
    """What lies beyond a workgroup's LDS."""

    def gather(self, addresses, width):
        return np.zeros((len(addresses), width), np.uint8)

    def scatter(self, addresses, data):
        pass


def _junk_memory(size):
    words = size // 4 + 4
    memory = Local(0, 4 * words)
    memory.write(0, np.full(words, JUNK, np.uint32).data.cast("B"))
    return memory


class Residents:
    """Room for some workgroups. Slot `s` holds a wave of the workgroup in place `s // waves`."""

    def __init__(self, kernel, memory):
        self.kernel = kernel
        self.memory = memory
        self.places = min(kernel.group_count, MOST_WAVES // kernel.group_waves)
        slots = self.places * kernel.group_waves
        self._lds_bytes = -(-kernel.lds_bytes // _LDS_GRANULE) * _LDS_GRANULE
        self._lds = _junk_memory(self.places * self._lds_bytes)
        self._scratch = _junk_memory(slots * kernel.lanes * kernel.scratch_bytes)
        self._barriers_reached = np.full(slots, _ENDED)
        self._waiting = np.zeros(slots, bool)

    def free_places(self):
        return np.flatnonzero(self._barriers_reached_by_all() == _ENDED)

    def start(self, slots):
        self._barriers_reached[slots] = 0

    def end(self, slots):
        self._barriers_reached[slots] = _ENDED

    def pass_barrier(self, slots):
        """Which of these waves go on. None does at its first try, so that they leave together."""
        waited = self._waiting[slots]
        self._barriers_reached[slots] += ~waited
        by_all = self._barriers_reached_by_all()[slots // self.kernel.group_waves]
        passing = waited & (by_all >= self._barriers_reached[slots])
        self._waiting[slots] = ~passing
        return passing

    def _barriers_reached_by_all(self):
        return self._barriers_reached.reshape(self.places, -1).min(axis=1)

    # Each of these takes an address for every lane, and gives the `Access`es of those in `lanes`.

    def in_global(self, waves, lanes, addresses, width):
        return [Access(self.memory, lanes, waves.spread(addresses)[lanes])]

    def in_lds(self, waves, lanes, addresses, width):
        addresses = addresses.astype(int)
        beyond = lanes & (addresses + width > self._lds_bytes)
        inside = lanes ^ beyond
        starts = waves.slots[:, None] // self.kernel.group_waves * self._lds_bytes
        accesses = [Access(self._lds, inside, (starts + addresses)[inside])]
        if beyond.any():
            accesses.append(Access(_Nowhere(), beyond, addresses[beyond]))
        return accesses

    def in_scratch(self, waves, lanes, addresses, width):
        size = self.kernel.scratch_bytes
        _check_bounds(waves, lanes, addresses, size - width, PRIVATE_APERTURE)
        starts = (waves.slots[:, None] * waves.lanes + np.arange(waves.lanes)) * size
        return [Access(self._scratch, lanes, (starts + addresses.astype(int))[lanes])]

    def in_flat(self, waves, lanes, bases, offset, width):
        """The base alone decides which memory is meant."""
        addresses, apertures = bases + offset, bases >> 32 << 32
        accesses, within = [], addresses.astype(np.uint32)
        if (shared := lanes & (apertures == SHARED_APERTURE)).any():
            _check_bounds(waves, shared, within, self._lds_bytes - width, SHARED_APERTURE)
            accesses += self.in_lds(waves, shared, within, width)
        if (private := lanes & (apertures == PRIVATE_APERTURE)).any():
            accesses += self.in_scratch(waves, private, within, width)
        return accesses + self.in_global(waves, lanes & ~shared & ~private, addresses, width)


def _check_bounds(waves, lanes, addresses, last, aperture):
    if (beyond := lanes & (addresses > last)).any():
        raise MemoryFault(aperture + int(waves.spread(addresses)[beyond][0]))
