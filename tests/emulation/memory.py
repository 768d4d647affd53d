"""What an emulated GPU can address: memory of its own, and memory of the application's."""

import copy
import ctypes
import mmap
import os
from bisect import bisect_left, bisect_right
from contextlib import suppress

import numpy as np

_libc = ctypes.CDLL(None, use_errno=True)
_TRANSFER = ctypes.CFUNCTYPE(ctypes.c_ssize_t, ctypes.c_int, *[ctypes.c_size_t] * 5)
_read_process = _TRANSFER(("process_vm_readv", _libc))
_write_process = _TRANSFER(("process_vm_writev", _libc))
_MOST_PIECES = 1024  # IOV_MAX
_MAP_NORESERVE = 0x4000


class MemoryFault(Exception):
    def __init__(self, address):
        super().__init__(f"address {int(address):#x} is not mapped")
        self.address = int(address)


class Local:
    """Video memory. It lies in this process, so an application that touches it crashes."""

    def __init__(self, start, size):
        self.start, self.end = start, start + size
        self._bytes = mmap.mmap(-1, size, mmap.MAP_PRIVATE | _MAP_NORESERVE)
        self._views = {}

    def alias(self, start, size):
        """Its first bytes, at another address."""
        other = copy.copy(self)
        other.start, other.end = start, start + size
        return other

    def read(self, address, size):
        return self._bytes[address - self.start : address - self.start + size]

    def write(self, address, data):
        self._bytes[address - self.start : address - self.start + len(data)] = data

    def gather(self, addresses, width):
        return self._items(width)[addresses - self.start].view(np.uint8).reshape(-1, width)

    def scatter(self, addresses, data):
        width = data.shape[1]
        self._items(width)[addresses - self.start] = data.view(f"V{width}")[:, 0]

    def _items(self, width):
        """An array whose item `i` is the `width` bytes at offset `i`."""
        if width not in self._views:
            count = len(self._bytes) - width + 1
            self._views[width] = np.ndarray(count, f"V{width}", self._bytes, strides=1)
        return self._views[width]


class Process:
    """The memory of another process, at its own addresses."""

    def __init__(self, pid):
        self.pid = pid
        self._file = open(f"/proc/{pid}/mem", "r+b", buffering=0)  # noqa: SIM115

    def is_running(self):
        """False once it has exited or called `exec`: only then does reading address 0 not fail."""
        try:
            return os.pread(self._file.fileno(), 1, 0) != b""
        except OSError:
            return True

    def read(self, address, size):
        with suppress(OSError):
            if len(data := os.pread(self._file.fileno(), size, address)) == size:
                return data
        raise MemoryFault(address)

    def write(self, address, data):
        with suppress(OSError):
            if os.pwrite(self._file.fileno(), data, address) == len(data):
                return
        raise MemoryFault(address)

    def gather(self, addresses, width):
        data = np.empty((len(addresses), width), np.uint8)
        self._transfer(_read_process, addresses, data)
        return data

    def scatter(self, addresses, data):
        self._transfer(_write_process, addresses, data)

    def _transfer(self, function, addresses, data):
        width = data.shape[1]
        firsts = np.flatnonzero(np.diff(addresses, prepend=-width - 1) != width)
        lengths = np.diff(firsts, append=len(addresses)) * width
        pieces = np.column_stack([addresses[firsts], lengths])
        for index in range(0, len(pieces), _MOST_PIECES):
            theirs = pieces[index : index + _MOST_PIECES]
            ours = np.array([data.ctypes.data + firsts[index] * width, theirs[:, 1].sum()])
            moved = function(self.pid, ours.ctypes.data, 1, theirs.ctypes.data, len(theirs), 0)
            if moved != ours[1]:
                raise MemoryFault(addresses[firsts[index] + max(moved, 0) // width])


class Remote:
    """Pages of the application's at `origin`, which the GPU sees at `start`."""

    def __init__(self, start, size, process, origin):
        self.start, self.end = start, start + size
        self._process = process
        self._shift = origin - start

    def read(self, address, size):
        return self._process.read(address + self._shift, size)

    def write(self, address, data):
        self._process.write(address + self._shift, data)

    def gather(self, addresses, width):
        return self._process.gather(addresses + self._shift, width)

    def scatter(self, addresses, data):
        self._process.scatter(addresses + self._shift, data)


class AddressSpace:
    """One GPU's page table: `Local` and `Remote` regions. Any other address is a `MemoryFault`."""

    def __init__(self):
        self.generation = 0
        """Changes whenever code may have been replaced."""
        self._edges = [0]
        self._regions = [None]
        """What is mapped from each edge to the next."""

    def add(self, region):
        """It replaces whatever was mapped at its addresses."""
        first, last = bisect_left(self._edges, region.start), bisect_right(self._edges, region.end)
        self._regions[first:last] = region, self._regions[last - 1]
        self._edges[first:last] = region.start, region.end

    def remove(self, region):
        first, last = bisect_left(self._edges, region.start), bisect_left(self._edges, region.end)
        for index in range(first, last):
            if self._regions[index] is region:
                self._regions[index] = None
        self.generation += 1

    def read(self, address, size):
        return b"".join(region.read(at, length) for region, at, length in self._cut(address, size))

    def write(self, address, data):
        for region, at, length in self._cut(address, len(data)):
            region.write(at, data[at - address : at - address + length])

    def gather(self, addresses, width):
        data = np.empty((len(addresses), width), np.uint8)
        for region, lanes, places in self._sort(addresses, width):
            if region:
                data[lanes] = region.gather(places, width)
            else:
                data[lanes] = np.frombuffer(self.read(places, width), np.uint8)
        return data

    def scatter(self, addresses, data):
        for region, lanes, places in self._sort(addresses, data.shape[1]):
            if region:
                region.scatter(places, np.ascontiguousarray(data[lanes]))
            else:
                self.write(places, data[lanes].tobytes())

    def _find(self, address):
        """The region at an address, and where it stops being mapped."""
        index = bisect_right(self._edges, address % 2**64)
        if not self._regions[index - 1]:
            raise MemoryFault(address % 2**64)
        return self._regions[index - 1], self._edges[index]

    def _cut(self, address, size):
        end = address + size
        while address < end:
            region, edge = self._find(address)
            yield region, address, min(end, edge) - address
            address = edge

    def _sort(self, addresses, width):
        """Each region that holds some of the accesses, with their indexes and addresses.

        An access that crosses from one region to the next comes alone, with no region.
        """
        addresses, lanes = addresses.astype(np.int64), slice(None)
        while len(places := addresses[lanes]):
            region, edge = self._find(int(places.min()))
            if places.max() <= edge - width:
                yield region, lanes, places
                return
            lanes, inside = np.arange(len(addresses))[lanes], places <= edge - width
            if inside.any():
                yield region, lanes[inside], places[inside]
            for lane in lanes[~inside & (places < edge)]:
                yield None, lane, int(addresses[lane])
            lanes = lanes[places >= edge]
