"""Replace the float operations that a target lacks with simpler ones and calls of built-ins."""

from collections.abc import Callable

from translator.builtins import approximate, compile_builtin, directed, flush, formats
from translator.ir import (
    F32,
    F64,
    I32,
    I64,
    Block,
    Builder,
    Constant,
    FloatMode,
    Function,
    Instruction,
    Op,
    Rounding,
    Value,
)

APPROXIMATIONS = {
    Op.EXP2: approximate.exp2,
    Op.LOG2: approximate.log2,
    Op.SIN: approximate.sin,
    Op.COS: approximate.cos,
    Op.TANH: approximate.tanh,
    Op.RECIPROCAL: approximate.reciprocal,
    Op.RECIPROCAL_SQRT: approximate.reciprocal_sqrt,
}
_FLUSHING_APPROXIMATIONS = {
    Op.EXP2: approximate.exp2_flushing,
    Op.LOG2: approximate.log2_flushing,
    Op.SIN: approximate.sin,
    Op.COS: approximate.cos,
}
_DIRECTED_F64 = {
    Op.FADD: directed.add,
    Op.FSUB: directed.subtract,
    Op.FMUL: directed.multiply,
    Op.FDIV: directed.divide,
    Op.FMA: directed.multiply_add,
    Op.SQRT: directed.square_root,
    Op.SIGNED_TO_FLOAT: directed.from_signed,
    Op.UNSIGNED_TO_FLOAT: directed.from_unsigned,
}
# Operations that can turn normal operands into a subnormal result. Where that result may be
# inexact, doubling the operands at these positions doubles it.
_UNDERFLOWS = {
    Op.FADD: (),
    Op.FSUB: (),
    Op.RECIPROCAL: (),
    Op.FMUL: (0,),
    Op.FDIV: (0,),
    Op.FMA: (0, 2),
    Op.FTRUNC: (0,),
}
_ONE = Constant.of(F32, 1.0)


def expand(function: Function, is_native: Callable[[Instruction], bool]) -> None:
    """Leave only native instructions in `function` and in all that it calls."""
    expander = _Expander(function, is_native)
    while expander.pending:
        for block in expander.pending.pop().blocks:
            expander.rewrite(block)


class _Expander:
    def __init__(self, function: Function, is_native: Callable[[Instruction], bool]) -> None:
        self.is_native = is_native
        self.pending = function.reachable()
        self.builtins: dict[object, Function] = {}
        self.builder = Builder(function, Block())
        self.flushed: set[Value] = set()

    def rewrite(self, block: Block) -> None:
        remaining, block.instructions = block.instructions[::-1], []
        while remaining:
            old = remaining.pop()
            if isinstance(old.attr, FloatMode) and old.attr.flush:
                self.flushed.add(old)
            if self.is_native(old):
                block.instructions.append(old)
                continue
            self.builder.block, self.builder.line = Block(), old.line
            self._replace(old)
            # The last new instruction gives the result. `old` becomes it, and so keeps its users.
            *steps, last = self.builder.block.instructions
            old.op, old.args, old.attr = last.op, last.args, last.attr
            remaining += [old, *reversed(steps)]

    def _replace(self, old: Instruction) -> Value:
        mode = old.attr if isinstance(old.attr, FloatMode) else FloatMode()
        if mode.flush and old.op in _FLUSHING_APPROXIMATIONS:
            return self._call(_FLUSHING_APPROXIMATIONS[old.op], *old.args)
        if mode.flush:
            rounding_only = Instruction(old.op, old.type, old.args, _mode(mode.rounding))
            if mode.rounding is Rounding.NEAREST or self.is_native(rounding_only):
                return self._flush_around(rounding_only)
        if mode.rounding is not Rounding.NEAREST:
            return self._round_directed(old, mode)
        if old.op in APPROXIMATIONS:
            return self._call(APPROXIMATIONS[old.op], *old.args)
        raise NotImplementedError(f"{old.op.name} on {old.type} has no expansion")

    def _flush_around(self, plain: Instruction) -> Value:
        emit = self.builder.emit
        operands = [
            self._call(flush.flush, a) if a.type is F32 and a not in self.flushed else a
            for a in plain.args
        ]
        result = emit(plain.op, *operands, type=plain.type, attr=plain.attr)
        only_flushes = plain.op is Op.FMUL and plain.args[1] == _ONE
        if plain.type is not F32 or plain.op not in _UNDERFLOWS or only_flushes:
            return result
        if not _UNDERFLOWS[plain.op]:
            return self._call(flush.flush, result)
        for position in _UNDERFLOWS[plain.op]:
            operands[position] = emit(Op.FADD, operands[position], operands[position])
        return self._call(flush.flush_rounded, result, emit(plain.op, *operands, attr=plain.attr))

    def _round_directed(self, old: Instruction, mode: FloatMode) -> Value:
        emit = self.builder.emit
        direction = Constant(I32, directed.Direction[mode.rounding.name])
        flush_only = _mode(Rounding.NEAREST, mode.flush)
        if old.op is Op.FLOAT_TO_HALF:
            wide = emit(Op.FEXT, *old.args, attr=flush_only)
            return emit(Op.FLOAT_TO_HALF, self._call(formats.round_to_half, wide, direction))
        if old.op is Op.FTRUNC and mode.flush:
            rounded = self._call(directed.narrow_unbounded, *old.args, direction)
            return emit(Op.FTRUNC, rounded, attr=flush_only)
        if old.op is Op.FTRUNC:
            return self._call(directed.narrow, *old.args, direction)
        if old.type is F64:
            signed = old.op is Op.SIGNED_TO_FLOAT
            operands = [
                a if a.type is F64 else self.builder.resize(a, I64, signed) for a in old.args
            ]
            return self._call(_DIRECTED_F64[old.op], *operands, direction)
        if old.op is Op.FMA and not mode.flush:
            result = self._call(directed.multiply_add_single, *old.args, direction)
        else:
            result = emit(Op.FTRUNC, self._in_double(old, mode), attr=mode)
        return emit(Op.FMUL, result, _ONE)  # Free, and tells `canonicalize_nans` of arithmetic.

    def _in_double(self, old: Instruction, mode: FloatMode) -> Value:
        """An f64 that rounds to f32 as the exact result would.

        Rounding twice in one direction equals rounding once. A product of f32s is exact here, and
        a quotient or a root cannot come so close to an f32 that rounding it would cross one.
        """
        emit = self.builder.emit
        flush_only, rounding_only = _mode(Rounding.NEAREST, mode.flush), _mode(mode.rounding)
        operands = [emit(Op.FEXT, a, attr=flush_only) if a.type is F32 else a for a in old.args]
        if old.op is Op.FMA:
            return emit(Op.FADD, emit(Op.FMUL, *operands[:2]), operands[2], attr=rounding_only)
        if old.op in (Op.FMUL, Op.FDIV, Op.SQRT) or operands[0].type.bits <= 32:
            return emit(old.op, *operands, type=F64)
        return emit(old.op, *operands, type=F64, attr=rounding_only)

    def _call(self, builtin: object, *arguments: Value) -> Value:
        if builtin not in self.builtins:
            self.builtins[builtin] = compile_builtin(builtin)
            self.pending += self.builtins[builtin].reachable()
        (result,) = self.builder.call(self.builtins[builtin], *arguments)
        return result


def _mode(rounding: Rounding, flush: bool = False) -> FloatMode | None:
    return FloatMode(rounding, flush) if flush or rounding is not Rounding.NEAREST else None
