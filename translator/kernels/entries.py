"""The kernels in which a thread makes one entry of d at a time."""

from runtime.library_records import ROWS_PER_BLOCK, THREADS, Form, Work
from runtime.native import inline, store, u8
from translator.kernels.epilogue import finish
from translator.kernels.generic import FORMS, Real
from translator.kernels.matrices import entry, is_stored, origin
from translator.kernels.numbers import times, times_plus


@inline
def combine(work: Work, thread: int, block: int) -> None:
    """a takes the product's place, times b entry by entry if there is one."""
    first, end, column, batch = _share(work, block)
    a, b = origin(work.a, FORMS.a, batch), origin(work.b, FORMS.b, batch)
    c, d = origin(work.c, FORMS.c, batch), origin(work.d, FORMS.d, batch)
    for row in range(first + thread, end, THREADS):
        real, imaginary = Real(0), Real(0)
        if FORMS.a:
            real, imaginary = entry(work.a, FORMS.a, a, row, column)
        if FORMS.b:
            y, yi = entry(work.b, FORMS.b, b, row, column)
            real, imaginary = times(real, imaginary, y, yi)
        finish(work, batch, c, d, row, column, real, imaginary)


@inline
def multiply(work: Work, thread: int, block: int) -> None:
    """For the products that tiles do not suit: thin, banded or complex ones."""
    first, end, column, batch = _share(work, block)
    a, b = origin(work.a, FORMS.a, batch), origin(work.b, FORMS.b, batch)
    c, d = origin(work.c, FORMS.c, batch), origin(work.d, FORMS.d, batch)
    reach = max(work.a.below, work.a.above)
    for row in range(first + thread, end, THREADS):
        if is_stored(work.d, FORMS.d, row, column):
            real, imaginary = Real(0), Real(0)
            start = max(row - reach, 0) if FORMS.a & Form.BANDED else 0
            stop = min(row + reach + 1, work.depth) if FORMS.a & Form.BANDED else work.depth
            for step in range(start, stop):
                x, xi = entry(work.a, FORMS.a, a, row, step)
                y, yi = entry(work.b, FORMS.b, b, step, column)
                real, imaginary = times_plus(x, xi, y, yi, real, imaginary)
            finish(work, batch, c, d, row, column, real, imaginary)


@inline
def mark_positive(work: Work, thread: int, block: int) -> None:
    """Each of d's rows is a byte, with a bit for each of eight of a's `depth` rows."""
    first, end, column, batch = _share(work, block)
    a, d = origin(work.a, FORMS.a, batch), origin(work.d, FORMS.d, batch)
    for byte in range(first + thread, end, THREADS):
        mask = 0
        for row in range(8 * byte, min(8 * byte + 8, work.depth)):
            value, _ = entry(work.a, FORMS.a, a, row, column)
            mask |= int(value > 0) << (row & 7)
        store(u8, d + byte + (column * work.d.column_step >> 3), mask)


@inline
def _share(work: Work, block: int) -> tuple[int, int, int, int]:
    """A block's first row, the end of its rows, its column and its batch."""
    shares = (work.rows + ROWS_PER_BLOCK - 1) // ROWS_PER_BLOCK
    first, line = block % shares * ROWS_PER_BLOCK, block // shares
    return first, min(first + ROWS_PER_BLOCK, work.rows), line % work.columns, line // work.columns
