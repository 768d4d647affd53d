"""Bounds tests such as `index < count` as masks made from scalars, which a branch gets sooner."""

from translator.analysis.shapes import Shape, never_wraps, repeated
from translator.ir import I1, I64, Constant, Instruction, Op, Special, Value
from translator.targets.cpu.context import Context, defined_by
from translator.targets.cpu.lanes import WarpWriter, in_lane
from translator.targets.writer import Operand, constant

_OPPOSITE = {"slt": "sle", "sle": "slt", "ult": "ule", "ule": "ult"}
_LOGIC = (Op.AND, Op.OR, Op.XOR)


def compare_in_scalars(context: Context, test: Instruction) -> Operand | None:
    """The lanes in which a varying condition holds, if scalars can tell."""
    out = context.out
    if _is_first_lane(test):
        mask = out.binary("and", context.mask, out.binary("sub", out.no_lanes, context.mask))
    elif test.type is I1 and test.op in _LOGIC:
        if not all(each in context.from_scalars or _is_level(context, each) for each in test.args):
            return None
        mask = out.binary(test.op.name.lower(), *(_mask(context, each) for each in test.args))
    elif test.op in (Op.SLT, Op.SLE, Op.ULT, Op.ULE, Op.EQ, Op.NE) and test.args[0].type.bits >= 32:
        if not (found := _compare(context, test.op.name.lower(), *test.args)):
            return None
        mask = found
    else:
        return None
    context.from_scalars.add(test)
    return mask


def _is_first_lane(test: Instruction) -> bool:
    """`regroup` asks so, in the same block."""
    lane, first = test.args[0], defined_by(test.args[-1], Op.FIRST_ACTIVE)
    is_lane = isinstance(lane, Instruction) and lane.attr is Special.LANE
    return test.op is Op.EQ and is_lane and first is not None and first.args[0] is lane


def _is_level(context: Context, value: Value) -> bool:
    return context.shape(value).is_uniform


def _mask(context: Context, condition: Value) -> Operand:
    out, given = context.out, context.operand(condition)
    if given.lanes == 1:
        return out.resize(given, out.mask_type, signed=True)
    return out.cast("bitcast", given, out.mask_type, 1)


def _rises(shape: Shape, group: int) -> bool:
    ramp = repeated(range(group))
    return shape.group >= group and shape.offsets_within(group) == ramp and not shape.wrap


def _compare(context: Context, predicate: str, left: Value, right: Value) -> Operand | None:
    """Works if in each run one side is level and the other level or rising."""
    out, inverted = context.out, False
    if (predicate, left) == ("slt", Constant(left.type, -1)):
        predicate, left, right, inverted = "slt", right, Constant(left.type, 0), True
    if (predicate, right) == ("slt", Constant(left.type, 0)) and (both := defined_by(left, Op.OR)):
        # Compilers test two signs at once.
        one, other = (_compare(context, predicate, each, right) for each in both.args)
        if one and other:
            return out.binary("xor", out.binary("or", one, other), -inverted)
    if context.shape(right).level_group < context.shape(left).level_group:
        left, right = right, left
        predicate, inverted = (
            _OPPOSITE.get(predicate, predicate),
            inverted ^ (predicate in _OPPOSITE),
        )
    moving, bound = context.shape(left), context.shape(right)
    for group in (out.width, out.width // 2):
        level = moving.level_group >= group
        if bound.level_group >= group and (level or _rises(moving, group)):
            break
    else:
        return None
    mask = out.no_lanes
    for first in range(0, out.width, group):
        start, limit = (in_lane(out, context.lanes(value), first) for value in (left, right))
        if level:
            bits = out.resize(out.compare(predicate, start, limit), I64, signed=True)
        else:
            bits = _ramp(out, predicate, start, limit, wraps=not never_wraps(moving))
        part = out.binary("and", out.resize(bits, out.mask_type), (1 << group) - 1)
        mask = out.binary("or", mask, out.binary("shl", part, first))
    return out.binary("xor", mask, -inverted)


def _ramp(out: WarpWriter, predicate: str, start: Operand, limit: Operand, wraps: bool) -> Operand:
    """Bit i says whether `start + i` stands in that relation to `limit`."""

    def before(number: Operand, more: int = 0) -> Operand:
        distance = out.intrinsic("umin", out.binary("sub", number, start), start.like(64))
        return out.low_bits(out.binary("add", out.resize(distance, I64), more))

    if predicate not in _OPPOSITE:
        equal = out.binary("xor", before(limit), before(limit, 1))
        return out.binary("xor", equal, -(predicate == "ne"))
    reached, at_first = (
        before(limit, predicate.endswith("le")),
        out.compare(predicate, start, limit),
    )
    if not wraps:
        return out.select(at_first, reached, constant(I64, 0))
    # The answer flips where the ramp passes the limit, and where it starts again from the least.
    greatest = start.like((1 << start.type.bits - predicate.startswith("s")) - 1)
    passed = out.select(at_first, reached, out.binary("xor", reached, -1))
    if predicate.endswith("lt"):  # Equal at first: it has passed the limit already.
        passed = out.select(out.compare("eq", start, limit), constant(I64, 0), passed)
    return out.binary("xor", passed, out.binary("xor", before(greatest, 1), -1))
