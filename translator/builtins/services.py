"""`printf`, `assert`, `malloc` and `free` as a GPU runs them. The CPU asks the runtime instead."""

from runtime.backends.gpu.abi import HEAP_CLASSES, Heap, Mailbox, Message
from runtime.kernel_record import Service
from runtime.native import (
    address,
    atomic_add,
    atomic_compare_exchange,
    atomic_load,
    atomic_store,
    inline,
    load,
    native,
    sizeof,
    store,
    u8,
    u32,
    u64,
)
from translator.ir import Op
from translator.native.intrinsics import op

_MOST_ARGUMENTS = 32
_GRAIN = 16
"""Of the heap: its alignment, its smallest block, and the header that holds a block's class."""
_LOW_HALF = 0xFFFFFFFF


@inline
def _reserve(mailbox: Mailbox, size: int) -> Message:
    if atomic_load(mailbox.written) >= mailbox.capacity:  # Or the counter could come round.
        return Message.at(0)
    start = int(atomic_add(mailbox.written, size))
    return Message.at(mailbox.messages + start if start + size <= mailbox.capacity else 0)


@inline
def _next_argument(text: int, in_conversion: bool) -> tuple[int, int]:
    """Where the character is that takes the next argument, and that argument's size or 0."""
    wide = False
    while load(u8, text):
        character = load(u8, text)
        if not in_conversion or character == ord("%"):
            in_conversion = not in_conversion and character == ord("%")
        elif character in (ord("l"), ord("j"), ord("z"), ord("t")):
            wide = True
        elif character == ord("*"):
            return text, 4
        elif character | 32 in (ord("d"), ord("i"), ord("o"), ord("u"), ord("x"), ord("c")):
            return text, 8 if wide else 4
        elif character > ord("9") and character not in (ord("h"), ord("L")):
            return text, 8
        text += 1
    return text, 0


@inline
def _copy_text(target: int, text: int) -> int:
    """Gives its size with the terminator. With no target, only measures."""
    size = 0
    while True:
        character = load(u8, text + size)
        if target:
            store(u8, target + size, character)
        size += 1
        if not character:
            return size


@inline
def _copy_arguments(copy: int, strings: int, text: int, arguments: int) -> tuple[int, int, int]:
    """Gives their number, their bytes and those of their strings. With no `copy`, only measures."""
    cursor, size = _next_argument(text, False)
    count, end, text_bytes = 0, 0, 0
    while size and count < _MOST_ARGUMENTS:
        start = end + size - 1 & -size
        value = load(u64, arguments + start) if size == 8 else load(u32, arguments + start)
        if load(u8, cursor) == ord("s") and value:
            place = strings + text_bytes if copy else 0
            text_bytes += _copy_text(place, value)
            value = u64(place)
        if copy and size == 8:
            store(u64, copy + start, value)
        elif copy:
            store(u32, copy + start, value)
        end, count = start + size, count + 1
        cursor, size = _next_argument(cursor + 1, load(u8, cursor) == ord("*"))
    return count, end, text_bytes


@native
def print_formatted(mailbox: Mailbox, text: int, arguments: int) -> int:
    """Measures the message, then writes it. Strings go along: they may be the thread's own."""
    if not text:
        return -1
    count, end, text_bytes = _copy_arguments(0, 0, text, arguments)
    total = sizeof(Message) + end + text_bytes + 7 & -8
    message = _reserve(mailbox, total)  # In a loop, this would pass for waiting on other lanes.
    if address(message):
        copy = address(message) + sizeof(Message)
        _copy_arguments(copy, copy + end, text, arguments)
        message.service, message.operands[0], message.operands[1] = Service.PRINTF, text, copy
        atomic_store(message.size, total)
    return count


@native
def report_assertion(
    mailbox: Mailbox,
    condition: int,
    file: int,
    line: int,
    function: int,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    thread_x: u32,
    thread_y: u32,
    thread_z: u32,
) -> int:
    message = _reserve(mailbox, sizeof(Message))
    if address(message):
        operands, block, thread = message.operands, message.block, message.thread
        operands[0], operands[1], operands[2], operands[3] = condition, file, line, function
        block[0], block[1], block[2] = block_x, block_y, block_z
        thread[0], thread[1], thread[2] = thread_x, thread_y, thread_z
        message.service = Service.ASSERT_FAIL
        atomic_store(message.size, sizeof(Message))
    return 0


# Blocks are powers of two, with a list of free ones for each size. The head of a list is a block's
# place in grains, under a count of changes that keeps a stale head from matching.


@inline
def _first_block(heap: Heap) -> u64:
    return u64(address(heap) + sizeof(Heap) + _GRAIN - 1 & -_GRAIN)


@inline
def _changed(head: u64, place: u64) -> u64:
    return (head | _LOW_HALF) + 1 | place & _LOW_HALF


@native
def allocate(mailbox: Mailbox, size: u64) -> u64:
    heap = Heap.at(mailbox.heap)
    order = 64 - op(Op.LEADING_ZEROS, max(size, _GRAIN) - 1)
    if order >= HEAP_CLASSES:
        return 0
    seen = atomic_load(heap.free[order])
    while seen & _LOW_HALF:
        head = seen
        block = _first_block(heap) + (head & _LOW_HALF) * _GRAIN
        seen = atomic_compare_exchange(heap.free[order], head, _changed(head, load(u64, block)))
        if seen == head:
            return block
    needed = _GRAIN + (u64(1) << order)
    seen = atomic_load(heap.used)
    while seen + needed + _GRAIN <= heap.size:
        used = seen
        seen = atomic_compare_exchange(heap.used, used, used + needed)
        if seen == used:
            store(u64, _first_block(heap) + used, order)
            return _first_block(heap) + used + _GRAIN
    return 0


@native
def release(mailbox: Mailbox, block: u64) -> int:
    if not block:
        return 0
    heap, order = Heap.at(mailbox.heap), load(u64, block - _GRAIN)
    seen = atomic_load(heap.free[order])
    while True:
        head = seen
        store(u64, block, head)
        place = (block - _first_block(heap)) // _GRAIN
        seen = atomic_compare_exchange(heap.free[order], head, _changed(head, place))
        if seen == head:
            return 0
