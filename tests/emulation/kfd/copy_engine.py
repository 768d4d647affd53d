"""The engine that copies without the shader cores, which AMD calls SDMA."""

import struct

from tests.emulation.amdgpu import DeviceError
from tests.emulation.kfd.compute import Queue, gpu_clock

_NOP, _COPY, _FENCE, _TRAP, _POLL, _ATOMIC, _FILL, _TIMESTAMP, _CACHES = (
    0,
    1,
    5,
    6,
    8,
    10,
    11,
    13,
    17,
)
_COPY_BOX = _COPY | 4 << 8
_LAYOUTS = {
    _NOP: "",
    _COPY: "2I2Q",
    _COPY_BOX: "Q3IQ3I2I",
    _FENCE: "QI",
    _TRAP: "I",
    _POLL: "Q3I",
    _ATOMIC: "Q2qI",
    _FILL: "Q2I",
    _TIMESTAMP | 2 << 8: "Q",
    _CACHES | 1 << 8: "4I",
}
"""What follows a packet's header, by the header's operation and sub-operation."""
_POLL_MEMORY_UNTIL_EQUAL, _ADD_64 = 0b1011, 47


class CopyQueue(Queue):
    def run(self):
        position = 0
        while True:
            while position >= self.load(self.write_pointer):
                yield False
            packet = self.ring + position % self.ring_size
            header = self.load(packet, "I")
            if header & 0xFFFF not in _LAYOUTS:
                raise DeviceError(f"unknown copy packet {header:#x}")
            layout = struct.Struct("<" + _LAYOUTS[header & 0xFFFF])
            yield from self._execute(
                header, layout.unpack(self.memory.read(packet + 4, layout.size))
            )
            position += 4 + layout.size
            self.store(self.read_pointer, position)

    def _execute(self, header, fields):
        operation = header & 0xFF
        if header & 0xFFFF == _COPY_BOX:
            self._copy_box(1 << (header >> 29), fields)
        elif operation == _COPY:
            last, _, source, target = fields
            self.memory.write(target, self.memory.read(source, last + 1))
            yield True
        elif operation == _FILL:
            target, pattern, last_word = fields
            self.memory.write(target, struct.pack("I", pattern) * (last_word // 4 + 1))
        elif operation == _FENCE:
            self.store(*fields, "I")
        elif operation == _TRAP:
            self.interrupt(*fields)
        elif operation == _TIMESTAMP:
            self.store(*fields, gpu_clock())
        elif operation == _POLL and header >> 28 == _POLL_MEMORY_UNTIL_EQUAL:
            address, value, mask, _ = fields
            while self.load(address, "I") & mask != value:
                yield False
        elif operation == _ATOMIC and header >> 25 == _ADD_64:
            self.store(fields[0], self.load(fields[0]) + fields[1])
        elif operation not in (_NOP, _CACHES) and header != _POLL:  # A bare poll flushes a cache.
            raise DeviceError(f"unknown copy packet {header:#x}")

    def _copy_box(self, element, fields):
        """Sizes are in elements, and one less than they are."""
        pitch_shift = 16 if self.target.startswith("gfx12") else 13

        def row(side, y, z):
            start, corner, depth_and_pitch, slice_pitch = side
            y += corner >> 16
            z += depth_and_pitch % (1 << pitch_shift)
            rows = y * ((depth_and_pitch >> pitch_shift) + 1) + z * (slice_pitch + 1)
            return start + element * (rows + (corner & 0xFFFF))

        source, target, (area, depth) = fields[:4], fields[4:8], fields[8:]
        for z in range((depth & 0x3FFF) + 1):
            for y in range((area >> 16) + 1):
                data = self.memory.read(row(source, y, z), element * ((area & 0xFFFF) + 1))
                self.memory.write(row(target, y, z), data)
