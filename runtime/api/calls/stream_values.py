"""Writing a word of memory in a stream's order, and waiting for one."""

from __future__ import annotations

import ctypes

from runtime.api.declare import also, api
from runtime.api.parameters import Pointer, records_at
from runtime.api.structures import ValueOperation
from runtime.core import stream_values
from runtime.core.contexts import Context
from runtime.core.graphs import Graph, Node, NodeKind, Work
from runtime.core.stream_values import Test
from runtime.core.streams import Stream
from runtime.native import address, sizeof, u32, u64
from runtime.status import require, unsupported

_WAIT_32, _WRITE_32, _FLUSH, _WAIT_64, _WRITE_64, _BARRIER = range(1, 7)
_NO_MEMORY_BARRIER = 1
_MOST_OPERATIONS = 256


@api
@also("cuStreamWriteValue32_v2")
def cuStreamWriteValue32(stream: Stream, word: Pointer, value: u32, flags: u32) -> None:
    _submit_one(stream, ValueOperation(_WRITE_32, word, value, flags))


@api
@also("cuStreamWriteValue64_v2")
def cuStreamWriteValue64(stream: Stream, word: Pointer, value: u64, flags: u32) -> None:
    _submit_one(stream, ValueOperation(_WRITE_64, word, value, flags))


@api
@also("cuStreamWaitValue32_v2")
def cuStreamWaitValue32(stream: Stream, word: Pointer, value: u32, flags: u32) -> None:
    _submit_one(stream, ValueOperation(_WAIT_32, word, value, flags))


@api
@also("cuStreamWaitValue64_v2")
def cuStreamWaitValue64(stream: Stream, word: Pointer, value: u64, flags: u32) -> None:
    _submit_one(stream, ValueOperation(_WAIT_64, word, value, flags))


@api
@also("cuStreamBatchMemOp_v2")
def cuStreamBatchMemOp(stream: Stream, count: u32, operations: Pointer, flags: u32) -> None:
    if stream.capture:
        stream.capture.add_work(stream, batch_work(stream.context, operations, count, flags))
    else:
        for step in _steps(stream.context, operations, count, flags):
            step.submit_to(stream)


def batch_work(context: Context, operations: int, count: int, flags: int) -> Work:
    steps = _steps(context, operations, count, flags)
    chain = Graph()
    last: list[Node] = []
    for step in steps:
        last = [Node(chain, step, last)]
    given = ctypes.string_at(operations, count * sizeof(ValueOperation))
    kept = ctypes.create_string_buffer(given, len(given))
    return Work(NodeKind.BATCH_MEM_OP, children=(chain,), details=(context, kept))


def _submit_one(stream: Stream, operation: ValueOperation) -> None:
    cuStreamBatchMemOp(stream, 1, address(operation), 0)


def _steps(context: Context, operations: int, count: int, flags: int) -> list[Work]:
    """A barrier needs no step, since every command is one."""
    require(0 < count <= _MOST_OPERATIONS and flags == 0)
    given = records_at(ValueOperation, operations, count)
    return [_step(context, operation) for operation in given if operation.kind != _BARRIER]


def _step(context: Context, operation: ValueOperation) -> Work:
    if operation.kind == _FLUSH:
        raise unsupported("flushing remote writes")
    require(_WAIT_32 <= operation.kind <= _WRITE_64)
    size = 4 if operation.kind in (_WAIT_32, _WRITE_32) else 8
    value = operation.value % 256**size
    if operation.kind in (_WRITE_32, _WRITE_64):
        require(operation.flags <= _NO_MEMORY_BARRIER)
        return stream_values.write(operation.word, size, value)
    require(operation.flags <= Test.NOR)
    return stream_values.wait(context, operation.word, size, value, Test(operation.flags))
