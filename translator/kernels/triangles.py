"""A triangular matrix a applied to alpha d, in place. A block takes one column of d."""

from runtime.library_records import THREADS, Work
from runtime.native import inline
from translator.ir import Op
from translator.kernels.generic import FORMS, Real
from translator.kernels.matrices import entry, origin, put, scalar
from translator.kernels.numbers import is_zero, over, times, times_plus
from translator.native.intrinsics import act


@inline
def solve(work: Work, thread: int, block: int) -> None:
    _sweep(work, thread, block, True)


@inline
def multiply(work: Work, thread: int, block: int) -> None:
    _sweep(work, thread, block, False)


@inline
def _sweep(work: Work, thread: int, block: int, solves: bool) -> None:
    """Each step settles one entry, and adds its share to those that a's column reaches."""
    column, batch = block % work.columns, block // work.columns
    a, d = origin(work.a, FORMS.a, batch), origin(work.d, FORMS.d, batch)
    if FORMS.alpha and not _scale(work, d, column, thread):
        return
    runs_down = (work.a.above == 0) == solves
    for step in range(work.rows):
        pivot = step if runs_down else work.rows - 1 - step
        act(Op.BARRIER)
        x, xi = entry(work.d, FORMS.d, d, pivot, column)
        y, yi = entry(work.a, FORMS.a, a, pivot, pivot)
        act(Op.BARRIER)
        if solves:
            settled, settled_i = over(x, xi, y, yi)
            x, xi = -settled, -settled_i
        else:
            settled, settled_i = times(x, xi, y, yi)
        first, end = max(pivot - work.a.above, 0), min(pivot + work.a.below + 1, work.rows)
        for row in range(first + thread, end, THREADS):
            real, imaginary = settled, settled_i
            if row != pivot:
                y, yi = entry(work.a, FORMS.a, a, row, pivot)
                real, imaginary = entry(work.d, FORMS.d, d, row, column)
                real, imaginary = times_plus(x, xi, y, yi, real, imaginary)
            put(work.d, FORMS.d, d, row, column, real, imaginary)


@inline
def _scale(work: Work, d: int, column: int, thread: int) -> bool:
    """Gives whether anything is left."""
    x, xi = scalar(work.alpha, FORMS.alpha, 0)
    for row in range(thread, work.rows, THREADS):
        real, imaginary = Real(0), Real(0)
        if not is_zero(x, xi):
            y, yi = entry(work.d, FORMS.d, d, row, column)
            real, imaginary = times(x, xi, y, yi)
        put(work.d, FORMS.d, d, row, column, real, imaginary)
    return not is_zero(x, xi)
