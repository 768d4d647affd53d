"""Tensor-core products on AMD's matrix units.

One instruction gives the 16 x 16 dot products of the lines of two operands. A wave is cut into
parts of 16 lanes. Lane j of each part holds some of line j of both operands, and gets some of the
dot products with line j of the second. Shuffles take NVIDIA's fragments there and back.
"""

from collections.abc import Mapping
from functools import partial
from itertools import product as combinations
from typing import NamedTuple

from runtime.kernel_record import LANES
from translator.ir import F32, I1, I16, I32, I64, Op, Type
from translator.lower.fragments import Fragment, Product
from translator.lower.matrix_products import accumulate, multiply, pack, pick, unpack
from translator.lower.terms import Cell, Term
from translator.targets.amdgpu_lanes import read_lane, wave_ballot, wave_lane
from translator.targets.gpu.dialect import native
from translator.targets.products import Body
from translator.targets.writer import Operand, Writer, constant

_LINES = 16
_MEMBERS = 4
"""The lanes that share a row of one of NVIDIA's fragments."""
_HALF = Type("half", 16)


class _Instruction(NamedTuple):
    name: str
    """LLVM's, after `llvm.amdgcn`."""
    element: Type
    """What LLVM takes an operand to be made of."""
    depth: int
    """The 32-bit words of a line."""


class _Unit(NamedTuple):
    wave: int
    instructions: Mapping[str, _Instruction]
    """By the type of the factors."""
    interleaved: bool = False
    """Every part holds whole lines, and the parts take turns with the results."""

    @property
    def parts(self) -> int:
        return self.wave // _LINES

    @property
    def sums(self) -> int:
        """How many dot products each lane gets."""
        return _LINES // self.parts


_WMMA = {
    "f16": _Instruction("wmma.f32.16x16x16.f16", _HALF, 8),
    "bf16": _Instruction("wmma.f32.16x16x16.bf16", I16, 8),
    **dict.fromkeys(("s8", "u8"), _Instruction("wmma.i32.16x16x16.iu8", I32, 4)),
}
_MFMA = {
    "f16": _Instruction("mfma.f32.16x16x16f16", _HALF, 8),
    "bf16": _Instruction("mfma.f32.16x16x16bf16.1k", I16, 8),
    "s8": _Instruction("mfma.i32.16x16x32.i8", I64, 8),
}
_UNITS = {
    "gfx11": _Unit(32, _WMMA, interleaved=True),
    "gfx12": _Unit(32, _WMMA),
    **dict.fromkeys(("gfx94", "gfx95"), _Unit(64, _MFMA)),
}
"""By how a processor's name starts. That of gfx90a would flush subnormal halves."""


def native_product(processor: str, product: Product) -> Body | None:
    unit, types = _UNITS.get(processor[:5]), {product.a.type.name, product.b.type.name}
    if not unit or product.selector is not None or not types <= unit.instructions.keys():
        return None
    return partial(_multiply, unit, product)


def _multiply(unit: _Unit, product: Product, words: list[Term]) -> list[Term]:
    if unit.wave == LANES:
        return _WholeWave(unit, product, words).results()
    code = words[0].code
    # The unit writes all 64 lanes, so a warp that runs without its neighbour cannot use it.
    (running,) = native(code, lambda out: [wave_ballot(out, unit.wave, constant(I1, 1))], [], [I64])
    zero = code.constant(0, product.d.register_type.ir)
    results = [Cell(zero) for _ in range(product.d.registers)]

    def keep(values: list[Term]) -> None:
        for cell, value in zip(results, values, strict=True):
            cell.set(value)

    with code.when(running.eq(-1).value):
        keep(_WholeWave(unit, product, words).results())
    with code.when(running.ne(-1).value):
        keep(multiply(product, words))
    return [cell.get() for cell in results]


class _WholeWave:
    """B's columns are the first operand's lines, and A's rows the second's."""

    def __init__(self, unit: _Unit, product: Product, words: list[Term]) -> None:
        self.unit, self.product, self.code = unit, product, words[0].code
        self.a, self.b, self.c, _ = product.operands(words)
        self.instruction = unit.instructions[product.a.type.name]
        (self.lane,) = native(self.code, lambda out: [wave_lane(out, unit.wave)], [], [I32])

    def results(self) -> list[Term]:
        product, warps = self.product, range(0, self.unit.wave, LANES)
        rows, columns = range(0, product.c.rows, _LINES), range(0, product.c.columns, _LINES)
        tiles = {
            corner: [self._tile(*corner, warp) for warp in warps]
            for corner in combinations(rows, columns)
        }
        addends = [element for word in self.c for element in unpack(word, product.c.type)]
        elements = []
        for index, addend in enumerate(addends):
            row, column = product.c.position(index)
            corner = row - row % _LINES, column - column % _LINES
            of_warps = [
                self._collect(sums, row % _LINES, column % _LINES) for sums in tiles[corner]
            ]
            total = pick(of_warps, self.lane >> 5)
            if total.type.is_float:
                elements.append(total.apply(Op.FADD, addend))
            else:
                elements.append(accumulate(product.form, total.with_sign(), addend))
        return pack(elements, product.d.type)

    def _tile(self, row: int, column: int, warp: int) -> list[Term]:
        """The sums for one corner of D, for the warp that starts at that lane."""
        product, unit, line = self.product, self.unit, self.lane & _LINES - 1
        # The columns are in an order that leaves the fewest registers to choose from afterwards.
        if unit.interleaved:
            part, register = line & 1, line >> 1
        else:
            part, register = line >> unit.sums.bit_length() - 1, line & unit.sums - 1
        b_line = ((register >> 1) * unit.parts + part) * 2 + (register & 1)
        type = F32 if "f" in product.d.type.name else I32
        sums = [self.code.constant(0, type)] * unit.sums
        steps = product.a.registers // (product.a.rows // 8)
        for first in range(0, steps, self.instruction.depth // _MEMBERS):
            x = self._operand(product.b, self.b, column, b_line, first, warp)
            y = self._operand(product.a, self.a, row, line, first, warp)
            sums = native(self.code, self._emit, [*x, *y, *sums], [type] * unit.sums)
        return sums

    def _operand(
        self, fragment: Fragment, words: list[Term], row: int, line: Term, first: int, warp: int
    ) -> list[Term]:
        """Words of the rows from `row` on. Both operands hold a line in one order, so any will do.

        A step is one register of each member. Lines beyond the last row repeat the others.
        """
        members = _MEMBERS if self.unit.interleaved else _MEMBERS // self.unit.parts
        holder = (line & 7) * _MEMBERS + warp
        holder += (self.lane >> 4) * members & _MEMBERS - 1
        taken = []
        for step in range(first, first + self.instruction.depth // _MEMBERS):
            columns = range(step * _MEMBERS * fragment.run, (step + 1) * _MEMBERS * fragment.run)
            sources = fragment.within(words, range(row, row + _LINES), columns)
            for member in range(members):
                options = [self._read(word, holder + member) for word in sources]
                taken.append(pick(options, line >> 3) if options else self.code.constant(0))
        return taken

    def _collect(self, sums: list[Term], row: int, column: int) -> Term:
        """The sum that stands to each lane as that row and column do to lane 0."""
        parts, member = self.unit.parts, self.lane & _MEMBERS - 1
        holder = (member & parts - 1) * _LINES + (self.lane >> 2 & 7) + row
        first = column // 8 * _MEMBERS // parts
        options = (sums[2 * (first + each) + column % 2] for each in range(_MEMBERS // parts))
        return pick([self._read(each, holder) for each in options], member >> 1)

    def _read(self, value: Term, lane: Term) -> Term:
        (word,) = native(self.code, lambda *given: [read_lane(*given)], [value.bits(), lane], [I32])
        return word.bitcast(value.type)

    def _emit(self, out: Writer, *operands: Operand) -> list[Operand]:
        name, element, _ = self.instruction
        held = (len(operands) - self.unit.sums) // 2
        x, y = (
            out.cast(
                "bitcast", out.pack(operands[at : at + held]), element, held * 32 // element.bits
            )
            for at in (0, held)
        )
        sums = out.pack(operands[2 * held :])
        if name.startswith("mfma"):
            arguments = [x, y, sums, *[constant(I32, 0)] * 3]
        elif element is I32:
            x_signed, y_signed = (
                constant(I1, f.type.signed) for f in (self.product.b, self.product.a)
            )
            arguments = [x_signed, x, y_signed, y, sums, constant(I1, 0)]
        else:
            arguments = [x, y, sums]
        total = out.call(f"llvm.amdgcn.{name}", sums.type, sums.lanes, *arguments)
        return [out.extract(total, index) for index in range(sums.lanes)]
