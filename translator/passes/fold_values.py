"""Folds constants and identities, and computes each pure value once."""

from translator.ir import I1, Block, Builder, Constant, Function, Instruction, Op, Value
from translator.ir.editing import substitute
from translator.ir.evaluate import EVALUATE
from translator.ir.float_ranges import surely_less
from translator.ir.flow import Dominators
from translator.ir.integer_ranges import upper_bound
from translator.ir.opcodes import Effect

_COMMUTATIVE = {Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.EQ, Op.NE}
_ZERO_IS_IDENTITY = {Op.ADD, Op.OR, Op.XOR, Op.SHL, Op.LSHR, Op.ASHR}


def fold_values(function: Function) -> None:
    dominators = Dominators.of(function)
    replacements: dict[Value, Value] = {}
    computed: dict[tuple[object, ...], tuple[Instruction, Block]] = {}

    def settle(block: Block, instruction: Instruction) -> None:
        instruction.args = [
            replacements.get(value, value) if type(value) is Instruction else value
            for value in instruction.args
        ]
        if instruction.op.effect is Effect.PURE:
            helpers = Block()
            simpler = _simplify(Builder(function, helpers), instruction)
            for helper in helpers.instructions:
                helper.line = instruction.line
                settle(block, helper)
            if simpler is None and instruction.op is not Op.PHI:
                key = (instruction.op, instruction.type, instruction.attr, *instruction.args)
                earlier, home = computed.get(key, (None, block))
                if earlier and dominators.dominates(home, block):
                    simpler = earlier
                else:
                    computed[key] = instruction, block
            if simpler is not None:
                replacements[instruction] = replacements.get(simpler, simpler)
                return
        block.instructions.append(instruction)

    for block in dominators.preorder:
        originals, block.instructions = block.instructions, []
        for instruction in originals:
            settle(block, instruction)
    substitute(function, replacements)


def _simplify(builder: Builder, instruction: Instruction) -> Value | None:
    op, args, result = instruction.op, instruction.args, instruction.type
    if op is Op.PHI:
        distinct = set(args) - {instruction}
        return distinct.pop() if len(distinct) == 1 else None
    if op is Op.FCMP and instruction.attr == "olt":  # Built-ins ask this of `expf`'s operands.
        less = surely_less(*args)
        return None if less is None else Constant(I1, less)
    known = [value.bits for value in args if type(value) is Constant]
    if len(known) == len(args):
        return Constant(result, EVALUATE[op](args[0].type, *known)) if op in EVALUATE else None
    if op in _COMMUTATIVE and type(args[0]) is Constant:
        args.reverse()
    first, last = args[0], args[-1]
    if op is Op.SELECT:
        if type(first) is Constant:
            return args[1] if first.bits else last
        return last if args[1] == last else None
    if type(first) is not Instruction:
        return None
    if len(args) == 1:
        return _conversion(builder, instruction, first)
    if len(args) == 2 and type(last) is Constant and not last.type.is_float:
        return _with_constant(builder, op, first, last)
    return None


def _with_constant(builder: Builder, op: Op, left: Instruction, right: Constant) -> Value | None:
    number, ones = right.bits, right.type.mask
    if (op in _ZERO_IS_IDENTITY and number == 0) or (op, number) in ((Op.MUL, 1), (Op.AND, ones)):
        return left
    if (op, number) in ((Op.MUL, 0), (Op.AND, 0), (Op.OR, ones)):
        return right
    if op is Op.SUB:
        return builder.emit(Op.ADD, left, -number)
    if number.bit_count() == 1 and op is Op.UDIV:
        return builder.emit(Op.LSHR, left, number.bit_length() - 1)
    if number.bit_count() == 1 and op is Op.UREM:
        return builder.emit(Op.AND, left, number - 1)
    if op in (Op.ASHR, Op.LSHR) and upper_bound(left) < 1 << min(number, right.type.bits - 1):
        return Constant(right.type, 0)  # As when a signed thread index is divided.
    if op is Op.LSHR and (halves := _halves(left)) and number == halves[0].type.bits:
        return builder.resize(halves[1], left.type)
    inner = left.args[-1] if left.args else None
    if op in (Op.ADD, Op.AND, Op.XOR) and left.op is op and type(inner) is Constant:
        return builder.emit(op, left.args[0], EVALUATE[op](right.type, inner.bits, number))
    if op is Op.NE and number == 0 and left.op is Op.ZEXT and left.args[0].type is I1:
        return left.args[0]
    return None


def _halves(whole: Instruction) -> tuple[Value, Value] | None:
    """The low and the high one, if it was put together of two, as pairs of f16 are."""
    match whole.op, whole.args:
        case Op.OR, [
            Instruction(op=Op.ZEXT, args=[low]),
            Instruction(
                op=Op.SHL, args=[Instruction(op=Op.ZEXT, args=[high]), Constant() as shift]
            ),
        ] if low.type.bits == high.type.bits == shift.bits == whole.type.bits // 2:
            return low, high
    return None


def _conversion(builder: Builder, outer: Instruction, inner: Instruction) -> Value | None:
    match outer.op, inner.op:
        case Op.BITCAST, Op.BITCAST:
            return builder.bitcast(inner.args[0], outer.type)
        case Op.TRUNC, Op.ZEXT | Op.SEXT | Op.TRUNC:
            return builder.resize(inner.args[0], outer.type, signed=inner.op is Op.SEXT)
        case Op.TRUNC, Op.OR if (halves := _halves(inner)) and outer.type is halves[0].type:
            return halves[0]
        case Op.FROM_GENERIC, Op.TO_GENERIC if outer.attr is inner.attr:
            return inner.args[0]
        case Op.IN_SPACE, Op.TO_GENERIC:
            return Constant(I1, outer.attr is inner.attr)
    return None
