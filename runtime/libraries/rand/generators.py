"""A generator: its settings, and its sequences' states on the device."""

import ctypes
import struct
from enum import IntEnum

from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.handles import Handled
from runtime.core.streams import Stream
from runtime.libraries import kernels
from runtime.libraries.rand import skipping
from runtime.library_records import STATE_WORDS, THREADS, Distribution, Draw, Element, Engine, Forms
from runtime.native import address, offset

_SEQUENCES = {Engine.XORWOW: 4096, Engine.MRG32K3A: 81920, Engine.PHILOX: 65536}
_LEGACY_MRG_SEQUENCES = 4096


class Ordering(IntEnum):
    BEST = 100
    DEFAULT = 101
    SEEDED = 102
    LEGACY = 103
    DYNAMIC = 104


class Generator(Handled):
    """One for the host works on the device too, and copies its numbers back."""

    def __init__(self, engine: Engine, is_for_host: bool) -> None:
        super().__init__()
        self.engine = engine
        self.is_for_host = is_for_host
        self.stream = self.seed = self.offset = 0
        self.ordering = Ordering.DEFAULT
        self.is_seeded = False
        self._draw = Draw()
        self._memory: memory.Allocation | None = None

    @property
    def _per_turn(self) -> int:
        return 4 if self.engine is Engine.PHILOX else 1

    def gives_pairs(self, distribution: int) -> bool:
        return self.engine is not Engine.PHILOX and distribution >= Distribution.NORMAL

    def start(self, stream: Stream) -> None:
        """Put every sequence where the settings say, unless that was done."""
        if not kernels.is_held(self._memory, stream.context):
            self._allocate(stream)
        elif self.is_seeded:
            return
        draw = self._draw
        is_legacy = self.engine is Engine.MRG32K3A and self.ordering is Ordering.LEGACY
        draw.sequences = _LEGACY_MRG_SEQUENCES if is_legacy else _SEQUENCES[self.engine]
        steps, draw.turn = divmod(self.offset, draw.sequences * self._per_turn)
        draw.key = self.seed
        for index, word in enumerate(skipping.first_state(self.engine, self.seed, steps)):
            draw.first[index] = word
        forms = Forms(a=self.engine)
        kernels.launch(stream, "random.seed", forms, bytes(draw), draw.sequences // THREADS)
        self.is_seeded = True

    def generate(
        self, stream: Stream, forms: Forms, output: int, count: int, mean: float, deviation: float
    ) -> None:
        self.start(stream)
        size = count * forms.number_bytes
        staging = memory.allocate(stream.context, size, Memory.DEVICE) if self.is_for_host else None
        draw = Draw.from_buffer_copy(self._draw)
        draw.output, draw.count = staging.start if staging else output, count
        code = "2d" if forms.compute == Element.F64 else "2f"
        struct.pack_into(code, draw, offset(Draw, "shape"), mean, deviation)

        taken = count // 2 if self.gives_pairs(forms.options) else count
        ended, rest = divmod(draw.turn % self._per_turn + taken, self._per_turn)
        blocks = -(-min(ended + bool(rest), draw.sequences) // THREADS)
        kernel = "random.draw_in_turns" if self._per_turn == 1 else "random.draw_in_fours"
        kernels.launch(stream, kernel, forms._replace(a=self.engine), bytes(draw), blocks)
        self._draw.turn = (draw.turn + taken) % (draw.sequences * self._per_turn)
        self.offset = (self.offset + ended) % 2**64  # As in NVIDIA's, a new seed goes on from here.
        if staging:
            kernels.copy(stream, output, staging.start, size)
            staging.destroy()

    def destroy(self) -> None:
        super().destroy()
        if self._memory:
            kernels.release(self._memory)

    def _allocate(self, stream: Stream) -> None:
        sequences = _SEQUENCES[self.engine]
        has_jumps = self.engine is not Engine.PHILOX
        jumps = skipping.jumps(self.engine, (sequences - 1).bit_length()) if has_jumps else b""
        state_bytes = 4 * STATE_WORDS * sequences
        self._memory = kernels.reserve(stream.context, state_bytes + len(jumps))
        self._draw.states, self._draw.jumps = self._memory.start, self._memory.start + state_bytes
        source = ctypes.create_string_buffer(jumps)
        kernels.copy(stream.context.loader, self._draw.jumps, address(source), len(jumps))
