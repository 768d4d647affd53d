"""Device built-ins: operations that a target may lack, written in the native subset.

On the CPU they run as 32-lane vectors, so they avoid branches and tables.
"""

from translator.ir import Function, Op
from translator.native import compile_function

ANY_NAN = "any NaN"
"""The attribute of a BITCAST, COPYSIGN or HALF_TO_FLOAT whose users treat all NaNs alike."""


def compile_builtin(builtin: object) -> Function:
    """Fresh IR for a built-in. None looks at a NaN's bits, so none needs a canonical one."""
    compiled = compile_function(builtin)
    for function in compiled.reachable():
        for instruction in function.instructions():
            if instruction.op in (Op.BITCAST, Op.COPYSIGN):
                instruction.attr = ANY_NAN
    return compiled
