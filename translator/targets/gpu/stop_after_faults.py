"""Ends a queue's work once one of its threads has trapped, as CUDA ends the whole context's.

The thread leaves its launch's `turn` in the queue's `stop` word. Later kernels look there first,
and so do the waiting loops of its own, which may be waiting for it.
"""

from translator.analysis.schedule import Schedule
from translator.ir import I64, Access, Builder, Function, Op, Order, Scope, Space, Value
from translator.ir.editing import rename_source
from translator.targets.gpu.lower_launch import from_preamble

_STOP = Access(Space.GLOBAL, Order.RELAXED, Scope.DEVICE)


def announce_fault(builder: Builder) -> None:
    stop, turn = (from_preamble(builder, field, I64) for field in ("stop", "turn"))
    builder.emit(Op.STORE, stop, turn, attr=_STOP)


def skip_after_fault(entry: Function) -> None:
    """All threads of a launch decide alike, since they ignore a fault of their own launch's."""
    body, entry.blocks = entry.blocks, []
    builder = Builder(entry)
    stop = from_preamble(builder, "stop", I64)
    with builder.when(builder.emit(Op.NE, stop, 0)):
        (failed,) = builder.load(stop, I64, Access(Space.GLOBAL, constant=True))
        is_other = builder.emit(Op.NE, failed, from_preamble(builder, "turn", I64))
        _exit_if(builder, builder.emit(Op.AND, builder.emit(Op.NE, failed, 0), is_other))
    builder.jump(body[0])
    entry.blocks += body


def stop_waiting_after_fault(entry: Function) -> None:
    """Only for a kernel that can trap, whose `stop` is never 0."""
    for loop in Schedule(entry).waiting_loops:
        latch = loop.latches[0]
        back = latch.instructions.pop()
        builder = Builder(entry, latch)
        (failed,) = builder.load(from_preamble(builder, "stop", I64), I64, _STOP)
        _exit_if(builder, builder.emit(Op.NE, failed, 0))
        builder.block.instructions.append(back)
        rename_source(builder.block, latch)


def _exit_if(builder: Builder, condition: Value) -> None:
    with builder.when(condition):
        builder.emit(Op.EXIT)
