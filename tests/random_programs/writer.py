"""Writes the straight-line statements of a random function: arithmetic and memory accesses.

No two threads race. Each writes only cells that a `Region` gives to it alone, or adds atomically.
"""

from enum import IntEnum
from typing import NamedTuple

INPUT_WORDS = 2048
BOARD_WORDS = 256
"""A shared array that any thread may read, and that is written only between two barriers."""
COUNTERS = 16
LOCK = 4 * COUNTERS - 8
"""The offset of the last two counters: a lock, and the word that it protects."""
SLOTS = 4
ARRAY_WORDS = 16
"""A local array of the kernel's own, whose address no function gets."""
VARIABLES = [f"%v{index}" for index in range(6)]
WIDES = ["%w0", "%w1"]
FLAGS = ["%p0", "%p1"]

_CONSTANTS = [0, 1, 1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 33, 100, 255, -1, -5, -32, 65530, 2**31 - 9]
_BINARY = ["add.s32"] * 4 + ["sub.s32", "mul.lo.s32", "and.b32", "or.b32", "xor.b32"]
_BINARY += ["min.s32", "max.u32", "mul.hi.u32"]
_ACCESSES = {1: ["u8", "s8"], 2: ["u16", "s16"], 4: ["u32"], 8: ["u64", "v2.u32"], 16: ["v4.u32"]}


class Knows(IntEnum):
    """What a kernel can tell of how its threads are grouped. What it cannot, the CPU may change."""

    GRID = 0
    BLOCKS = 1
    WARPS = 2


class Region(NamedTuple):
    """`SLOTS` cells for each of `owners` threads, at `offset` from the address in `base`."""

    space: str
    base: str
    offset: int
    owner: str
    owners: int
    cell: int
    interleaved: bool
    shuffle: tuple[str, int]
    """An operation and its operand that permute the owners, modulo their number."""


class Writer:
    def __init__(self, random, regions, knows):
        self.random = random
        self.knows = knows
        self.tables = [("global", "%input", INPUT_WORDS), ("global.nc", "%input", INPUT_WORDS)]
        self.tables += [("shared", "%board", BOARD_WORDS)] * 2 * (knows > Knows.GRID)
        self.regions = regions
        self.lines = []
        self.count = 0
        self.sources = [*VARIABLES, *VARIABLES, "%thread", "%id", "%u0", "%tx", "%ty", "%lane"]
        self.patterns = ["%ty", "%block", "%warp"]
        """Small numbers, to which loops add their counters."""

    def emit(self, opcode, *operands):
        self.lines.append(f"{opcode} {', '.join(map(str, operands))};")

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def value(self, opcode, *operands):
        wide = opcode.endswith("64") or ".wide" in opcode or opcode[3:8] in (".u64.", ".s64.")
        prefix = "%q" if opcode.startswith("setp") else "%x" if wide else "%t"
        result = self.fresh("%t" if opcode == "cvt.u32.u64" else prefix)
        self.emit(opcode, result, *operands)
        return result

    def pick(self, *choices):
        return self.random.choice(choices)

    def source(self):
        return self.pick(*self.sources)

    def variable(self):
        return self.pick(*VARIABLES)

    def operand(self):
        return self.pick(self.source(), self.pick(*_CONSTANTS))

    def test(self, sources):
        left = self.pick(*sources)
        if self.pick(True, False):
            left = self.value("and.b32", left, self.pick(1, 2, 3, 7, 16, 33))
            return self.value(self.pick("setp.eq.u32", "setp.ne.u32"), left, self.pick(0, 0, 1))
        comparison = f"setp.{self.pick('lt', 'ge', 'le', 'ne', 'eq')}.{self.pick('u32', 's32')}"
        return self.value(comparison, left, self.pick(self.pick(*sources), 0, 1, 5, 16, 32, 40))

    def guard(self):
        """Now and then, a predicate for one instruction."""
        return self.pick("", "", "", "", f"@{self.pick('', '!')}{self.pick(*FLAGS)} ")

    def arithmetic(self):
        opcode, *operands = self.pick(
            *[(self.pick(*_BINARY), self.source(), self.operand())] * 4,
            ("mov.b32", self.operand()),
            ("mad.lo.s32", self.source(), self.pick(*_CONSTANTS), self.operand()),
            (self.pick("shl.b32", "shr.u32", "shr.s32"), self.source(), self.pick(1, 2, 4, 5, 28)),
            (self.pick("div.u32", "rem.u32"), self.source(), self.pick(2, 3, 10, 16, 32)),
            ("selp.b32", self.operand(), self.operand(), self.pick(*FLAGS)),
            (self.pick("cvt.u32.u16", "cvt.s32.s16", "cvt.s32.s8"), self.source()),
        )
        self.emit(self.guard() + opcode, self.variable(), *operands)

    def accumulate(self):
        """Keep a value alive to the end, where any error in it shows."""
        self.emit("mad.lo.s32", "%sum", "%sum", 31, self.source())

    def wide_arithmetic(self):
        wide, sign = self.pick(*WIDES), self.pick("u", "s")
        term = self.value(f"mul.wide.{sign}32", self.source(), self.pick(1, 4, 12, -3))
        self.emit(self.guard() + "add.s64", wide, self.pick(wide, 7), term)
        self.emit("cvt.u32.u64", self.variable(), self.value("shr.u64", wide, self.pick(0, 2, 32)))

    def set_flag(self):
        logic = self.pick("and.pred", "or.pred", "xor.pred")
        test = self.test(self.sources)
        self.emit(logic, self.pick(*FLAGS), test, self.pick(*FLAGS, self.test(self.sources)))

    def element(self, base, index, size):
        if self.pick(True, False):
            offset = self.value(self.pick("mul.wide.u32", "mul.wide.s32"), index, size)
        else:
            wide = self.value(self.pick("cvt.u64.u32", "cvt.s64.s32"), index)
            offset = self.value("shl.b64", wide, size.bit_length() - 1)
        return self.value("add.s64", base, offset)

    def read_table(self):
        """Any index: it wraps, or is clamped, or the lanes that it takes outside do not load."""
        space, base, words = self.pick(*self.tables)
        index = self.value(
            self.pick("add.s32", "sub.s32", "xor.b32"), self.source(), self.operand()
        )
        guard, limit = "", self.pick("wrap", "clamp", "guard")
        if limit == "wrap":
            index = self.value("and.b32", index, self.pick(words - 1, 63))
        elif limit == "clamp":
            index = self.value("min.s32", self.value("max.s32", index, 0), self.pick(words - 1, 70))
        else:
            guard = f"@{self.value('setp.lt.u32', index, words)} "
        self.emit(f"{guard}ld.{space}.u32", self.variable(), f"[{self.element(base, index, 4)}]")

    def read_pattern(self):
        """An index whose shape a compiler can see: a tile's rows or columns, strided or xor-ed."""
        fast, slow = self.random.sample(["%tx", "%ty", self.pick("%lane", "%block", "%warp")], 2)
        words = self.pick(1, 1, 2, 4)
        index = self.value("mad.lo.s32", slow, self.pick(0, 1, 8, 16, 17, 32), fast)
        opcode = self.pick("mul.lo.s32", "xor.b32", "add.s32", "shr.u32")
        index = self.value(opcode, index, self.pick(1, 2, 3, 4, self.pick(*self.patterns)))
        space, base, size = self.pick(*self.tables)
        inside = self.value("setp.lt.u32", index, size // words - 1)
        place = f"[{self.element(base, index, 4 * words)}+{self.pick(0, 4 * words)}]"
        kind, data = self.vector(words)
        self.emit(f"@{inside} ld.{space}.{kind}", data, place)

    def vector(self, words):
        """A type and an operand for so many variables."""
        names = ", ".join(self.random.sample(VARIABLES, words))
        return ("u32", names) if words == 1 else (f"v{words}.u32", f"{{{names}}}")

    def access_array(self):
        words = self.pick(1, 1, 1, 2, 4)
        index = self.value(
            "and.b32", self.pick(self.operand(), *self.patterns), ARRAY_WORDS // words - 1
        )
        place, (kind, data) = f"[{self.element('%array', index, 4 * words)}]", self.vector(words)
        self._load_or_store(f".local.{kind}", data, place)

    def _load_or_store(self, modifiers, data, place):
        if self.pick(True, False):
            self.emit(f"{self.guard()}ld{modifiers}", data, place)
        else:
            self.emit(f"{self.guard()}st{modifiers}", place, data)

    def _cell(self, region):
        opcode, operand = region.shuffle
        owner = self.value(opcode, region.owner, operand)
        if opcode != "xor.b32":
            owner = self.value("and.b32", owner, region.owners - 1)
        slot = self.pick(self.random.randrange(SLOTS), None)
        slot = self.value("and.b32", self.source(), SLOTS - 1) if slot is None else slot
        terms = (slot, region.owners, owner) if region.interleaved else (owner, SLOTS, slot)
        return self.element(region.base, self.value("mad.lo.s32", *terms), region.cell)

    def _generic_cell(self, region):
        address = self.value("add.s64", self._cell(region), region.offset)
        return self.value(f"cvta.{region.space}.u64", address)

    def access_own_cell(self):
        region, other = self.pick(*self.regions), self.pick(*self.regions)
        space, offset, cell = f".{region.space}", region.offset, region.cell
        if self.random.random() < 0.2:
            pointers = self._generic_cell(region), self._generic_cell(other)
            address = self.value("selp.b64", *pointers, self.test(self.sources))
            space, offset, cell = "", 0, min(cell, other.cell)
        else:
            address = self._cell(region)
        size = self.pick(cell, cell, self.pick(*(size for size in _ACCESSES if size <= cell)))
        place = f"[{address}+{offset + self.random.randrange(0, cell, size)}]"
        kind = self.pick(*_ACCESSES[size])
        data = self.pick(*WIDES) if kind == "u64" else self.variable()
        if kind[0] == "v":
            _, data = self.vector(size // 4)
        self._load_or_store(f"{space}.{kind}", data, place)

    def access_fields(self):
        """Several parts of one cell, as of a structure."""
        region = self.pick(*self.regions)
        address, size = self._cell(region), min(region.cell, self.pick(1, 2, 4, 4, 4))
        offsets, loads = range(0, region.cell, size), self.pick(True, False, None)
        for offset in self.random.sample(offsets, min(len(offsets), self.pick(2, 3, 4))):
            place, data = f"[{address}+{region.offset + offset}]", self.variable()
            kind = f".{region.space}.{self.pick(*_ACCESSES[size])}"
            if loads is None:
                self._load_or_store(kind, data, place)
            else:
                self.emit(*((f"ld{kind}", data, place) if loads else (f"st{kind}", place, data)))

    def count_atomically(self):
        counter = self.element(
            "%output", self.value("and.b32", self.source(), COUNTERS // 2 - 1), 4
        )
        self.emit(f"{self.guard()}red.global.add.u32", f"[{counter}]", self.operand())
