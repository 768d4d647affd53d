"""Bounds tests such as `index < count` as masks made from scalars, which a branch gets sooner."""

from runtime.kernel_record import LANES
from translator.analysis.shapes import Shape, never_wraps
from translator.ir import I32, I64, Instruction, Op
from translator.targets.cpu.context import Context
from translator.targets.cpu.lanes import in_lane
from translator.targets.writer import Operand, Writer, constant

_ORDERINGS = (Op.SLT, Op.SLE, Op.ULT, Op.ULE)
_OPPOSITE = {"slt": "sle", "sle": "slt", "ult": "ule", "ule": "ult"}


def _rises(shape: Shape, group: int) -> bool:
    ramp = tuple(lane % group for lane in range(LANES))
    return shape.group >= group and shape.offsets_within(group) == ramp and never_wraps(shape)


def compare_in_scalars(context: Context, comparison: Instruction) -> Operand | None:
    """Where it holds, if in each run one side is level and the other level or rising."""
    if comparison.op not in (*_ORDERINGS, Op.EQ, Op.NE) or comparison.args[0].type.bits < 32:
        return None
    out, (left, right) = context.out, comparison.args
    predicate, inverted = comparison.op.name.lower(), False
    if context.shape(right).level_group < context.shape(left).level_group:
        left, right = right, left
        predicate, inverted = _OPPOSITE.get(predicate, predicate), predicate in _OPPOSITE
    moving, bound = context.shape(left), context.shape(right)
    for group in (LANES, LANES // 2):
        level = moving.level_group >= group
        if bound.level_group >= group and (level or _rises(moving, group)):
            break
    else:
        return None
    mask = constant(I32, 0)
    for first in range(0, LANES, group):
        start, limit = (in_lane(out, context.lanes(value), first) for value in (left, right))
        if level:
            holds = out.compare(predicate, start, limit)
            part = out.select(holds, constant(I32, (1 << group) - 1), constant(I32, 0))
        else:
            part = _ramp_mask(out, predicate, start, limit, group)
        mask = out.binary("or", mask, out.binary("shl", part, first))
    return out.binary("xor", mask, -1) if inverted else mask


def _ramp_mask(out: Writer, predicate: str, start: Operand, limit: Operand, count: int) -> Operand:
    """Bit i says whether `start + i` stands in that relation to `limit`."""
    distance = out.intrinsic("umin", out.binary("sub", limit, start), start.like(count))
    equal = out.binary("shl", constant(I64, 1), out.resize(distance, I64))
    if predicate in _OPPOSITE:
        upto = equal if predicate.endswith("lt") else out.binary("shl", equal, 1)
        holds = out.compare(predicate, start, limit)
        bits = out.select(holds, out.binary("sub", upto, 1), constant(I64, 0))
    else:
        bits = equal if predicate == "eq" else out.binary("xor", equal, -1)
    return out.binary("and", out.resize(bits, I32), (1 << count) - 1)
