"""How a warp's registers hold a matrix.

One layout serves every shape and type. The matrix is cut into tiles of 8 rows. The four lanes of
group g share row g of each tile, a run of neighbouring elements each. A lane lists its runs tile by
tile, going down the matrix before going across. B is held transposed, so its rows are N.
"""

import re
from itertools import accumulate, pairwise
from typing import NamedTuple

from translator.ir import Special
from translator.lower.forms import TYPES, U32, Form, PtxType
from translator.lower.terms import Code, Term


class Fragment(NamedTuple):
    rows: int
    columns: int
    type: PtxType
    run: int

    @classmethod
    def of(cls, form: Form, matrix: str, type: PtxType) -> "Fragment":
        """Operand `a`, `b` or else the accumulator, for the shape that the form names."""
        shape = re.search(r"\.m(\d+)n(\d+)k(\d+)", form.opcode)
        assert shape
        m, n, k = map(int, shape.groups())
        if matrix not in ("a", "b"):
            return cls(m, n, type, run=2)
        if type is TYPES["b1"]:  # Whole words of bits are multiplied at once.
            type, k = U32, k // 32
        return cls(m if matrix == "a" else n, k, type, run=max(32 // type.bits, 1))

    @property
    def length(self) -> int:
        """Elements in each lane."""
        return self.rows * self.columns // 32

    @property
    def per_register(self) -> int:
        return max(32 // self.type.bits, 1)

    @property
    def registers(self) -> int:
        return self.length // self.per_register

    @property
    def register_type(self) -> PtxType:
        return self.type if self.type.ir.is_float else U32

    def position(self, index: int) -> tuple[int, int]:
        """The row and the column of lane 0's element."""
        tile, within = divmod(index, self.run)
        across, down = divmod(tile, self.rows // 8)
        return 8 * down, 4 * self.run * across + within

    def holder(self, row: int, column: int) -> tuple[int, int]:
        """Which lane of the row's group has the element, and at which index."""
        across, within = divmod(column, 4 * self.run)
        member, within = divmod(within, self.run)
        return member, (across * self.rows // 8 + row // 8) * self.run + within

    def within(self, registers: list[Term], rows: range, columns: range) -> list[Term]:
        """Those of the registers that hold a part of the matrix, which is made of whole tiles."""
        places = (self.position(index * self.per_register) for index in range(self.registers))
        pairs = zip(registers, places, strict=True)
        return [each for each, (row, column) in pairs if row in rows and column in columns]


class Product(NamedTuple):
    """What a function that computes `D = A * B + C` with a whole warp means.

    It takes the registers of A, B and C, then a sparse product's metadata, and gives those of D.
    """

    form: Form
    d: Fragment
    a: Fragment
    b: Fragment
    c: Fragment
    selector: int | None = None
    """Set if A is sparse. It then holds half of its columns."""

    def operands(self, words: list[Term]) -> list[list[Term]]:
        """The function's parameters as four lists."""
        ends = [*accumulate(each.registers for each in (self.a, self.b, self.c))]
        return [words[start:end] for start, end in pairwise([0, *ends, len(words)])]


def group_and_member(code: Code) -> tuple[Term, Term]:
    lane = code.special(Special.LANE)
    return lane >> 2, lane & 3
