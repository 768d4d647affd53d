"""The operations that x86 has better instructions for than LLVM's portable ones reach."""

from collections.abc import Callable, Sequence
from functools import partial

from runtime.kernel_record import LANES
from translator.builtins.approximate import EXP2_SERIES
from translator.ir import F32, I8, I16, I32, Constant, FloatMode, Instruction, Op, Rounding, Value
from translator.ir.types import INTEGERS
from translator.targets.arithmetic import ARITHMETIC
from translator.targets.cpu.processor import Processor
from translator.targets.writer import Operand, Writer, constant

_APPROXIMATE = {Op.EXP2, Op.LOG2, Op.SIN, Op.COS, Op.TANH, Op.RECIPROCAL, Op.RECIPROCAL_SQRT}
_DIRECTED = {
    Op.FADD: "add",
    Op.FSUB: "sub",
    Op.FMUL: "mul",
    Op.FDIV: "div",
    Op.SQRT: "sqrt",
    Op.FMA: "vfmadd",
}
_RANGE_CONTROL = {Op.FMIN: 4, Op.FMAX: 5}
_ROUNDING_CONTROL = {Rounding.DOWN: 9, Rounding.UP: 10, Rounding.ZERO: 11}


def is_native(processor: Processor, instruction: Instruction) -> bool:
    mode = instruction.attr
    if instruction.op in _APPROXIMATE:
        is_root = instruction.op is Op.RECIPROCAL_SQRT and mode is None
        return processor.avx512 and (is_root or instruction.op is Op.EXP2)
    if not isinstance(mode, FloatMode) or mode == FloatMode():
        return True
    return not mode.flush and processor.avx512 and instruction.op in _DIRECTED


def emit_arithmetic(
    out: Writer, processor: Processor, instruction: Instruction, operands: Sequence[Operand]
) -> Operand:
    mode = instruction.attr
    if instruction.op is Op.DOT_BYTES:
        return _dot_bytes(out, processor, *mode, *operands)
    if instruction.op in _RANGE_CONTROL and processor.avx512 and operands[0].lanes > 1:
        return _extreme(out, instruction, operands)
    if (instruction.op, instruction.type, operands[0].type) == (Op.FLOAT_TO_SIGNED, I32, F32):
        return _to_word(out, processor, *operands)
    if instruction.op is Op.EXP2:
        return _power_of_two(out, operands[0], flushes=mode is not None)
    if instruction.op is Op.RECIPROCAL_SQRT:
        return _reciprocal_sqrt(out, *operands)
    if instruction.op is Op.FLOAT_TO_HALF and operands[0].lanes == 1:
        # LLVM would merge a scalar `fptrunc` with one from f64 before it, into a library call.
        arguments = out.splat(operands[0], 4), constant(I32, 0)
        return out.extract(out.call("llvm.x86.vcvtps2ph.128", I16, 8, *arguments), 0)
    if not isinstance(mode, FloatMode) or mode.rounding is Rounding.NEAREST:
        return ARITHMETIC[instruction.op](out, instruction, operands)
    type = instruction.type
    name = f"llvm.x86.avx512.{_DIRECTED[instruction.op]}.{'ps' if type is F32 else 'pd'}.512"
    control = constant(I32, _ROUNDING_CONTROL[mode.rounding])
    return by_register(out, operands, 512, lambda *p: out.call(name, type, p[0].lanes, *p, control))


def _reciprocal_sqrt(out: Writer, square: Operand) -> Operand:
    """Fourteen bits from the hardware, and the rest from one step of Newton's method."""

    def estimate(register: Operand) -> Operand:
        name = "llvm.x86.avx512.rsqrt14.ps.512"
        return out.call(name, F32, register.lanes, register, register, constant(I16, -1))

    rough = by_register(out, [square], 512, estimate)
    minus_one, minus_half = (square.like(Constant.of(F32, each).bits) for each in (-1, -0.5))
    error = out.intrinsic("fma", out.binary("fmul", square, rough), rough, minus_one)
    refined = out.intrinsic("fma", out.binary("fmul", rough, minus_half), error, rough)
    return out.select(out.compare("ord", error, error), refined, rough)  # 0 and infinity are exact.


def _power_of_two(out: Writer, exponent: Operand, flushes: bool) -> Operand:
    """The built-in's series. Two instructions do the rest, and see to the special values."""

    def real(number: float) -> Operand:
        return exponent.like(Constant.of(F32, number).bits)

    def native(name: str, first: Operand, second: Operand) -> Operand:
        rest = first, constant(I16, -1), constant(I32, 4)
        return out.call(f"llvm.x86.avx512.mask.{name}.ps.512", F32, 16, first, second, *rest)

    down = constant(I32, _ROUNDING_CONTROL[Rounding.DOWN])
    fraction = by_register(out, [exponent], 512, lambda each: native("reduce", each, down))
    series, *others = map(real, [*EXP2_SERIES, 1])
    for coefficient in others:
        series = out.intrinsic("fma", series, fraction, coefficient)
    power = by_register(out, [series, exponent], 512, partial(native, "scalef"))
    is_tiny = out.compare("olt", exponent, real(-126))
    return out.select(is_tiny, real(0), power) if flushes else power


def _to_word(out: Writer, processor: Processor, real: Operand) -> Operand:
    """x86 gives the least integer for whatever does not fit."""

    def convert(register: Operand) -> Operand:
        if not processor.avx512:
            return out.call("llvm.x86.avx.cvtt.ps2dq.256", I32, 8, register)
        rest = constant(I32, 0, 16), constant(I16, -1), constant(I32, 4)
        return out.call("llvm.x86.avx512.mask.cvttps2dq.512", I32, 16, register, *rest)

    word = by_register(out, [real], 512 if processor.avx512 else 256, convert)
    word = out.select(out.compare("ord", real, real), word, word.like(0))
    too_large = out.compare("oge", real, Constant.of(F32, 1 << 31).bits)
    return out.select(too_large, word.like((1 << 31) - 1), word)


def _extreme(out: Writer, instruction: Instruction, operands: Sequence[Operand]) -> Operand:
    """`vrange` prefers a number only to a quiet NaN, and makes a signalling one quiet."""
    type = instruction.type
    name = f"llvm.x86.avx512.mask.range.{'ps' if type is F32 else 'pd'}.512"
    control, current_rounding = constant(I32, _RANGE_CONTROL[instruction.op]), constant(I32, 4)

    def extreme(a: Operand, b: Operand) -> Operand:
        every = constant(INTEGERS[a.lanes], -1)
        return out.call(name, type, a.lanes, a, b, control, a, every, current_rounding)

    def quiet(value: Value, operand: Operand) -> Operand:
        is_quiet = (
            value.real == value.real if isinstance(value, Constant) else value.op in _RANGE_CONTROL
        )
        return operand if is_quiet else by_register(out, [operand, operand], 512, extreme)

    return by_register(out, list(map(quiet, instruction.args, operands)), 512, extreme)


def _dot_bytes(
    out: Writer, processor: Processor, a_signed: bool, b_signed: bool, *operands: Operand
) -> Operand:
    def with_vnni(a: Operand, b: Operand, c: Operand) -> Operand:
        def add(total: Operand, unsigned: Operand, signed: Operand) -> Operand:
            both = (out.cast("bitcast", each, I8, 64) for each in (unsigned, signed))
            return out.call("llvm.x86.avx512.vpdpbusd.512", I32, 16, total, *both)

        # Flipping the top bit of each byte adds 128 to a signed one, and takes it from another.
        tops, zero = a.like(0x80808080), a.like(0)
        if a_signed != b_signed:
            return add(c, b, a) if a_signed else add(c, a, b)
        if a_signed:
            return out.binary("sub", add(c, out.binary("xor", a, tops), b), add(zero, tops, b))
        return out.binary("sub", add(c, a, out.binary("xor", b, tops)), add(zero, a, tops))

    def in_halves(a: Operand, b: Operand, c: Operand) -> Operand:
        def widened(word: Operand, signed: bool, shift: int) -> Operand:
            top = out.binary("shl", out.cast("bitcast", word, I16, 2 * word.lanes), shift)
            return out.binary("ashr" if signed else "lshr", top, 8)

        name = "llvm.x86.avx512.pmaddw.d.512" if processor.avx512 else "llvm.x86.avx2.pmadd.wd"
        for shift in (0, 8):
            factors = widened(a, a_signed, shift), widened(b, b_signed, shift)
            c = out.binary("add", c, out.call(name, I32, c.lanes, *factors))
        return c

    emit = with_vnni if "+avx512vnni" in processor.features else in_halves
    return by_register(out, operands, 512 if processor.avx512 else 256, emit)


def by_register(
    out: Writer, operands: Sequence[Operand], bits: int, emit: Callable[..., Operand]
) -> Operand:
    """Apply an operation on registers of one size to scalars, or to whole warps."""
    width = bits // operands[0].type.bits
    if operands[0].lanes == 1:
        return out.extract(emit(*(out.splat(operand, width) for operand in operands)), 0)
    registers = zip(*(out.split(operand, width) for operand in operands), strict=True)
    return out.concatenate([emit(*each) for each in registers])


def permute(out: Writer, processor: Processor, values: Operand, indices: Operand) -> Operand:
    """For each of 32 indices, that element of the 32 words in `values`, modulo 32."""
    words = out.cast("bitcast", values, INTEGERS[32])
    if processor.avx512:
        low, high = out.split(words, 16)

        def look_up(index: Operand) -> Operand:
            return out.call("llvm.x86.avx512.vpermi2var.d.512", I32, 16, low, index, high)

        return out.cast("bitcast", by_register(out, [indices], 512, look_up), values.type)
    quarters = out.split(words, LANES // 4)

    def look_up_quarters(index: Operand) -> Operand:
        found = [out.call("llvm.x86.avx2.permd", I32, 8, quarter, index) for quarter in quarters]
        for bit in (8, 16):
            upper = out.compare("ne", out.binary("and", index, bit), 0)
            found = [out.select(upper, b, a) for a, b in zip(found[::2], found[1::2], strict=True)]
        return found[0]

    return out.cast("bitcast", by_register(out, [indices], 256, look_up_quarters), values.type)
