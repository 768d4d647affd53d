"""A whole random kernel: its launch shape, its memory, and the frame of each function."""

import math
from random import Random

from tests.random_programs.flow import FlowWriter, Place, Together
from tests.random_programs.writer import (
    ARRAY_WORDS,
    BOARD_WORDS,
    COUNTERS,
    FLAGS,
    INPUT_WORDS,
    SLOTS,
    VARIABLES,
    WIDES,
    Knows,
    Region,
)

SHAPES = [(32, 1, 1), (64, 1, 1), (96, 1, 1), (128, 1, 1), (256, 1, 1), (16, 16, 1), (8, 4, 2)]
SHAPES += [(100, 1, 1), (10, 10, 1), (32, 3, 1), (1, 1, 1), (7, 1, 1), (3, 5, 3), (48, 2, 1)]
SHAPES += [(8, 8, 1), (16, 4, 1), (4, 16, 1), (64, 2, 1)]
SHAPES += [(16, 1, 1), (8, 1, 1), (4, 1, 1), (2, 3, 1), (16, 3, 1), (20, 5, 1), (32, 2, 2)]
_MOST_PLACES = 512
_RESULTS = ["%sum", *VARIABLES, "%u0"]
_PASSED = {".b64": ["%input", "%output", "%frame"], ".b32": ["%u0", "%members", "%depth", "%sum"]}


class Program:
    """Statements whose numbers are in `omitted` are left out, and the rest stay as they were."""

    def __init__(self, seed, omitted=()):
        self.random = random = Random(seed)
        self.omitted = omitted
        self.statements = 0
        self.shape = random.choice(SHAPES)
        self.input = random.randbytes(4 * INPUT_WORDS)
        self.owners = 1 << (math.prod(self.shape) - 1).bit_length()
        self.knows = random.choice([*Knows, Knows.WARPS])
        blocks = 2 if self.knows is Knows.WARPS else random.choice([1, 2, 3, 5, 8, 19])
        self.blocks = min(blocks, _MOST_PLACES // self.owners)
        self.places = 1 << (self.blocks * self.owners - 1).bit_length()
        self.output_size = 4 * COUNTERS + 4 * len(_RESULTS) * self.places
        self.stream_length = min(4 * self.places, INPUT_WORDS // 4)
        self.streams = {}
        """Where they start in the output, by the words of an element."""
        for words in (1, 4):
            self.streams[words] = self.output_size + -self.output_size % 16
            self.output_size = self.streams[words] + 4 * words * self.stream_length
        self.regions = []
        for _ in range(2):
            self.output_size += self._add_region("global", "%output", self.output_size, "%id")
        parts = []
        self.shared_size = 0
        if self.knows > Knows.GRID:
            self.shared_size = self._add_region("shared", "%cells", 0, "%thread")
            parts.append(f".shared .align 16 .b8 board[{4 * BOARD_WORDS}];")
            parts.append(f".shared .align 16 .b8 cells[{self.shared_size}];")
        self.regions.append(Region("local", "%frame", 0, "0", 1, 8, True, ("xor.b32", 0)))
        self.functions = []
        parts += [
            _Function(self, is_kernel=False).subroutine()
            for _ in range(random.choice([0, 0, 1, 2]))
        ]
        self.text = "\n".join([*parts, _Function(self, is_kernel=True).kernel(), ""])

    def _add_region(self, space, base, offset, owner):
        choice = self.random.choice
        owners = self.places if space == "global" else self.owners
        flip = "xor.b32", choice([0, 0, 1, 16, owners - 1]) % owners
        shuffle = choice([flip, flip, ("add.s32", choice([1, 29, -3])), ("mul.lo.s32", 37)])
        cell, interleaved = choice([1, 2, 4, 4, 4, 8, 16]), choice([True, True, False])
        self.regions.append(Region(space, base, offset, owner, owners, cell, interleaved, shuffle))
        return -(-owners * SLOTS * cell // 16) * 16


class _Function(FlowWriter):
    def kernel(self):
        program = self.program
        self.emit("ld.param.u64", "%input", "[input]")
        self.emit("ld.param.u64", "%output", "[output]")
        self.emit("mov.u64", "%frame", "frame")
        self.emit("ld.global.u32", "%u0", "[%input]")
        for register, start in (("%members", -1), ("%depth", 2), ("%sum", 0)):
            self.emit("mov.b32", register, start)
        self._start()
        for offset in range(0, 8 * SLOTS, 8):
            self.emit("st.local.u64", f"[%frame+{offset}]", "%w0")
        self.emit("mov.u64", "%array", "array")
        for offset in range(0, 4 * ARRAY_WORDS, 4):
            self.emit("st.local.u32", f"[%array+{offset}]", self.operand())
        if self.knows > Knows.GRID:
            self._fill("%board", BOARD_WORDS)
            self._fill("%cells", program.shared_size // 4)
            self.emit("bar.sync", 0)
        self._body(Place(Together.BLOCK, "%members", 0), self.random.randint(4, 14))
        self._fold_state()
        address = self.element("%output", "%id", 4)
        for index, register in enumerate(_RESULTS):
            offset = 4 * (COUNTERS + index * program.places)
            self.emit("st.global.u32", f"[{address}+{offset}]", register)
        declarations = [f".reg {kind} {', '.join(names)};" for kind, names in _PASSED.items()]
        declarations.append(f".local .align 16 .b8 frame[{8 * SLOTS}];")
        declarations += [f".local .align 16 .b8 array[{4 * ARRAY_WORDS}];", ".reg .b64 %array;"]
        header = ".visible .entry random(.param .u64 input, .param .u64 output)"
        return self._text(header, declarations)

    def subroutine(self):
        name, together = f"function{len(self.callable)}", self.pick(*Together)
        self._start()
        self._body(Place(together, "%members", 1, (("leave", together),)), 4)
        if self.random.random() < 0.25:
            self.emit(f"@{self.value('setp.eq.u32', '%depth', 0)} bra", "leave")
            self._call(name, "%members", self.value("sub.s32", "%depth", 1))
        self._label("leave")
        self._fold_state()
        self.emit("xor.b32", "%result", "%sum", self.variable())
        self.program.functions.append((name, together))
        parameters = ", ".join(f".reg {k} {each}" for k, names in _PASSED.items() for each in names)
        return self._text(f".func (.reg .b32 %result) {name}({parameters})", [])

    def _text(self, header, declarations):
        count = self.count + 1
        registers = [
            f".reg .pred %p<2>, %q<{count}>;",
            f".reg .b32 %v<6>, %t<{count}>, %tx, %ty, %thread, %id, %block, %lane, %warp;",
            f".reg .b64 %w<2>, %x<{count}>, %board, %cells;",
        ]
        return "\n".join([header, "{", *registers, *declarations, *self.lines, "ret;", "}"])

    def _find_place(self):
        for register, special in (("%tx", "%tid.x"), ("%ty", "%tid.y"), ("%block", "%ctaid.x")):
            self.emit("mov.u32", register, special)
        z, width, height = (self.value("mov.u32", s) for s in ("%tid.z", "%ntid.x", "%ntid.y"))
        row = self.value("mad.lo.s32", z, height, "%ty")
        if self.knows is Knows.GRID:  # As if the grid were one block.
            self.emit("mad.lo.s32", "%tx", "%block", width, "%tx")
            width = self.value("mul.lo.s32", width, self.value("mov.u32", "%nctaid.x"))
            self.emit("mov.b32", "%block", self.pick("%block", 1, 2))
        self.emit("mad.lo.s32", "%thread", row, width, "%tx")
        earlier = 0 if self.knows is Knows.GRID else "%block"
        self.emit("mad.lo.s32", "%id", earlier, self.program.owners, "%thread")
        self.emit("shr.u32", "%warp", "%thread", 5)
        if self.knows is Knows.WARPS:
            self.emit("mov.u32", "%lane", "%laneid")
        else:
            self.emit("and.b32", "%lane", "%thread", 31)

    def _start(self):
        self._find_place()
        for name in ("board", "cells") * (self.knows > Knows.GRID):
            self.emit("mov.u64", f"%{name}", name)
        for variable in VARIABLES[1:]:
            start = self.pick("%thread", "%id", "%tx", "%ty", "%block", "%warp", "%sum", 0, 3)
            self.emit("mov.b32", variable, start)
        self.emit("ld.global.u32", VARIABLES[0], f"[{self.element('%input', '%id', 4)}]")
        for wide, flag in zip(WIDES, FLAGS, strict=True):
            self.emit("cvt.u64.u32", wide, self.variable())
            self.emit("setp.lt.u32", flag, self.variable(), self.pick(1, 20, 2**31))

    def _fold_state(self):
        for wide, flag in zip(WIDES, FLAGS, strict=True):
            low = self.value("cvt.u32.u64", self.value("shr.u64", wide, 8))
            self.emit("mad.lo.s32", "%sum", "%sum", self.value("selp.b32", 3, 5, flag), low)

    def _fill(self, base, words):
        index, again = self.value("mov.b32", "%thread"), self._label()
        inside = self.value("setp.lt.u32", index, words)
        self.emit(f"@{inside} st.shared.u32", f"[{self.element(base, index, 4)}]", index)
        self.emit("add.s32", index, index, math.prod(self.program.shape))
        self.emit(f"@{inside} bra", again)
