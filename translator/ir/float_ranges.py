"""Bounds on float values, from the constants and clamps that they were computed with."""

from math import inf, isfinite, isnan

from translator.ir.nodes import Constant, Value
from translator.ir.opcodes import Op

Range = tuple[float, float]
_SLACK = 2.0**-20
"""More than any rounding or flush moves a result, both relatively and absolutely."""


def range_of(value: Value, depth: int = 6) -> Range | None:
    """None unless the value is surely a number."""
    if isinstance(value, Constant):
        return None if isnan(value.real) else (value.real, value.real)
    if not depth or value.op not in (Op.FMIN, Op.FMAX, Op.FMUL, Op.FABS):
        return None
    ranges = [range_of(operand, depth - 1) for operand in value.args]
    known = [each for each in ranges if each]
    if value.op in (Op.FMIN, Op.FMAX) and known:  # A NaN operand gives the other.
        choose = min if value.op is Op.FMIN else max
        ends = [*known, *[(-inf, inf)] * (2 - len(known))]
        return choose(low for low, _ in ends), choose(high for _, high in ends)
    if len(known) < len(ranges) or not all(isfinite(end) for each in known for end in each):
        return None
    if value.op is Op.FABS:
        low, high = known[0]
        return max(0, low, -high), max(-low, high)
    products = [a * b for a in known[0] for b in known[1]]
    slack = _SLACK * (1 + max(map(abs, products)))
    return (min(products) - slack, max(products) + slack) if slack < 2.0**100 else None


def surely_less(left: Value, right: Value) -> bool | None:
    """Whether `left < right`, or None if that depends."""
    first, second = range_of(left), range_of(right)
    if not first or not second:
        return None
    return True if first[1] < second[0] else False if first[0] >= second[1] else None
