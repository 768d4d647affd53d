"""Makes the NaNs of f32 and f16 arithmetic the hardware's one NaN, where their bits can be seen.

Arithmetic treats all NaNs alike, so chains of it are left alone. A value that was only moved keeps
its bits, since programs carry integers in float registers. Where a phi or a select may hold either
kind, a flag beside it says which.
"""

from translator.builtins import ANY_NAN
from translator.ir import F32, I1, I16, Builder, Constant, Function, Instruction, Op, Value
from translator.ir.editing import rewrite, spread, users

_CARRIERS = {Op.PHI, Op.SELECT, Op.BITCAST}
_ARITHMETIC = {op for op in Op if op.result in ("F", "f32")} - {Op.COPYSIGN, Op.FTRUNC}
_ARITHMETIC.add(Op.FLOAT_TO_HALF)
_BLIND = _ARITHMETIC | {Op.FCMP, Op.FEXT, Op.FLOAT_TO_SIGNED, Op.FLOAT_TO_UNSIGNED}
"""Their results do not depend on which NaN an operand is, or are f64, whose NaNs we leave be."""


def canonicalize_nans(function: Function) -> None:
    """Works on SSA form."""
    uses = users(function)
    computed = spread(filter(_may_make_nan, function.instructions()), uses, _carries)
    carriers = [each for each in function.instructions() if each in computed and _carries(each)]
    takes_moved = [
        carrier
        for carrier in carriers
        if any(value not in computed and not _is_number(value) for value in _carried(carrier))
    ]
    flags = {mixed: Instruction(mixed.op, I1, []) for mixed in spread(takes_moved, uses, _carries)}

    def flag(value: Value) -> Value:
        if isinstance(value, Instruction) and value in flags:
            return flag(value.args[0]) if value.op is Op.BITCAST else flags[value]
        return Constant(I1, value in computed)

    def rule(builder: Builder, user: Instruction) -> None:
        if user in flags and user.op is not Op.BITCAST:
            condition = user.args[:1] if user.op is Op.SELECT else []
            flags[user].args = [*condition, *map(flag, _carried(user))]
            flags[user].blocks = list(user.blocks)
            builder.block.instructions.append(flags[user])
        elif user.op not in _CARRIERS and not _is_blind(user, uses):
            user.args = [
                _canonical(builder, value, flag(value)) if value in computed else value
                for value in user.args
            ]

    rewrite(function, rule)


def _is_blind(user: Instruction, uses: dict[Value, list[Instruction]]) -> bool:
    """A shuffle is, if its result goes only into arithmetic, as in a warp's sum."""
    if user.op in (Op.SHUFFLE, Op.BITCAST) and user.attr is not ANY_NAN:
        return all(
            each.op is not Op.SHUFFLE and _is_blind(each, uses) for each in uses.get(user, ())
        )
    return user.op in _BLIND or user.attr is ANY_NAN


def _carries(instruction: Instruction) -> bool:
    return instruction.op in _CARRIERS and instruction.attr is not ANY_NAN


def _carried(carrier: Instruction) -> list[Value]:
    return carrier.args[1:] if carrier.op is Op.SELECT else carrier.args


def _may_make_nan(instruction: Instruction) -> bool:
    arithmetic = instruction.op in _ARITHMETIC and instruction.type in (F32, I16)
    return arithmetic and instruction.attr is not ANY_NAN and not _is_number(instruction)


def _is_number(value: Value) -> bool:
    """Whether this is plainly no NaN. `expf` looks at the bits of an fma of a saturated value."""
    if isinstance(value, Instruction) and value.op in (Op.FADD, Op.FSUB, Op.FMUL, Op.FMA):
        return all(map(_is_finite, value.args))
    return _is_finite(value)


def _is_finite(value: Value) -> bool:
    if isinstance(value, Constant):
        exponent = 0x7C00 if value.type is I16 else 0x7F800000
        return value.bits & exponent != exponent
    if value.op is Op.FMIN and isinstance(inner := value.args[0], Instruction):
        return inner.op is Op.FMAX and _is_finite(inner.args[1]) and _is_finite(value.args[1])
    return value.op in (Op.SIGNED_TO_FLOAT, Op.UNSIGNED_TO_FLOAT)


def _canonical(builder: Builder, value: Value, is_computed: Value) -> Value:
    emit = builder.emit
    if value.type is I16:
        is_nan = emit(Op.SLT, 0x7C00, emit(Op.AND, value, 0x7FFF))
    else:
        real = builder.bitcast(value, F32)
        is_nan = emit(Op.FCMP, real, real, attr="uno")
    nan = Constant(value.type, value.type.mask >> 1)
    return emit(Op.SELECT, emit(Op.AND, is_nan, is_computed), nan, value)
