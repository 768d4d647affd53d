"""A real matrix product for GPUs. A block makes a tile of d, and each thread 16 of its entries."""

from typing import Annotated

from runtime.library_records import TILE, TILE_THREADS, Form, Matrix, Work
from runtime.native import Array, Record, address, f64, i32, inline, local, record, static
from translator.ir import Op
from translator.kernels.epilogue import finish
from translator.kernels.generic import FORMS, Real, load_number, store_number
from translator.kernels.matrices import entry, origin
from translator.kernels.numbers import fused, nth
from translator.native.intrinsics import act

_DEPTH = 16
_SPREAD = TILE // 4
"""A thread's rows and columns are so far apart, so that its neighbours' lie in other banks."""
_PITCH = TILE + 1


@record
class _Panel(Record):
    numbers: Annotated[Array[f64], _DEPTH * _PITCH]


@record
class _Sums(Record):
    numbers: Annotated[Array[f64], 16]


_LEFT, _RIGHT = static(_Panel, "left"), static(_Panel, "right")


@inline
def multiply(work: Work, thread: int, block: int) -> None:
    down, across = (work.rows + TILE - 1) // TILE, (work.columns + TILE - 1) // TILE
    top, left, batch = block % down * TILE, block // down % across * TILE, block // down // across
    a, b = origin(work.a, FORMS.a, batch), origin(work.b, FORMS.b, batch)
    row, column = thread & _SPREAD - 1, i32(thread) // _SPREAD
    s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = u0 = u1 = u2 = u3 = v0 = v1 = v2 = v3 = Real(0)
    for first in range(0, work.depth, _DEPTH):
        depth = work.depth - first
        _fill(address(_LEFT), work.a, FORMS.a, a, False, top, work.rows, first, depth, thread)
        _fill(address(_RIGHT), work.b, FORMS.b, b, True, left, work.columns, first, depth, thread)
        act(Op.BARRIER)
        for step in range(i32(min(depth, _DEPTH))):
            x0, x1, x2, x3 = _four(address(_LEFT), step * _PITCH + row)
            y0, y1, y2, y3 = _four(address(_RIGHT), step * _PITCH + column)
            s0, s1, s2, s3 = _add(y0, x0, x1, x2, x3, s0, s1, s2, s3)
            t0, t1, t2, t3 = _add(y1, x0, x1, x2, x3, t0, t1, t2, t3)
            u0, u1, u2, u3 = _add(y2, x0, x1, x2, x3, u0, u1, u2, u3)
            v0, v1, v2, v3 = _add(y3, x0, x1, x2, x3, v0, v1, v2, v3)
        act(Op.BARRIER)

    sums = address(local(_Sums))  # In memory, so that one copy of the epilogue serves them all.
    _keep(sums, 0, s0, s1, s2, s3)
    _keep(sums, 4, t0, t1, t2, t3)
    _keep(sums, 8, u0, u1, u2, u3)
    _keep(sums, 12, v0, v1, v2, v3)
    c, d = origin(work.c, FORMS.c, batch), origin(work.d, FORMS.d, batch)
    for index in range(16):
        i, j = top + row + (index & 3) * _SPREAD, left + column + (index >> 2) * _SPREAD
        if i < work.rows and j < work.columns:
            finish(work, batch, c, d, i, j, load_number(Real, nth(sums, index)), 0)


@inline
def _fill(
    panel: int,
    matrix: Matrix,
    form: int,
    start: int,
    is_right: bool,
    corner: int,
    limit: int,
    first: int,
    depth: int,
    thread: int,
) -> None:
    """Neighbouring threads take entries that are neighbours in memory."""
    runs_deep = form & (Form.COLUMN_MAJOR if is_right else Form.ROW_MAJOR) != 0
    for index in range(i32(thread), TILE * _DEPTH, TILE_THREADS):
        side, step = index % TILE, index // TILE
        if runs_deep:
            side, step = index // _DEPTH, index % _DEPTH
        value = Real(0)
        if corner + side < limit and step < depth:
            if is_right:
                value, _ = entry(matrix, form, start, first + step, corner + side)
            else:
                value, _ = entry(matrix, form, start, corner + side, first + step)
        store_number(Real, nth(panel, step * _PITCH + side), value)


@inline
def _four(panel: int, index: int) -> tuple[Real, Real, Real, Real]:
    first = nth(panel, index)
    return (
        load_number(Real, first),
        load_number(Real, nth(first, _SPREAD)),
        load_number(Real, nth(first, 2 * _SPREAD)),
        load_number(Real, nth(first, 3 * _SPREAD)),
    )


@inline
def _add(
    y: Real, x0: Real, x1: Real, x2: Real, x3: Real, s0: Real, s1: Real, s2: Real, s3: Real
) -> tuple[Real, Real, Real, Real]:
    return fused(x0, y, s0), fused(x1, y, s1), fused(x2, y, s2), fused(x3, y, s3)


@inline
def _keep(sums: int, index: int, s0: Real, s1: Real, s2: Real, s3: Real) -> None:
    store_number(Real, nth(sums, index), s0)
    store_number(Real, nth(sums, index + 1), s1)
    store_number(Real, nth(sums, index + 2), s2)
    store_number(Real, nth(sums, index + 3), s3)
