"""Commands that write a word of memory in a stream's order, or hold the stream until it changes."""

from __future__ import annotations

import ctypes
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING

from runtime.backends.commands import Kind, Launch, Transfer, with_payload
from runtime.core import memory
from runtime.core.graphs import Work
from runtime.core.libraries import Library
from runtime.status import require
from runtime.translation import Image

if TYPE_CHECKING:
    from runtime.core.contexts import Context

# A kernel, since few drivers can wait for memory. A 32-bit word is compared in the upper half.
_WAIT = b"""
.version 7.0
.target sm_70
.address_size 64
.entry wait_for_value(.param .u64 word, .param .u64 value, .param .u64 size, .param .u64 test) {
    .reg .pred narrow, holds, chosen;
    .reg .b64 place, wanted, bytes, kind, seen, bits;
    ld.param.u64 place, [word];
    ld.param.u64 wanted, [value];
    ld.param.u64 bytes, [size];
    ld.param.u64 kind, [test];
    setp.eq.u64 narrow, bytes, 4;
    bra look;
again:
    nanosleep.u32 1000;
look:
    @narrow ld.acquire.sys.u32 seen, [place];
    @narrow shl.b64 seen, seen, 32;
    @!narrow ld.acquire.sys.u64 seen, [place];
    sub.s64 bits, seen, wanted;
    setp.ge.s64 holds, bits, 0;
    setp.eq.u64 chosen, kind, 1;
    @chosen setp.eq.u64 holds, bits, 0;
    and.b64 bits, seen, wanted;
    setp.eq.u64 chosen, kind, 2;
    @chosen setp.ne.u64 holds, bits, 0;
    or.b64 bits, seen, wanted;
    setp.eq.u64 chosen, kind, 3;
    @chosen setp.ne.s64 holds, bits, -1;
    @!holds bra again;
    ret;
}
"""


class Test(IntEnum):
    AT_LEAST = 0
    """By their difference, so that a counter may wrap."""
    EQUAL = 1
    AND = 2
    NOR = 3


def write(word: int, size: int, value: int) -> Work:
    _holder(word, size)
    copy = Transfer((Kind.COPY,), size, 1, 1, (word,), pattern_bytes=size)
    return Work.of(with_payload(copy, value.to_bytes(size, "little")).head)


def wait(context: Context, word: int, size: int, value: int, test: Test) -> Work:
    if size == 4:
        value = value << 32 | (0xFFFFFFFF if test is Test.NOR else 0)
    words = (ctypes.c_uint64 * 4)(word + _holder(word, size).shift, value, size, test)
    first = ctypes.addressof(words)
    arguments = (ctypes.c_uint64 * 4)(*range(first, first + ctypes.sizeof(words), 8))
    function = _library().module(context).function("wait_for_value")
    launch = function.encode(Launch(grid=(1, 1, 1), block=(1, 1, 1)), ctypes.addressof(arguments))
    return Work.of(launch.head, function)


@cache
def _library() -> Library:
    return Library(lambda: Image.of(_WAIT, "zluda"))


def _holder(word: int, size: int) -> memory.Allocation:
    require(word % size == 0)
    return memory.known(word, size)
