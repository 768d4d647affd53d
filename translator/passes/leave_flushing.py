"""Leaves `.ftz` to the processor, in a kernel that runs with all f32 subnormals flushed.

With MXCSR's FTZ and DAZ, x86 flushes exactly as NVIDIA's hardware does. Any processor flushes only
in arithmetic that it really performs.
"""

from translator.builtins.primitives import SMALLEST_NORMAL
from translator.ir import Constant, FloatMode, Function, Instruction, Op, Value
from translator.ir.editing import users

_FLUSH = FloatMode(flush=True)
_ARITHMETIC = {Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV, Op.FMA, Op.SQRT, Op.FTRUNC}
_ARITHMETIC |= {Op.RECIPROCAL, Op.RECIPROCAL_SQRT}
_IDENTITIES = {Op.FADD: 0, Op.FSUB: 0, Op.FMUL: 1}
_SELECTIONS = {Op.FNEG, Op.FABS, Op.FMIN, Op.FMAX, Op.FMUL}
"""They give an operand back, but for its sign. So does a product that is not performed."""


def leave_flushing_to_processor(function: Function) -> None:
    """Drops each flush that will happen anyway. `expand` spells out the rest."""
    uses = users(function)
    for each in function.instructions():
        if each.attr == _FLUSH and _is_covered(each, uses.get(each, [])):
            each.attr = None


def _is_covered(instruction: Instruction, uses: list[Instruction]) -> bool:
    """Whether the processor flushes in this instruction, before it, or in all that follow it."""
    if _is_performed(instruction):
        return True
    if instruction.op not in _SELECTIONS or all(type(a) is Constant for a in instruction.args):
        return False
    before = all(map(_is_flushed, instruction.args))
    return before or all(user.op is Op.FCMP or _is_performed(user) for user in uses)


def _is_flushed(value: Value) -> bool:
    if isinstance(value, Constant):
        return not 0 < abs(value.real) < SMALLEST_NORMAL
    return _is_performed(value)


def _is_performed(instruction: Instruction) -> bool:
    """LLVM folds constants, and operations with an identity, without flushing."""
    if instruction.op not in _ARITHMETIC:
        return False
    constants = [value for value in instruction.args if isinstance(value, Constant)]
    if any(abs(value.real) == _IDENTITIES.get(instruction.op) for value in constants):
        return False
    return len(constants) < len(instruction.args) and all(map(_is_flushed, constants))
