"""The fused multiply-add, which numpy lacks."""

import ctypes
from functools import cache

import numpy as np

_LOOP = """
define void @fma_all(ptr %a, ptr %b, ptr %c, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %a.at = getelementptr T, ptr %a, i64 %i
  %b.at = getelementptr T, ptr %b, i64 %i
  %c.at = getelementptr T, ptr %c, i64 %i
  %a.i = load T, ptr %a.at
  %b.i = load T, ptr %b.at
  %c.i = load T, ptr %c.at
  %result = call T @llvm.fma(T %a.i, T %b.i, T %c.i)
  store T %result, ptr %a.at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
"""


def fma(a, b, c):
    """Rounded once, in the host's direction. f16 gives f64, which is wide enough to round again."""
    dtype = np.dtype("f4" if a.dtype == "f4" else "f8")
    operands = np.empty((3, *np.broadcast(a, b, c).shape), dtype)
    operands[0], operands[1], operands[2] = a, b, c
    first, stride = operands.ctypes.data, operands.strides[0]
    _compiled_loop(dtype)(first, first + stride, first + 2 * stride, operands.size // 3)
    return operands[0]


@cache
def _compiled_loop(dtype):
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(features="+fma")
    module = llvm.parse_assembly(_LOOP.replace("T", "float" if dtype == "f4" else "double"))
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    loop = ctypes.CFUNCTYPE(None, *[ctypes.c_size_t] * 4)(engine.get_function_address("fma_all"))
    loop.engine = engine  # It owns the code.
    return loop
