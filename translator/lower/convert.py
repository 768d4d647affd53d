"""Conversions between types."""

from translator.builtins import formats
from translator.builtins.directed import Direction
from translator.ir import F32, F64, I8, I16, FloatMode, Op
from translator.lower.floats import flushed, saturated
from translator.lower.forms import INTEGER, ROUNDING, TYPES, Form, PtxType
from translator.lower.integers import saturate
from translator.lower.narrow_floats import (
    NARROW,
    PAIRS,
    is_bfloat,
    rectified,
    round_narrow_float,
    widen_narrow_float,
)
from translator.lower.rules import computes
from translator.lower.terms import Term, join

_ANY_INTEGER = f"u8|s8|{INTEGER}"
_ANY_FLOAT = f"{NARROW}|f32|f64"
_BYTE_PAIRS = "e4m3x2|e5m2x2"
_TO_INTEGRAL = {"rni": Op.ROUND_TO_EVEN, "rzi": Op.ROUND_TO_ZERO, "rmi": Op.FLOOR, "rpi": Op.CEIL}
_INTEGRAL = "|".join(_TO_INTEGRAL)
_TO_BYTE = {"e4m3x2": formats.float_to_e4m3, "e5m2x2": formats.float_to_e5m2}
_LARGEST_HALF, _LARGEST_BFLOAT = 65504.0, 255 * 2.0**120
_TF32_LAST_PLACE = 1 << 13


@computes(f"cvt [sat] {_ANY_INTEGER} {_ANY_INTEGER}", "1")
def integer_to_integer(form: Form, a: Term) -> Term:
    result, source = form.types
    if "sat" in form:
        if source.signed:
            a = a.max(-(1 << min(result.bits, source.bits) - 1) if result.signed else 0)
        a = a.min((1 << min(result.bits - result.signed, source.bits - source.signed)) - 1)
    return a.resize(result.ir).with_sign(result.signed)


@computes("cvt pack sat u16|s16 s32", "1")
@computes("cvt pack sat u8|s8|u4|s4|u2|s2 s32 b32", "1")
def pack_integers(form: Form, a: Term, b: Term, c: Term | None = None) -> Term:
    bits = form.type.bits
    high, low = (saturate(x, bits, form.type.signed) & (1 << bits) - 1 for x in (a, b))
    packed = high << bits | low
    return packed if c is None else packed | c << 2 * bits


@computes(f"cvt {ROUNDING} [ftz] [sat] {_ANY_FLOAT} {_ANY_INTEGER}", "1")
def integer_to_float(form: Form, a: Term) -> Term:
    op = Op.SIGNED_TO_FLOAT if a.signed else Op.UNSIGNED_TO_FLOAT
    # An integer that f32 cannot hold is beyond f16's range too, but not beyond bf16's.
    if not is_bfloat(form.type) or a.type.bits <= 16:
        type = F64 if form.type.ir is F64 else F32
        exact = a.type.bits <= type.bits // 2
        number = a.apply(op, type=type, attr=None if exact else form.rounding)
    elif a.type.bits == 32:
        number = a.apply(op, type=F64)
    else:
        number = a.code.builtin(formats.signed_to_odd if a.signed else formats.unsigned_to_odd, a)
    return _rounded(form, number.unsigned())


@computes(f"cvt {_INTEGRAL} [ftz] [sat] {_ANY_INTEGER} {_ANY_FLOAT}", "1")
def float_to_integer(form: Form, a: Term) -> Term:
    type, a = form.type, _number(form, a)
    whole = a if "rzi" in form else flushed(form, a).apply(form.choice(_TO_INTEGRAL))
    result = whole.apply(Op.FLOAT_TO_SIGNED if type.signed else Op.FLOAT_TO_UNSIGNED, type=type.ir)
    if a.type is F64 or type.bits == 64:  # The 64-bit converter turns a NaN into its top bit.
        result = a.compare("ord", a).select(result, 1 << type.bits - 1)
    return result.with_sign(type.signed)


@computes(f"cvt [{ROUNDING}|{_INTEGRAL}] [ftz] [sat] {_ANY_FLOAT} {_ANY_FLOAT}", "1")
@computes(f"cvt rn|rz [relu] [satfinite] {NARROW} f32", "1")
def float_to_float(form: Form, a: Term) -> Term:
    result, source = form.types
    a = _number(form, a)
    if result.name != "f16":  # The hardware ignores `.ftz` here.
        a = flushed(form, a)
    if not _TO_INTEGRAL.keys().isdisjoint(form.modifiers):
        a = a.apply(form.choice(_TO_INTEGRAL))
    elif (result.name, source.name) == ("f32", "f16"):
        a = a.apply(Op.FMUL, 1.0)  # Free, and makes a NaN the canonical one.
    return _rounded(form, a)


@computes(f"cvt rn|rz [relu] [satfinite] {PAIRS} f32", "1")
def floats_to_pair(form: Form, high: Term, low: Term) -> Term:
    return join([_rounded(form, low), _rounded(form, high)])


@computes("cvt rna|rn|rz [relu] [satfinite] tf32 f32", "1")
def float_to_tf32(form: Form, a: Term) -> Term:
    bits, half = rectified(form, a).bits(), _TF32_LAST_PLACE // 2
    if "rn" in form:
        bits = bits + (half - 1) + bits.field(13, 1)
    elif "rna" in form:
        bits = _is_finite(a).select(bits + half, bits)
    bits &= -_TF32_LAST_PLACE
    if "satfinite" in form:
        bits = _is_finite(bits.bitcast(F32)).select(bits, bits - _TF32_LAST_PLACE)
    # `.rna` treats a NaN's bits as it does an infinity's.
    return bits if "rna" in form else a.compare("ord", a).select(bits, 0x7FFFE000)


@computes(f"cvt rn satfinite [relu] {_BYTE_PAIRS} f32", "1")
def floats_to_bytes(form: Form, high: Term, low: Term) -> Term:
    return join([x.code.builtin(_TO_BYTE[form.type.name], rectified(form, x)) for x in (low, high)])


@computes(f"cvt rn satfinite [relu] {_BYTE_PAIRS} {PAIRS}", "1")
def pair_to_bytes(form: Form, a: Term) -> Term:
    low, high = (_number(form, half) for half in a.split(I16))
    return floats_to_bytes(form, high, low)


@computes(f"cvt rn [relu] f16x2 {_BYTE_PAIRS}", "1")
def bytes_to_pair(form: Form, a: Term) -> Term:
    def value(byte: Term) -> Term:
        if form.types[1].name == "e4m3x2":
            return a.code.builtin(formats.e4m3_to_float, byte)
        return widen_narrow_float(byte.resize(I16) << 8, TYPES["f16"])

    return join([_rounded(form, value(byte)) for byte in a.split(I8)])


def _number(form: Form, a: Term) -> Term:
    """The source as an f32 or an f64."""
    return a if a.type.is_float else widen_narrow_float(a, form.types[1])


def _rounded(form: Form, number: Term) -> Term:
    """An f32 or an f64 as one element of the result."""
    type = form.type
    number = rectified(form, saturated(form, number))
    if type.ir is number.type:
        return number
    if type.ir is F64:
        return number.apply(Op.FEXT, type=F64)
    if type.ir is F32:
        return number.apply(Op.FTRUNC, type=F32, attr=form.mode)
    if "satfinite" in form:
        number = _clamped(number, _LARGEST_BFLOAT if is_bfloat(type) else _LARGEST_HALF)
    return _to_narrow(number, type, form.rounding)


def _to_narrow(number: Term, type: PtxType, mode: FloatMode | None) -> Term:
    if number.type is F32 and not is_bfloat(type):
        return number.apply(Op.FLOAT_TO_HALF, type=I16, attr=mode)
    if number.type is F64 or mode:
        code, wide = number.code, number if number.type is F64 else number.apply(Op.FEXT, type=F64)
        direction = code.constant(Direction[mode.rounding.name] if mode else Direction.NEAREST)
        builtin = formats.round_to_bfloat if is_bfloat(type) else formats.round_to_half
        number = code.builtin(builtin, wide, direction)
    return round_narrow_float(number, type)


def _clamped(a: Term, limit: float) -> Term:
    """A NaN stays one."""
    a = a.compare("ule", limit).select(a, limit)
    return a.compare("uge", -limit).select(a, -limit)


def _is_finite(a: Term) -> Term:
    return a.apply(Op.FABS).compare("olt", float("inf"))
