"""The IR's pure operations in LLVM's portable instructions, on scalars and vectors alike.

No result is ever poison: a masked-off lane holds garbage, and its bits still reach masks.
"""

from collections.abc import Callable, Sequence
from functools import partial

from translator.ir import F32, F64, I1, I16, Constant, Instruction, Op, Type
from translator.targets.writer import Operand
from translator.targets.writer import ScalarWriter as Writer

Emitter = Callable[[Writer, Instruction, Sequence[Operand]], Operand]

_HALF = Type("half", 16, is_float=True)


def _binary(opcode: str, out: Writer, _: Instruction, operands: Sequence[Operand]) -> Operand:
    return out.binary(opcode, *operands)


def _compare(predicate: str, out: Writer, _: Instruction, operands: Sequence[Operand]) -> Operand:
    return out.compare(predicate, *operands)


def _intrinsic(name: str, out: Writer, _: Instruction, operands: Sequence[Operand]) -> Operand:
    return out.intrinsic(name, *operands)


def _cast(opcode: str, out: Writer, source: Instruction, operands: Sequence[Operand]) -> Operand:
    return out.cast(opcode, operands[0], source.type)


def _shift(opcode: str, out: Writer, _: Instruction, operands: Sequence[Operand]) -> Operand:
    value, amount = operands
    width = value.type.bits
    if amount.bits is not None and amount.bits < width:
        return out.binary(opcode, value, amount)
    if opcode == "ashr":
        return out.binary(opcode, value, out.intrinsic("umin", amount, amount.like(width - 1)))
    in_range = out.compare("ult", amount, width)
    return out.select(in_range, out.binary(opcode, value, amount), value.like(0))


def _multiply_high(signed: bool, out: Writer, _: Instruction, pair: Sequence[Operand]) -> Operand:
    narrow = pair[0].type
    wide = Type(f"i{2 * narrow.bits}", 2 * narrow.bits)
    product = out.binary("mul", *(out.resize(operand, wide, signed) for operand in pair))
    return out.resize(out.binary("lshr", product, narrow.bits), narrow)


def _divide(opcode: str, out: Writer, _: Instruction, operands: Sequence[Operand]) -> Operand:
    dividend, divisor = operands
    type, signed, wants_quotient = dividend.type, opcode[0] == "s", opcode.endswith("div")
    if divisor.bits not in (None, 0, type.mask):
        return out.binary(opcode, dividend, divisor)
    by_zero = out.compare("eq", divisor, 0)
    traps = by_zero
    if signed:  # MIN / 1 and MIN % 1 are what MIN / -1 and MIN % -1 must give.
        lowest = out.compare("eq", dividend, 1 << type.bits - 1)
        traps = out.binary("or", traps, out.binary("and", lowest, out.compare("eq", divisor, -1)))
    safe = out.select(traps, divisor.like(1), divisor)
    if dividend.lanes == 1 or type.bits > 32:
        result = out.binary(opcode, dividend, safe)
    else:  # No CPU divides integer vectors. A double's 53 bits make the truncated quotient exact.
        letter = opcode[0]
        reals = (out.cast(f"{letter}itofp", operand, F64) for operand in (dividend, safe))
        result = out.cast(f"fpto{letter}i", out.binary("fdiv", *reals), type)
        if not wants_quotient:
            result = out.binary("sub", dividend, out.binary("mul", result, safe))
    return out.select(by_zero, dividend.like(-1), result)


def _to_integer(signed: bool, out: Writer, source: Instruction, only: Sequence[Operand]) -> Operand:
    """Spelled out, since x86 lowers `llvm.fptosi.sat` one lane at a time."""
    (real,), type = only, source.type
    limit = 1 << type.bits - signed
    lowest = real.like(Constant.of(real.type, -limit if signed else 0).bits)
    raised = out.select(out.compare("ogt", real, lowest), real, lowest)
    result = out.cast("fptosi" if signed else "fptoui", raised, type)
    fits = out.compare("olt", raised, Constant.of(real.type, limit).bits)
    result = out.select(fits, result, result.like(limit - 1))
    return out.select(out.compare("ord", real, real), result, result.like(0)) if signed else result


def _from_half(out: Writer, _: Instruction, operands: Sequence[Operand]) -> Operand:
    return out.cast("fpext", out.cast("bitcast", operands[0], _HALF), F32)


def _to_half(out: Writer, _: Instruction, operands: Sequence[Operand]) -> Operand:
    return out.cast("bitcast", out.cast("fptrunc", operands[0], _HALF), I16)


def _leading_zeros(out: Writer, _: Instruction, operands: Sequence[Operand]) -> Operand:
    zero_is_poison = Operand(I1, 1, "false")
    return out.intrinsic("ctlz", operands[0], zero_is_poison)


def _named(emitter: Callable[..., Operand], opcodes: str) -> dict[Op, Emitter]:
    """For opcodes that LLVM calls what we call them."""
    return {Op[name.upper()]: partial(emitter, name) for name in opcodes.split()}


ARITHMETIC: dict[Op, Emitter] = {
    **_named(_binary, "add sub mul and or xor fadd fsub fmul fdiv"),
    **_named(_shift, "shl lshr ashr"),
    **_named(_divide, "sdiv udiv srem urem"),
    **_named(_compare, "eq ne slt sle ult ule"),
    **_named(_intrinsic, "smin smax umin umax fma sqrt fabs copysign floor ceil"),
    **_named(_cast, "zext sext trunc bitcast"),
    Op.SMUL_HIGH: partial(_multiply_high, True),
    Op.UMUL_HIGH: partial(_multiply_high, False),
    Op.FUNNEL_LEFT: partial(_intrinsic, "fshl"),
    Op.FUNNEL_RIGHT: partial(_intrinsic, "fshr"),
    Op.POPCOUNT: partial(_intrinsic, "ctpop"),
    Op.LEADING_ZEROS: _leading_zeros,
    Op.BIT_REVERSE: partial(_intrinsic, "bitreverse"),
    Op.SELECT: lambda out, _, operands: out.select(*operands),
    Op.FNEG: lambda out, _, only: out.negate(*only),
    Op.FMIN: partial(_intrinsic, "minimumnum"),
    Op.FMAX: partial(_intrinsic, "maximumnum"),
    Op.ROUND_TO_ZERO: partial(_intrinsic, "trunc"),
    Op.ROUND_TO_EVEN: partial(_intrinsic, "roundeven"),
    Op.FCMP: lambda out, source, operands: out.compare(source.attr, *operands),
    Op.FEXT: partial(_cast, "fpext"),
    Op.FTRUNC: partial(_cast, "fptrunc"),
    Op.HALF_TO_FLOAT: _from_half,
    Op.FLOAT_TO_HALF: _to_half,
    Op.FLOAT_TO_SIGNED: partial(_to_integer, True),
    Op.FLOAT_TO_UNSIGNED: partial(_to_integer, False),
    Op.SIGNED_TO_FLOAT: partial(_cast, "sitofp"),
    Op.UNSIGNED_TO_FLOAT: partial(_cast, "uitofp"),
}
"""Float operations here round to nearest and keep subnormals, whatever their `FloatMode`."""
