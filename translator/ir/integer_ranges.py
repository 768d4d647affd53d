"""Upper bounds of integers, as far as a short look at what they are made of can tell."""

from translator.ir.attributes import Special
from translator.ir.nodes import Constant, Value
from translator.ir.opcodes import Op

_SPECIALS = {
    Special.LANE: 63,
    Special.WARP: 31,
    **{Special[f"THREAD_{axis}"]: 1023 for axis in "XYZ"},
    **{Special[f"BLOCK_SIZE_{axis}"]: 1024 for axis in "XYZ"},
    **{Special[f"BLOCK_{axis}"]: 0xFFFF for axis in "YZ"},
}


def upper_bound(value: Value, depth: int = 6) -> int:
    """Read as unsigned."""
    if isinstance(value, Constant):
        return value.bits
    op, limit = value.op, value.type.mask
    if op is Op.SPECIAL:
        return _SPECIALS.get(value.attr, limit)
    if not depth or op not in (Op.ADD, Op.MUL, Op.SHL, Op.LSHR, Op.AND, Op.OR, Op.ZEXT):
        return limit
    first, *rest = (upper_bound(each, depth - 1) for each in value.args)
    match op:
        case Op.ADD | Op.OR:
            return min(first + rest[0], limit)
        case Op.MUL:
            return min(first * rest[0], limit)
        case Op.SHL:
            return min(first << min(rest[0], 64), limit)
        case Op.AND:
            return min(first, rest[0])
        case Op.LSHR if isinstance(value.args[1], Constant):
            return first >> rest[0]
    return first
