"""Moves all waiting for other lanes into the kernel itself, since rounds cannot reach further.

Functions that may wait are inlined. But a kernel can have hundreds of tensor-core products, each of
hundreds of operations. So the warp comes together before the call, and then nobody waits inside.
"""

from translator.analysis.waiting import may_wait_for_lanes
from translator.ir import Builder, Function, Instruction, Op
from translator.ir.editing import rewrite
from translator.lower.fragments import Product
from translator.lower.warp import ALL_LANES


def place_waits(entry: Function, shuffles_in_functions: bool) -> None:
    functions = entry.reachable()
    products = {function for function in functions if isinstance(function.meaning, Product)}

    def gather(builder: Builder, instruction: Instruction) -> None:
        if instruction.op is Op.CALL and instruction.attr in products:
            builder.emit(Op.WARP_SYNC, ALL_LANES)

    for function in functions if products else ():
        rewrite(function, gather)
    for function in functions:
        if function in products:  # One without shuffles is native, and short.
            function.always_inline = not (shuffles_in_functions and may_wait_for_lanes(function))
        else:
            function.always_inline |= may_wait_for_lanes(function)
