"""Writes random control flow, and the statements in which threads meet.

Every loop is bounded, and every barrier or warp operation is reached by all whom it waits for.
"""

from enum import IntEnum
from typing import NamedTuple

from tests.random_programs.writer import BOARD_WORDS, FLAGS, INPUT_WORDS, LOCK, Knows, Writer

_SHUFFLES = {"idx": "", "bfly": "xor.b32", "up": "sub.s32", "down": "add.s32"}
"""How each finds its source lane."""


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


class FlowWriter(Writer):
    def __init__(self, program, is_kernel):
        super().__init__(program.random, program.regions, program.knows)
        self.is_kernel = is_kernel
        self.program = program
        self.agreed = {Together.BLOCK: ["%u0", "%block"], Together.WARP: ["%warp"]}
        self.callable = list(program.functions)

    def _label(self, name=None):
        name = name or self.fresh("label")
        self.lines.append(f"{name}:")
        return name

    def _body(self, place, length=None):
        plain = [self.arithmetic] * 4 + [self.access_own_cell, self.accumulate] * 2
        plain += [self.read_table, self.wide_arithmetic, self.set_flag, self.count_atomically]
        plain += [self.read_pattern, self.access_fields] * 2 + [
            self.access_array
        ] * 2 * self.is_kernel
        placed = [self._jump] * 2 + [self._exit, self._call_any]
        placed += [self._add_under_lock] * (self.knows is Knows.WARPS)
        if place.depth < 3:
            placed += [self._branch, self._loop] * (4 - place.depth) + [self._tangle, self._switch]
            placed += [self._skip_forward, self._skip_forward, self._strided_loop, self._sparse_row]
            placed += [self._grid_stride_loop] * 2
        if self._may_meet_in_warp(place):
            placed += [self._shuffle, self._vote, self._meet_from_both_arms]
        if place.together is Together.BLOCK:
            placed += [self._change_uniform]
            placed += [self._publish, self._count_at_barrier] * (self.knows > Knows.GRID)
        for _ in range(length or self.random.randint(1, 4)):
            number, start = self.program.statements, len(self.lines)
            self.program.statements += 1
            statement = self.pick(*plain, *placed)
            statement(*[place] * (statement in placed))
            if number in self.program.omitted:
                del self.lines[start:]

    def _may_meet_in_warp(self, place):
        return self.knows is Knows.WARPS and place.together <= Together.WARP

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
        if together is Together.NONE and self._may_meet_in_warp(place) and self.pick(True, False):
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
        readers = [self.sources, self.sources, self.patterns, self.agreed.get(inner.together, [])]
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

    def _strided_loop(self, place):
        """As nvcc unrolls `for (i = lane; i < n; i += 32)`: the odd rounds first."""
        size = self.value("and.b32", self.pick(*self.agreed[Together.BLOCK], "%warp"), 255)
        index = self.value("mov.b32", self.pick("%lane", "%tx", "%thread"))
        pointer, main, end = self.element("%input", index, 4), self.fresh("main"), self.fresh("end")
        self.emit(f"@{self.value('setp.ge.u32', index, size)} bra", end)
        span = self.value("sub.s32", self.value("add.s32", size, 31), index)
        odd = self.value("and.b32", self.value("shr.u32", span, 5), 3)
        self.emit(f"@{self.value('setp.eq.u32', odd, 0)} bra", main)
        again = self._label()
        self._stride(place, index, pointer, 1)
        self.emit("sub.s32", odd, odd, 1)
        self.emit(f"@{self.value('setp.ne.u32', odd, 0)} bra", again)
        self._label(main)
        self.emit(f"@{self.value('setp.ge.u32', index, size)} bra", end)
        again = self._label()
        self._stride(place, index, pointer, 4)
        self.emit(f"@{self.value('setp.lt.u32', index, size)} bra", again)
        self._label(end)

    def _stride(self, place, index, pointer, rounds):
        for offset in range(0, 128 * rounds, 128):
            self.emit(
                "add.s32", "%sum", "%sum", self.value("ld.global.u32", f"[{pointer}+{offset}]")
            )
        if self.pick(True, False, False):
            self._body(place.inside(Together.NONE), 1)
        self.emit("add.s32", index, index, 32 * rounds)
        self.emit("add.s64", pointer, pointer, 128 * rounds)

    def _grid_stride_loop(self, place):
        """Element i of a stream belongs to the thread whose place in the grid is i, modulo all."""
        words, bits = self.pick(*self.program.streams), self.pick(32, 32, 64)
        threads = self.value("mov.u32", "%ntid.x")
        is_row = self.program.shape[1:] == (1, 1)
        for axis in "" if is_row else "yz":
            threads = self.value("mul.lo.s32", threads, self.value("mov.u32", f"%ntid.{axis}"))
        if self.knows is Knows.GRID:
            index = self.value("mov.b32", "%id")
        else:
            index = self.value("mad.lo.s32", "%block", threads, "%tx" if is_row else "%thread")
        step = self.value("mul.lo.s32", threads, self.value("mov.u32", "%nctaid.x"))
        size = self.value("and.b32", "%u0", self.program.stream_length - 1)
        if bits == 64:
            index, step, size = (self.value("cvt.u64.u32", each) for each in (index, step, size))
        less, end = f"setp.lt.{self.pick('s', 'u')}{bits}", self.fresh("end")
        self.emit(f"@!{self.value(less, index, size)} bra", end)
        again = self._label()
        if bits == 64:
            offset = self.value("mul.lo.s64", index, 4 * words)
            source, target = (self.value("add.s64", base, offset) for base in ("%input", "%output"))
        else:
            source, target = (
                self.element(base, index, 4 * words) for base in ("%input", "%output")
            )
        own = f"[{target}+{self.program.streams[words]}]"
        kind, data = self.vector(words)
        self.emit(f"ld.global.{kind}", data, self.pick(own, f"[{source}]"))
        self.pick(self.arithmetic, lambda: self._body(place.inside(Together.NONE), 1))()
        self.emit(f"{self.guard()}st.global.{kind}", own, data)
        self.emit(f"add.s{bits}", index, index, step)
        self.emit(f"@{self.value(less, index, size)} bra", again)
        self._label(end)

    def _sparse_row(self, place):
        """Each thread walks a range of its own, and gathers by the indexes that it finds there."""

        def look_up(index, mask):
            address = self.element("%input", index, 4)
            return self.value("and.b32", self.value("ld.global.u32", f"[{address}]"), mask)

        position = look_up("%id", 1023)
        limit, end = self.value("add.s32", position, look_up(position, 3)), self.fresh("end")
        self.emit(f"@{self.value('setp.ge.u32', position, limit)} bra", end)
        again = self._label()
        self.emit("add.s32", "%sum", "%sum", look_up(look_up(position, INPUT_WORDS - 1), -1))
        if self.pick(True, False):
            self._body(place.inside(Together.NONE), 1)
        self.emit("add.s32", position, position, 1)
        self.emit(f"@{self.value('setp.lt.u32', position, limit)} bra", again)
        self._label(end)

    def _skip_forward(self, place):
        """Jumps that nest in no way, as those of `a || (b && c)` do not."""
        labels, together = [self.fresh("skip") for _ in range(self.pick(3, 4, 6))], Together.BLOCK
        for index, label in enumerate(labels):
            deciding = self._choose_together()
            together = max(together, deciding)
            guard = self.pick(*[f"@{self._condition(deciding)} "] * 5, "")
            self.emit(guard + "bra", self.pick(*labels[index:]))
            if self.pick(True, False):
                self._body(place.inside(together), 1)
            self._label(label)
            if self.pick(True, False):
                self._body(place.inside(together), 1)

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

    def _add_under_lock(self, _):
        again = self._label()
        held = self.value("atom.global.cas.b32", f"[%output+{LOCK}]", 0, 1)
        self.emit(f"@{self.value('setp.ne.u32', held, 0)} bra", again)
        self.emit("membar.gl")
        total = self.value("ld.volatile.global.u32", f"[%output+{LOCK + 4}]")
        total = self.value("add.s32", total, self.source())
        self.emit("st.volatile.global.u32", f"[%output+{LOCK + 4}]", total)
        self.emit("membar.gl")
        self.value("atom.global.exch.b32", f"[%output+{LOCK}]", 0)

    def _meet_from_both_arms(self, place):
        """Threads that have gone different ways wait for each other at different instructions."""
        otherwise, end = self.fresh("else"), self.fresh("end")
        whole_block = place.together is Together.BLOCK and self.pick(True, False)
        mode, apart = self.pick(*_SHUFFLES), Place(Together.NONE, place.members, place.depth + 2)
        self.emit(f"@{self._condition(Together.NONE)} bra", otherwise)
        for following in (otherwise, end):
            self._body(apart, 1)
            if whole_block:
                self.emit("barrier.sync", 1)
            else:
                self._shuffle(place, mode)
            self._body(apart, 1)
            self.emit("bra", end)
            self._label(following)

    def _shuffle(self, place, mode=None):
        """What comes from a lane that does not take part is undefined, so it is thrown away."""
        mode = mode or self.pick(*_SHUFFLES)
        amount = self.pick(1, 2, 16, 5, None) or self.value("and.b32", self.source(), 31)
        lane = amount if mode == "idx" else self.value(_SHUFFLES[mode], "%lane", amount)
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
