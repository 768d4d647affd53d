"""The sequences of one generator: their settings, and their states on the device."""

import ctypes
from enum import IntEnum

from runtime.core import memory
from runtime.core.streams import Stream
from runtime.libraries import kernels
from runtime.libraries.rand import skipping
from runtime.library_records import STATE_WORDS, THREADS, Distribution, Draw, Engine, Forms
from runtime.native import address

_SEQUENCES = {Engine.XORWOW: 4096, Engine.MRG32K3A: 81920, Engine.PHILOX: 65536}
_LEGACY_MRG_SEQUENCES = 4096


class Ordering(IntEnum):
    BEST = 100
    DEFAULT = 101
    SEEDED = 102
    LEGACY = 103
    DYNAMIC = 104
    QUASIRANDOM = 201


class Sequences:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.seed = self.offset = 0
        self.ordering = Ordering.DEFAULT
        self.has_drawn = self._is_seeded = False
        self._draw = Draw()
        self._memory: memory.Allocation | None = None

    @property
    def _per_turn(self) -> int:
        return 4 if self.engine is Engine.PHILOX else 1

    def gives_pairs(self, forms: Forms) -> bool:
        return self.engine is not Engine.PHILOX and forms.options >= Distribution.NORMAL

    def start(self, stream: Stream) -> None:
        """Put every sequence where the settings say, unless that was done."""
        if not kernels.is_held(self._memory, stream.context):
            self._allocate(stream)
        elif self._is_seeded:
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
        self._is_seeded = True

    def restart(self) -> None:
        """The settings have changed."""
        self.has_drawn = self._is_seeded = False

    def draw(self, stream: Stream, forms: Forms, output: int, count: int, shape: bytes) -> None:
        self.start(stream)
        self.has_drawn = True
        draw = Draw.from_buffer_copy(self._draw)
        draw.output, draw.count = output, count
        ctypes.memmove(address(draw.shape), shape, len(shape))
        taken = count // 2 if self.gives_pairs(forms) else count
        ended, rest = divmod(draw.turn % self._per_turn + taken, self._per_turn)
        blocks = -(-min(ended + bool(rest), draw.sequences) // THREADS)
        kernel = "random.draw_in_turns" if self._per_turn == 1 else "random.draw_in_fours"
        kernels.launch(stream, kernel, forms._replace(a=self.engine), bytes(draw), blocks)
        self._draw.turn = (draw.turn + taken) % (draw.sequences * self._per_turn)
        self.offset = (self.offset + ended) % 2**64  # As in NVIDIA's, a new seed goes on from here.

    def release(self) -> None:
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
