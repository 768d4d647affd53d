"""Other spellings of what LLVM 22 compiles wrongly for AMD's GPUs.

- It rounds a product to f16 with `v_fma_mixlo_f16 a, b, +0`, which loses the sign of -0.
- It folds `(x + y) + 0 + carry` into one addition, which also carries when `x + y` alone does.
  So no comparison may look to it like a test for a carry.
"""

from collections.abc import Sequence
from itertools import permutations

from translator.ir import I32, I64, Constant, Instruction, Op, Value
from translator.targets.arithmetic import ARITHMETIC
from translator.targets.writer import Operand, Writer


def work_around(out: Writer, source: Instruction, operands: Sequence[Operand]) -> Operand | None:
    match source.op:
        case Op.FLOAT_TO_HALF if not _is(source.args[0], Op.FADD, Op.FSUB):
            high = out.binary("lshr", out.cast("bitcast", operands[0], I32), 16)
            half = ARITHMETIC[source.op](out, source, operands)
            return out.binary("or", half, out.binary("and", out.resize(high, half.type), 0x8000))
        case Op.ULT if _compares_sum_with_term(source):
            return out.compare("slt", _borrows(out, operands[0], operands[1]), 0)
        case Op.ULE if _compares_sum_with_term(source):
            return out.compare("sge", _borrows(out, operands[1], operands[0]), 0)
        case Op.EQ | Op.NE if _may_test_increment(source):
            differ = out.binary("xor", operands[0], operands[1])
            either_word = out.binary("or", differ, out.binary("lshr", differ, 32))
            return out.compare(source.op.name.lower(), out.resize(either_word, I32), 0)
    return None


def _is(value: Value, *opcodes: Op) -> bool:
    return isinstance(value, Instruction) and value.op in opcodes


def _compares_sum_with_term(comparison: Instruction) -> bool:
    """`~a < b` says the same as `a + b < a`."""
    return any(
        (total.op is Op.ADD and term in total.args)
        or (total.op is Op.XOR and any(map(_is_all_ones, total.args)))
        for total, term in permutations(comparison.args)
        if isinstance(total, Instruction)
    )


def _may_test_increment(comparison: Instruction) -> bool:
    """`x + 1 == 0` or `x == -1`, on two words."""
    return comparison.args[0].type is I64 and any(
        _is_all_ones(limit) or (_is(value, Op.ADD, Op.SUB) and _is_zero(limit))
        for value, limit in permutations(comparison.args)
    )


def _is_zero(value: Value) -> bool:
    return isinstance(value, Constant) and value.bits == 0


def _is_all_ones(value: Value) -> bool:
    return isinstance(value, Constant) and value.bits.bit_count() == value.type.bits


def _borrows(out: Writer, a: Operand, b: Operand) -> Operand:
    """Negative if a < b, unsigned."""
    differ = out.binary("xor", a, b)
    alike = out.binary("and", out.binary("xor", differ, -1), out.binary("sub", a, b))
    return out.binary("or", out.binary("and", differ, b), alike)
