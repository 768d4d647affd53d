"""LU factors of many small matrices d, a block to each. a holds their pivots, counted from 1."""

from runtime.library_records import THREADS, Work
from runtime.native import i32, inline, load, store
from translator.ir import Op
from translator.kernels.generic import FORMS, Real
from translator.kernels.matrices import entry, origin, put
from translator.kernels.numbers import is_zero, over, times_plus
from translator.native.intrinsics import act


@inline
def factor(work: Work, thread: int, block: int) -> None:
    """Without an a, no rows are exchanged."""
    d = origin(work.d, FORMS.d, block)
    for step in range(work.rows):
        if FORMS.a:
            pivot = _largest_below(work, d, step)
            act(Op.BARRIER)
            if thread == 0:
                store(i32, origin(work.a, FORMS.a, block) + 4 * step, pivot + 1)
            for column in range(thread, work.rows, THREADS):
                _exchange(work, d, step, pivot, column)
            act(Op.BARRIER)
        x, xi = entry(work.d, FORMS.d, d, step, step)
        if not is_zero(x, xi):
            for row in range(step + 1 + thread, work.rows, THREADS):
                _eliminate(work, d, step, row, x, xi)
        act(Op.BARRIER)


@inline
def find_zero(work: Work, thread: int, block: int) -> None:
    """Writes to b where the diagonal first has a zero, counted from 1, or else 0."""
    d, found = origin(work.d, FORMS.d, block), 0
    for row in range(work.rows, 0, -1):
        x, xi = entry(work.d, FORMS.d, d, row - 1, row - 1)
        found = row if is_zero(x, xi) else found
    store(i32, work.b.start + 4 * block, found)


@inline
def permute(work: Work, thread: int, block: int) -> None:
    """Exchanges d's rows as the pivots say, or with `options` undoes that."""
    pivots, d = origin(work.a, FORMS.a, block), origin(work.d, FORMS.d, block)
    for column in range(thread, work.columns, THREADS):
        for step in range(work.rows):
            row = work.rows - 1 - step if FORMS.options else step
            _exchange(work, d, row, load(i32, pivots + 4 * row) - 1, column)


@inline
def _largest_below(work: Work, d: int, step: int) -> int:
    pivot, largest = step, Real(0)
    for row in range(step, work.rows):
        x, xi = entry(work.d, FORMS.d, d, row, step)
        if abs(x) + abs(xi) > largest:
            pivot, largest = row, abs(x) + abs(xi)
    return pivot


@inline
def _exchange(work: Work, d: int, first: int, second: int, column: int) -> None:
    x, xi = entry(work.d, FORMS.d, d, first, column)
    y, yi = entry(work.d, FORMS.d, d, second, column)
    put(work.d, FORMS.d, d, first, column, y, yi)
    put(work.d, FORMS.d, d, second, column, x, xi)


@inline
def _eliminate(work: Work, d: int, step: int, row: int, pivot: Real, pivot_i: Real) -> None:
    x, xi = entry(work.d, FORMS.d, d, row, step)
    x, xi = over(x, xi, pivot, pivot_i)
    put(work.d, FORMS.d, d, row, step, x, xi)
    for column in range(step + 1, work.rows):
        y, yi = entry(work.d, FORMS.d, d, step, column)
        real, imaginary = entry(work.d, FORMS.d, d, row, column)
        real, imaginary = times_plus(-x, -xi, y, yi, real, imaginary)
        put(work.d, FORMS.d, d, row, column, real, imaginary)
