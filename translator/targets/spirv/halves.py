"""Conversions of 16-bit floats in a kernel that flushes: Intel's GPUs then flush those as well."""

from translator.ir import F32, I16, I32, Builder, Function, Instruction, Op, Value
from translator.ir.editing import rewrite

_SIGN, _EXPONENT, _FRACTION = 0x8000, 0x7C00, 0x03FF
_LEAST, _LEAST_NORMAL = 2.0**-24, 2.0**-14


def keep_subnormal_halves(function: Function) -> None:
    """A subnormal half is a whole number of `_LEAST`, and a normal f32."""

    def rule(builder: Builder, each: Instruction) -> Value | None:
        if each.op is Op.HALF_TO_FLOAT:
            return _widen(builder, each.args[0])
        return _narrow(builder, each.args[0]) if each.op is Op.FLOAT_TO_HALF else None

    rewrite(function, rule)


def _widen(builder: Builder, half: Value) -> Value:
    emit = builder.emit
    usual = emit(Op.HALF_TO_FLOAT, half)
    steps = emit(Op.UNSIGNED_TO_FLOAT, emit(Op.AND, half, _FRACTION), type=F32)
    small = emit(Op.COPYSIGN, emit(Op.FMUL, steps, _LEAST), usual)
    return emit(Op.SELECT, emit(Op.EQ, emit(Op.AND, half, _EXPONENT), 0), small, usual)


def _narrow(builder: Builder, real: Value) -> Value:
    """The last bit of 0.5 is worth `_LEAST`, so a sum with it rounds to whole steps."""
    emit = builder.emit
    usual, magnitude = emit(Op.FLOAT_TO_HALF, real), emit(Op.FABS, real)
    steps = builder.resize(builder.bitcast(emit(Op.FADD, magnitude, 0.5), I32), I16)
    small = emit(Op.OR, steps, emit(Op.AND, usual, _SIGN))
    return emit(Op.SELECT, emit(Op.FCMP, magnitude, _LEAST_NORMAL, attr="olt"), small, usual)
