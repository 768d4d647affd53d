"""The command processor: it runs one queue's packets, which HSA's specification calls AQL."""

import operator
import struct
import time

from tests.emulation.amdgpu import DeviceError, Dispatch

_PACKET_BYTES = 64
_VENDOR, _INVALID, _DISPATCH, _BARRIER_AND, _BARRIER_OR = 0, 1, 2, 3, 5
_INDIRECT_BUFFER, _BARRIER_VALUE = 1, 2
_CONDITIONS = operator.eq, operator.ne, operator.lt, operator.ge
_WRITE_POINTER = 56
"""Its offset in `amd_queue_t`. Those below are in `amd_signal_t`."""
_VALUE, _TIMES = 8, 32


def gpu_clock():
    """100 MHz."""
    return time.monotonic_ns() // 10


class Queue:
    """A ring in the application's memory. `run` yields True after work, and False to wait."""

    def __init__(self, target, memory, interrupt, arguments):
        self.target = target
        self.memory = memory
        self.interrupt = interrupt
        self.ring, self.ring_size = arguments.ring, arguments.ring_size
        self.read_pointer, self.write_pointer = arguments.read_pointer, arguments.write_pointer

    def load(self, address, code="q"):
        return struct.unpack(code, self.memory.read(address, struct.calcsize(code)))[0]

    def store(self, address, value, code="q"):
        self.memory.write(address, struct.pack(code, value))


class ComputeQueue(Queue):
    """Packets never overlap, as if each had its barrier bit set."""

    def run(self):
        index = self.load(self.read_pointer)
        while True:
            packet = self.ring + index * _PACKET_BYTES % self.ring_size
            # A producer moves the write pointer first, and makes the header valid last.
            while index >= self.load(self.write_pointer) or self.load(packet, "B") == _INVALID:
                yield False
            started = gpu_clock()
            yield from self._execute(packet, index)
            completion = self.load(packet + 56)
            index += 1
            self.store(packet, _INVALID, "H")
            self.store(self.read_pointer, index)
            if completion:
                self._complete(completion, started)
            yield True

    def _execute(self, packet, index):
        kind, _, form, *words = struct.unpack("3B5x7q", self.memory.read(packet, _PACKET_BYTES))
        if kind == _DISPATCH:
            queue = self.write_pointer - _WRITE_POINTER
            dispatch = Dispatch(self.target, packet, queue, index, self.memory)
            while not dispatch.advance():
                yield True
        elif kind in (_BARRIER_AND, _BARRIER_OR):
            enough = all if kind == _BARRIER_AND else any
            while not enough(self.load(signal + _VALUE) == 0 for signal in words[:5] if signal):
                yield False
        elif (kind, form) == (_VENDOR, _BARRIER_VALUE):
            (signal, value, mask), holds = words[:3], _CONDITIONS[words[3] & 0xFFFFFFFF]
            while signal and not holds(self.load(signal + _VALUE) & mask, value):
                yield False
        elif (kind, form) == (_VENDOR, _INDIRECT_BUFFER):
            self.memory.generation += 1  # The runtime sends these to invalidate caches.
        else:
            raise DeviceError(f"unknown packet: type {kind}, format {form}")

    def _complete(self, signal, started):
        value, mailbox, event = struct.unpack("qQI", self.memory.read(signal + _VALUE, 20))
        self.memory.write(signal + _TIMES, struct.pack("2Q", started, gpu_clock()))
        self.store(signal + _VALUE, value - 1)
        if mailbox:
            self.interrupt(event)
