"""Copies and fills, cut into pieces that several threads can share."""

from runtime import libc
from runtime.backends.commands import Box, Kind, Transfer
from runtime.backends.cpu.state import POOL, Queue
from runtime.native import address, atomic_add, inline, native, sizeof, store, u16

_SMALLEST_PIECE = 128 << 10
_PIECES_PER_CORE = 4
"""Enough to balance the threads, and few enough that `memmove` sees a large copy as large."""


@inline
def count_pieces(transfer: Transfer) -> int:
    return (_total(transfer) - 1) // _piece_bytes(transfer) + 1


@native
def run_pieces(queue: Queue, transfer: Transfer) -> None:
    """Claim pieces until none is left."""
    total, piece = _total(transfer), _piece_bytes(transfer)
    start = atomic_add(queue.next_piece, piece)
    while start < total:
        _run(transfer, start, min(start + piece, total))
        start = atomic_add(queue.next_piece, piece)


@inline
def _total(transfer: Transfer) -> int:
    return transfer.width * transfer.height * transfer.depth


@inline
def _piece_bytes(transfer: Transfer) -> int:
    share = _total(transfer) // (POOL.cores * _PIECES_PER_CORE)
    return (share // _SMALLEST_PIECE + 1) * _SMALLEST_PIECE


@inline
def _run(transfer: Transfer, start: int, end: int) -> None:
    """`start` and `end` count the region's bytes as if its rows had no gaps."""
    while start < end:
        row, column = start // transfer.width, start % transfer.width
        size = min(transfer.width - column, end - start)
        target = _row_start(transfer.target, row, transfer.height) + column
        if transfer.head.kind == Kind.FILL:
            _fill(transfer, target, size)
        elif transfer.source.start:
            libc.memmove(target, _row_start(transfer.source, row, transfer.height) + column, size)
        else:
            libc.memcpy(target, address(transfer) + sizeof(Transfer) + start, size)
        start += size


@inline
def _row_start(box: Box, row: int, height: int) -> int:
    return box.start + row // height * box.slice_pitch + row % height * box.row_pitch


@inline
def _fill(transfer: Transfer, target: int, size: int) -> None:
    pattern = transfer.pattern
    if transfer.pattern_bytes == 1:
        libc.memset(target, pattern, size)
    elif transfer.pattern_bytes == 4:
        libc.wmemset(target, pattern, size // 4)
    else:
        for offset in range(0, size, 2):
            store(u16, target + offset, pattern)
