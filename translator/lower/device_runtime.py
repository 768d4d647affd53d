"""The device runtime's functions that synchronize a grid, as Numba's kernels do, or steer a graph.

Their bodies in libcudadevrt only lead into NVIDIA's driver, so these stand in for them.
"""

from collections.abc import Callable

from translator.ir import I32, I64, Access, AtomicKind, Op, Order, Scope, Space, Special, Type
from translator.lower.terms import Code, Place, Term

_GRID_SCOPE = 1
_UNKNOWN_ERROR = 999
_ARRIVALS_OFFSET = 8
"""In the grid's workspace, after the two words that cooperative groups' headers use."""
_DEVICE_WIDE = Access(Space.GLOBAL, Order.ACQ_REL, Scope.DEVICE)


def _handle(code: Code, scope: Term) -> list[Term]:
    """It is 0 unless the launch was cooperative."""
    return [scope.eq(_GRID_SCOPE).select(code.special(Special.GRID_WORKSPACE), 0)]


def _synchronize(code: Code, handle: Term, flags: Term) -> list[Term]:
    x, y, z = map(code.special, (Special.GRID_SIZE_X, Special.GRID_SIZE_Y, Special.GRID_SIZE_Z))
    blocks = (x * y * z).resize(I64)
    is_first = (code.special(Special.WARP) | code.special(Special.LANE)).eq(0)
    code.op(Op.BARRIER)
    with code.when((is_first & handle.ne(0)).value):
        arrivals = Place(handle, _DEVICE_WIDE).offset(_ARRIVALS_OFFSET)
        ticket = arrivals.atomic(AtomicKind.ADD, code.constant(1, I64))
        last = ticket - ticket.apply(Op.UREM, blocks) + blocks
        with code.loop() as leave_if:
            leave_if(arrivals.ordered(Order.ACQUIRE).load(I64)[0] >= last)
    code.op(Op.BARRIER)
    return [handle.eq(0).select(code.constant(_UNKNOWN_ERROR), 0)]


def _set_condition(code: Code, handle: Term, value: Term) -> list[Term]:
    """A conditional node's handle is the address of its word."""
    Place(handle, Access(Space.GLOBAL)).store(value)
    return []


RUNTIME_FUNCTIONS: dict[str, tuple[tuple[list[Type], list[Type]], Callable[..., list[Term]]]] = {
    "cudaCGGetIntrinsicHandle": (([I32], [I64]), _handle),
    "cudaCGSynchronize": (([I64, I32], [I32]), _synchronize),
    "cudaCGSynchronizeGrid": (([I64, I32], [I32]), _synchronize),
    "cudaGraphSetConditional": (([I64, I32], []), _set_condition),
}
"""With the types of their parameters and results."""
