"""Builds a random kernel's control flow around the statements of `writer`.

Every loop is bounded. Barriers stand only where the whole block goes the same way, and warp
operations only where the lanes that they name do.
"""

import math
from enum import IntEnum
from random import Random
from typing import NamedTuple

from tests.random_programs.writer import (
    BOARD_WORDS,
    COUNTERS,
    FLAGS,
    INPUT_WORDS,
    SLOTS,
    VARIABLES,
    WIDES,
    Region,
    Writer,
)

SHAPES = [(32, 1, 1), (64, 1, 1), (96, 1, 1), (128, 1, 1), (256, 1, 1), (16, 16, 1), (8, 4, 2)]
SHAPES += [(100, 1, 1), (10, 10, 1), (32, 3, 1), (1, 1, 1), (7, 1, 1), (3, 5, 3), (48, 2, 1)]
BLOCKS = 2
_RESULTS = ["%sum", *VARIABLES, "%u0"]
_PASSED = {".b64": ["%input", "%output", "%frame"], ".b32": ["%u0", "%members", "%depth", "%sum"]}


class Together(IntEnum):
    """Which threads are sure to take the same way through some code."""

    BLOCK = 0
    WARP = 1
    NONE = 2


class Place(NamedTuple):
    together: Together
    members: str
    depth: int
    jumps: tuple[tuple[str, Together], ...] = ()
    """Labels that code here may leave for, each with how widely that choice must agree."""

    def inside(self, together):
        together = max(self.together, together)
        jumps = tuple(jump for jump in self.jumps if jump[1] >= together)
        return Place(together, self.members, self.depth + 1, jumps)


class Program:
    """Statements whose numbers are in `omitted` are left out, and the rest stay as they were."""

    def __init__(self, seed, omitted=()):
        self.random = random = Random(seed)
        self.omitted = omitted
        self.statements = 0
        self.shape = random.choice(SHAPES)
        self.input = random.randbytes(4 * INPUT_WORDS)
        self.owners = 1 << (math.prod(self.shape) - 1).bit_length()
        self.output_size = 4 * COUNTERS + 4 * len(_RESULTS) * BLOCKS * self.owners
        self.regions = []
        for _ in range(2):
            self.output_size += self._add_region("global", "%output", self.output_size, "%id")
        self.shared_size = self._add_region("shared", "%cells", 0, "%thread")
        self.regions.append(Region("local", "%frame", 0, "0", 1, 8, True, ("xor.b32", 0)))
        self.functions = []
        parts = [
            f".shared .align 16 .b8 board[{4 * BOARD_WORDS}];",
            f".shared .align 16 .b8 cells[{self.shared_size}];",
        ]
        parts += [_Function(self).subroutine() for _ in range(random.choice([0, 0, 1, 2]))]
        self.text = "\n".join([*parts, _Function(self).kernel(), ""])

    def _add_region(self, space, base, offset, owner):
        choice = self.random.choice
        owners = self.owners * (BLOCKS if space == "global" else 1)
        flip = "xor.b32", choice([0, 0, 1, 16, owners - 1]) % owners
        shuffle = choice([flip, flip, ("add.s32", choice([1, 29, -3])), ("mul.lo.s32", 37)])
        cell, interleaved = choice([1, 2, 4, 4, 4, 8, 16]), choice([True, True, False])
        self.regions.append(Region(space, base, offset, owner, owners, cell, interleaved, shuffle))
        return -(-owners * SLOTS * cell // 16) * 16


class _Function(Writer):
    def __init__(self, program):
        super().__init__(program.random, program.regions)
        self.program = program
        self.agreed = {Together.BLOCK: ["%u0", "%block"], Together.WARP: ["%warp"]}
        self.callable = list(program.functions)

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
        self._fill("%board", BOARD_WORDS)
        self._fill("%cells", program.shared_size // 4)
        self.emit("bar.sync", 0)
        self._body(Place(Together.BLOCK, "%members", 0), self.random.randint(4, 14))
        self._fold_state()
        address = self.element("%output", "%id", 4)
        for index, register in enumerate(_RESULTS):
            offset = 4 * (COUNTERS + index * BLOCKS * program.owners)
            self.emit("st.global.u32", f"[{address}+{offset}]", register)
        declarations = [f".reg {kind} {', '.join(names)};" for kind, names in _PASSED.items()]
        declarations.append(f".local .align 16 .b8 frame[{8 * SLOTS}];")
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

    def _start(self):
        specials = {"%tx": "%tid.x", "%ty": "%tid.y", "%block": "%ctaid.x", "%lane": "%laneid"}
        for register, special in specials.items():
            self.emit("mov.u32", register, special)
        z, width, height = (self.value("mov.u32", s) for s in ("%tid.z", "%ntid.x", "%ntid.y"))
        self.emit("mad.lo.s32", "%thread", self.value("mad.lo.s32", z, height, "%ty"), width, "%tx")
        self.emit("mad.lo.s32", "%id", "%block", self.program.owners, "%thread")
        self.emit("shr.u32", "%warp", "%thread", 5)
        self.emit("mov.u64", "%board", "board")
        self.emit("mov.u64", "%cells", "cells")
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

    def _label(self, name=None):
        name = name or self.fresh("label")
        self.lines.append(f"{name}:")
        return name

    def _body(self, place, length=None):
        plain = [self.arithmetic] * 4 + [self.access_own_cell, self.accumulate] * 2
        plain += [self.read_table, self.wide_arithmetic, self.set_flag, self.count_atomically]
        placed = [self._jump] * 2 + [self._exit, self._call_any]
        if place.depth < 3:
            placed += [self._branch, self._loop] * (4 - place.depth) + [self._tangle, self._switch]
        if place.together <= Together.WARP:
            placed += [self._shuffle, self._vote]
        if place.together is Together.BLOCK:
            placed += [self._publish, self._count_at_barrier, self._change_uniform]
        for _ in range(length or self.random.randint(1, 4)):
            number, start = self.program.statements, len(self.lines)
            self.program.statements += 1
            statement = self.pick(*plain, *placed)
            statement(*[place] * (statement in placed))
            if number in self.program.omitted:
                del self.lines[start:]

    def _agreed(self, together):
        """Registers on which those threads agree."""
        if together is Together.NONE:
            return self.sources
        return self.agreed[Together.BLOCK] + self.agreed[together]

    def _condition(self, together):
        if together is Together.NONE and self.random.random() < 0.25:
            return self.pick(*FLAGS)
        return self.test(self._agreed(together))

    def _choose_together(self):
        return self.pick(*Together, Together.NONE)

    def _branch(self, place):
        together = self._choose_together()
        condition, arms = self._condition(together), [place.inside(together)] * 2
        if together is Together.NONE and place.together <= Together.WARP and self.pick(True, False):
            masks = [
                self.value("vote.sync.ballot.b32", n + condition, place.members) for n in ("", "!")
            ]
            arms = [Place(Together.WARP, mask, place.depth + 1) for mask in masks]
        otherwise, end = self.fresh("else"), self.fresh("end")
        self.emit(f"@!{condition} bra", otherwise)
        self._body(arms[0])
        self.emit("bra", end)
        self._label(otherwise)
        if self.pick(True, False):
            self._body(arms[1])
        self._label(end)

    def _switch(self, place):
        together, cases = self._choose_together(), [self.fresh("case") for _ in range(3)]
        index = self.value("rem.u32", self.pick(*self._agreed(together)), len(cases))
        table, end = self.fresh("table"), self.fresh("end")
        self.emit(f"{table}: .branchtargets", *cases)
        self.emit("brx.idx", index, table)
        for case in cases:
            self._label(case)
            self._body(place.inside(together), 1)
            if self.pick(True, True, False):
                self.emit("bra", end)
        self._label(end)

    def _loop(self, place):
        """A counter, and a pointer that walks through the input beside it."""
        together, step = self._choose_together(), self.pick(1, 1, 32)
        start, limit = (
            self.value("and.b32", self.pick(*self._agreed(together)), mask)
            for mask in (self.pick(0, 2 * step - 1), 4 * step - 1)
        )
        counter = self.value("mov.b32", start)
        pointer = self.element("%input", self.pick(counter, "%thread", "%ty"), 4)
        again, latch, end = self.fresh("loop"), self.fresh("continue"), self.fresh("break")
        inner = place.inside(together)
        inner = inner._replace(jumps=(*inner.jumps, (latch, inner.together), (end, inner.together)))
        if self.pick(True, False):
            self.emit(f"@{self.value('setp.ge.u32', counter, limit)} bra", end)
        self._label(again)
        readers = [self.sources, self.sources, self.agreed.get(inner.together, [])]
        for registers in readers:
            registers.append(counter)
        if self.pick(True, False):
            self.emit("ld.global.u32", self.variable(), f"[{pointer}]")
        self._body(inner)
        for registers in readers:
            registers.pop()
        self._label(latch)
        self.emit("add.s32", counter, counter, step)
        self.emit("add.s64", pointer, pointer, 4 * step)
        self.emit(f"@{self.value('setp.lt.u32', counter, limit)} bra", again)
        self._label(end)
        leftover = self.pick(("mov.b32", counter), ("ld.global.u32", f"[{pointer}]"), None)
        if leftover:
            self.emit(leftover[0], self.variable(), leftover[1])

    def _tangle(self, place):
        """Blocks that jump to one another at random, which makes loops with several entries."""
        together, knots = self._choose_together(), [self.fresh("knot") for _ in range(3)]
        fuel, end = self.value("mov.b32", self.pick(2, 3, 5)), self.fresh("end")
        for knot in [*knots, end]:
            self.emit(f"@{self._condition(together)} bra", self.pick(*knots))
            self._label(knot)
            if knot != end:
                self.emit("sub.s32", fuel, fuel, 1)
                self.emit(f"@{self.value('setp.lt.s32', fuel, 0)} bra", end)
                self._body(place.inside(together), self.pick(1, 2))

    def _jump(self, place):
        if place.jumps:
            label, together = self.pick(*place.jumps)
            self.emit(f"@{self._condition(together)} bra", label)

    def _exit(self, _):
        rare = self.value("setp.eq.u32", self.value("rem.u32", self.source(), 7), 5)
        self.emit(f"@{self.pick(rare, rare, self.value('setp.gt.u32', '%thread', 40))} exit")

    def _call_any(self, place):
        if names := [name for name, together in self.callable if together >= place.together]:
            self._call(self.pick(*names), place.members, "%depth")

    def _call(self, name, members, depth):
        arguments = "%input", "%output", "%frame", "%u0", members, depth, self.source()
        self.emit("call", f"({self.variable()})", name, f"({', '.join(arguments)})")

    def _shuffle(self, place):
        """What comes from a lane that does not take part is undefined, so it is thrown away."""
        mode, opcode = self.pick(
            ("idx", ""), ("bfly", "xor.b32"), ("up", "sub.s32"), ("down", "add.s32")
        )
        amount = self.pick(1, 2, 16, 5, None) or self.value("and.b32", self.source(), 31)
        lane = self.value(opcode, "%lane", amount) if opcode else amount
        always = self.value("setp.eq.u32", "%lane", "%lane")
        present = self.value("vote.sync.ballot.b32", always, place.members)
        bit = self.value("and.b32", self.value("shr.u32", present, lane), 1)
        limit = 0 if mode == "up" else 31
        got = self.value(f"shfl.sync.{mode}.b32", self.source(), amount, limit, place.members)
        self.emit("selp.b32", self.variable(), got, 9, self.value("setp.ne.u32", bit, 0))

    def _vote(self, place):
        opcode, result = self.pick(
            ("vote.sync.ballot.b32", self.variable()),
            (f"vote.sync.{self.pick('any', 'all')}.pred", self.pick(*FLAGS)),
        )
        self.emit(opcode, result, self._condition(Together.NONE), place.members)

    def _publish(self, _):
        self.emit("bar.sync", 0)
        if self.pick(True, False):
            index = self.value("add.s32", "%thread", self.pick(0, 0, 200, "%u0"))
            opcode = "st.shared.u32"
        else:
            index, opcode = self.source(), "red.shared.add.u32"
        address = self.element("%board", self.value("and.b32", index, BOARD_WORDS - 1), 4)
        self.emit(self.guard() + opcode, f"[{address}]", self.source())
        self.emit("bar.sync", 0)
        self.read_table()

    def _count_at_barrier(self, _):
        self.emit("bar.red.popc.u32", self.variable(), 0, self._condition(Together.NONE))

    def _change_uniform(self, _):
        self.emit("mad.lo.s32", "%u0", "%u0", 5, self.pick(1, *self.agreed[Together.BLOCK]))
