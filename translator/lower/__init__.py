"""PTX's meaning: lowers a kernel, and all that it can call, to the IR.

Each family of instructions has a module, which adds its rules to the table in `rules`.
"""

from collections.abc import Callable

from runtime.kernel_record import Fault
from translator.errors import TranslationError
from translator.ir import Builder, Kernel, Op
from translator.lower import (  # noqa: F401
    async_copies,
    atomics,
    barriers,
    clusters,
    compare,
    control,
    convert,
    floats,
    integers,
    logic,
    matrix_moves,
    matrix_products,
    mbarriers,
    memory,
    narrow_floats,
    stack,
    surfaces,
    textures,
    video,
    warp,
)
from translator.lower.function import FunctionLowering
from translator.lower.program import Program
from translator.lower.refusals import REBUILD
from translator.ptx.abridge import abridge
from translator.ptx.module import PtxFunction, PtxModule, kernel_record

__all__ = ["lower_kernel", "sketch_kernel"]


def lower_kernel(module: PtxModule, name: str) -> Kernel:
    """Fresh IR, before SSA form: registers are `Variable`s, and some blocks may be unreachable."""
    return _lower(module, name, module.body_text)


def sketch_kernel(module: PtxModule, name: str) -> Kernel:
    """Refuses what `lower_kernel` does, and names the same memory, but is not fit to run."""
    try:
        return _lower(module, name, lambda function: abridge(module.body_text(function)))
    except TranslationError:
        return lower_kernel(module, name)  # Only the whole text has the right lines.


def _lower(module: PtxModule, name: str, body_text: Callable[[PtxFunction], str]) -> Kernel:
    source = module.kernel(name)
    _refuse_clusters(source)
    program = Program(module, source)
    failures: dict[PtxFunction, TranslationError] = {}
    while program.pending:
        function = program.pending.pop()
        try:
            FunctionLowering(program, function, body_text(function)).run()
        except TranslationError as error:
            if function is source:
                raise
            failures[function] = error
            program.functions[function].blocks.clear()
            trap = Builder(program.functions[function]).emit(Op.TRAP, attr=Fault.UNTRANSLATED_CALL)
            trap.line = error.line
    # A function that only a pointer can reach may never be called, so it fails only if it is.
    for function in program.called_directly():
        if function in failures:
            raise failures[function]
    barriers.join_counted_barriers(program)
    program.add_prologue()
    return Kernel(kernel_record(source), program.functions[source], program.needs_subnormals)


def _refuse_clusters(kernel: PtxFunction) -> None:
    directives = kernel.signature.directives
    shape = directives.get("reqnctapercluster")
    if max(shape, default=1) > 1 if shape else "explicitcluster" in directives:
        raise TranslationError(
            "the kernel is not supported (it needs thread block clusters)",
            kernel.line,
            help=REBUILD,
        )
