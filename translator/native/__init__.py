"""The compiler for the native subset of Python that `docs/native-subset.md` describes."""

from collections.abc import Iterable
from types import ModuleType
from typing import cast

from runtime.native import Linked, Native, Routine, Static
from translator.ir import Function
from translator.native.kinds import SubsetError
from translator.native.program import Program

__all__ = ["SubsetError", "compile_function", "compile_library"]


def compile_function(function: object) -> Function:
    """Fresh IR for a native function, and for all that it calls."""
    program = Program()
    compiled = program.function(cast(Native, function))
    program.finish()
    return compiled


def compile_library(roots: Iterable[object]) -> bytes:
    """A position-independent x86-64 object with `roots` and all that they use.

    A root is a native function, a routine, a static record, or a module full of them.
    """
    # The runtime's tables and `zluda check` use this package without paying for LLVM.
    from translator.targets.host import emit_host_module
    from translator.targets.machine import x86_machine

    program = Program()
    for root in roots:
        for member in vars(root).values() if isinstance(root, ModuleType) else [root]:
            if isinstance(member, Routine | Static) or (
                isinstance(member, Native) and not member.inlined
            ):
                program.symbol(cast(Linked, member))
    program.finish()
    text = emit_host_module(program.functions.values(), program.symbols.values(), program.routines)
    return x86_machine().compile(text)
