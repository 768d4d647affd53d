"""A dispatch packet with its kernel descriptor, and the registers that a new wave starts with.

The layouts are in the HSA specification and in LLVM's "User Guide for AMDGPU Backend".
"""

import math
import struct

import numpy as np

from tests.emulation.amdgpu.decoding import LONGEST_INSTRUCTION, disassemble, parse
from tests.emulation.amdgpu.errors import DeviceError
from tests.emulation.amdgpu.floats import DX10_CLAMP, IEEE
from tests.emulation.amdgpu.processors import CDNA3, RDNA4
from tests.emulation.amdgpu.waves import EXEC, JUNK, SCALAR_COUNT, TTMP, Waves, pack_lanes

_PACKET = struct.Struct("<4x3H2x3I2I2Q")
_DESCRIPTOR = struct.Struct("<16xq20x3I2H")
_PRELOAD_PROLOGUE_BYTES = 256


def _bits(word, lowest, count=1):
    return word >> lowest & 2**count - 1


class Kernel:
    def __init__(self, processor, memory, packet, queue, dispatch_id):
        self.processor, self._memory = processor, memory
        fields = _PACKET.unpack(memory.read(packet, _PACKET.size))
        self._group_size, self._grid_size = np.array(fields[:3]), np.array(fields[3:6])
        scratch_bytes, self.lds_bytes, descriptor, arguments = fields[6:]
        entry, resources3, resources1, self._resources2, properties, preload = _DESCRIPTOR.unpack(
            memory.read(descriptor, _DESCRIPTOR.size)
        )
        threads = math.prod(fields[:3])
        if not 0 < threads <= 1024 or self.lds_bytes > 65536:
            raise DeviceError(f"no room for {threads} threads with {self.lds_bytes} bytes of LDS")

        self.lanes = 32 if _bits(properties, 10) else 64
        self.group_waves = -(-threads // self.lanes)
        self._groups = (-(-self._grid_size // self._group_size)).tolist()
        self.group_count = math.prod(self._groups)
        self.scratch_bytes = -(-scratch_bytes // 4) * 4 if _bits(self._resources2, 0) else 0
        self._entry = descriptor + entry

        is_cdna = processor.generation == CDNA3
        granule = 8 if is_cdna or self.lanes == 32 else 4
        self._registers = (_bits(resources1, 0, 6) + 1) * granule
        self.ordinary_registers = (_bits(resources3, 0, 6) + 1) * 4 if is_cdna else self._registers
        self._mode = _bits(resources1, 12, 8)
        if processor.generation == RDNA4:
            self._mode |= DX10_CLAMP
        else:
            self._mode |= DX10_CLAMP * _bits(resources1, 21) | IEEE * _bits(resources1, 23)

        # In order: the scratch buffer, four pointers or numbers, flat scratch, and scratch's size.
        offered = [(4, 0), (2, packet), (2, queue), (2, arguments), (2, dispatch_id), (2, 0)]
        self._user_data = b"".join(
            value.to_bytes(4 * words, "little")
            for bit, (words, value) in enumerate([*offered, (1, scratch_bytes)])
            if _bits(properties, bit)
        )
        if is_cdna and (words := _bits(preload, 0, 7)):
            self._user_data += memory.read(arguments + 4 * _bits(preload, 7, 9), 4 * words)
            self._entry += _PRELOAD_PROLOGUE_BYTES

    def disassemble_at(self, pc):
        return disassemble(self.processor, self.lanes, self._memory.read(pc, LONGEST_INSTRUCTION))

    def instruction_at(self, pc):
        return parse(self.processor, self.lanes, *self.disassemble_at(pc))

    def start_groups(self, residents, places, first_group):
        """The waves of as many consecutive workgroups as there are `places` for."""
        index, wave = np.divmod(np.arange(len(places) * self.group_waves), self.group_waves)
        group = np.array(np.unravel_index(first_group + index, self._groups, order="F"))
        # The last workgroup along an axis may be smaller, and then it has fewer waves.
        sizes = np.minimum(self._group_size, self._grid_size - group.T * self._group_size)
        width, height, depth = sizes.T[:, :, None]
        thread = wave[:, None] * self.lanes + np.arange(self.lanes)
        exists = thread < width * height * depth

        vectors = np.full((self._registers, *thread.shape), JUNK, np.uint32)
        axes = thread % width, thread // width % height, thread // (width * height)
        wanted = _bits(self._resources2, 11, 2) + 1
        np.copyto(vectors[0], sum(axes[i] << 10 * i for i in range(wanted)), "unsafe", exists)
        scalars = self._scalars(group, wave, exists)

        slots = places[index] * self.group_waves + wave
        waves = Waves(residents, self._entry, self._mode, slots, scalars, vectors)
        return waves if exists[:, 0].all() else waves.select(exists[:, 0], self._entry)

    def _scalars(self, group, wave, exists):
        scalars = np.full((len(wave), SCALAR_COUNT), JUNK, np.uint32)
        scalars[:, : len(self._user_data) // 4] = np.frombuffer(self._user_data, np.uint32)
        scalars[:, EXEC:] = 0
        scalars[:, EXEC : EXEC + self.lanes // 32] = pack_lanes(exists)
        if self.processor.generation == RDNA4:
            x, y, z = group
            scalars[:, TTMP + 9] = x
            scalars[:, TTMP + 8] = wave << 25
            scalars[:, TTMP + 7] = y | z << 16
        else:
            enabled = [group[axis] for axis in range(3) if _bits(self._resources2, 7 + axis)]
            for register, value in enumerate(enabled, _bits(self._resources2, 1, 5)):
                scalars[:, register] = value
        return scalars
