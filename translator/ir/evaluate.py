"""What the integer operations give on known operands, as `opcodes` defines them."""

from collections.abc import Callable

from translator.ir.opcodes import Op
from translator.ir.types import Type


def _quotient(dividend: int, divisor: int) -> int:
    magnitude = abs(dividend) // abs(divisor)
    return magnitude if (dividend < 0) == (divisor < 0) else -magnitude


EVALUATE: dict[Op, Callable[..., int]] = {
    Op.ADD: lambda t, a, b: a + b,
    Op.SUB: lambda t, a, b: a - b,
    Op.MUL: lambda t, a, b: a * b,
    Op.SMUL_HIGH: lambda t, a, b: t.signed(a) * t.signed(b) >> t.bits,
    Op.UMUL_HIGH: lambda t, a, b: a * b >> t.bits,
    Op.SDIV: lambda t, a, b: _quotient(t.signed(a), t.signed(b)) if b else -1,
    Op.UDIV: lambda t, a, b: a // b if b else -1,
    Op.SREM: lambda t, a, b: a - b * _quotient(t.signed(a), t.signed(b)) if b else -1,
    Op.UREM: lambda t, a, b: a % b if b else -1,
    Op.SMIN: lambda t, a, b: min(a, b, key=t.signed),
    Op.SMAX: lambda t, a, b: max(a, b, key=t.signed),
    Op.UMIN: lambda t, a, b: min(a, b),
    Op.UMAX: lambda t, a, b: max(a, b),
    Op.AND: lambda t, a, b: a & b,
    Op.OR: lambda t, a, b: a | b,
    Op.XOR: lambda t, a, b: a ^ b,
    Op.SHL: lambda t, a, b: a << min(b, t.bits),
    Op.LSHR: lambda t, a, b: a >> b,
    Op.ASHR: lambda t, a, b: t.signed(a) >> b,
    Op.POPCOUNT: lambda t, a: a.bit_count(),
    Op.LEADING_ZEROS: lambda t, a: t.bits - a.bit_length(),
    Op.EQ: lambda t, a, b: a == b,
    Op.NE: lambda t, a, b: a != b,
    Op.SLT: lambda t, a, b: t.signed(a) < t.signed(b),
    Op.SLE: lambda t, a, b: t.signed(a) <= t.signed(b),
    Op.ULT: lambda t, a, b: a < b,
    Op.ULE: lambda t, a, b: a <= b,
    Op.SELECT: lambda t, condition, a, b: a if condition else b,
    Op.ZEXT: lambda t, a: a,
    Op.SEXT: Type.signed,
    Op.TRUNC: lambda t, a: a,
    Op.BITCAST: lambda t, a: a,
}
"""Each takes the first operand's type, then the operands' bits. Mask the result to its type."""
