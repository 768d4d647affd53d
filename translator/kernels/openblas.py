"""Products and triangular systems on the CPU: each block hands one tile to OpenBLAS.

So OpenBLAS runs on the CPU's own workers and needs no threads, and its faults are a kernel's.
An operand that it cannot take as it is gets converted first, a cache's worth at a time.
"""

from runtime.backends.cpu.warp import Block, Warp
from runtime.library_records import HOST_TILE_BYTES, Form, HostWork, Matrix, Work
from runtime.native import Record, address, call, f64, i32, inline, record, u8
from translator.kernels.epilogue import finish
from translator.kernels.generic import FORMS, Real
from translator.kernels.matrices import entry, origin, place_of, scalar
from translator.kernels.numbers import nth, read, write

_PLAIN, _TRANSPOSED, _CONJUGATED = b"NTC"
_SPACING = HOST_TILE_BYTES + 4096 + 1024
"""Tiles that were a multiple of a page apart would compete for the same cache lines."""


@record
class _Operand(Record):
    start: int
    step: i32
    operation: u8


@record
class _Number(Record):
    real: f64
    imaginary: f64


@record
class _Call(Record):
    """Fortran takes every argument by its address."""

    a: _Operand
    b: _Operand
    d: _Operand
    alpha: _Number
    beta: _Number
    rows: i32
    columns: i32
    depth: i32
    one: i32
    letters: int


@inline
def multiply(host: HostWork, block: Block, warp: Warp) -> None:
    """The routine is gemm."""
    _multiply(host, block, warp, False)


@inline
def multiply_vector(host: HostWork, block: Block, warp: Warp) -> None:
    """The routine is gemv, and d has one column."""
    _multiply(host, block, warp, True)


@inline
def apply_triangle(host: HostWork, block: Block, warp: Warp) -> None:
    """The routine is trsm or trmm."""
    work, request = host.work, _Call.at(warp.local)
    top, left, rows, columns, batch = _tile(host, block)
    d = origin(work.d, FORMS.d, batch)
    _check_stores(block, warp, work.d, FORMS.d, d, top, left, rows, columns)
    request.rows, request.columns, request.letters = rows, columns, host.letters
    request.a.step, request.d.step = work.a.column_step, work.d.column_step
    _set_scalar(request.alpha, work.alpha, FORMS.alpha)
    letters = address(request.letters)
    call(
        host.routine,
        letters, letters + 1, letters + 2, letters + 3,
        address(request.rows), address(request.columns), request.alpha,
        origin(work.a, FORMS.a, batch), address(request.a.step),
        place_of(work.d, FORMS.d, d, top, left), address(request.d.step),
    )  # fmt: skip


@inline
def _multiply(host: HostWork, block: Block, warp: Warp, is_vector: bool) -> None:
    work, request = host.work, _Call.at(warp.local)
    top, left, rows, columns, batch = _tile(host, block)
    if FORMS.d & Form.BANDED and not -work.d.above - rows < top - left < work.d.below + columns:
        return
    a, b = origin(work.a, FORMS.a, batch), origin(work.b, FORMS.b, batch)
    d, sums = origin(work.d, FORMS.d, batch), warp.local + _SPACING
    _check_stores(block, warp, work.d, FORMS.d, d, top, left, rows, columns)
    if FORMS.auxiliary >> Form.SIZE_SHIFT > 1:
        kept = origin(work.auxiliary, FORMS.auxiliary, batch)
        _check_stores(block, warp, work.auxiliary, FORMS.auxiliary, kept, top, left, rows, columns)
    request.rows, request.columns, request.one = rows, columns, 1
    request.d.start, request.d.step = sums, 1 if is_vector else rows
    _set(request.alpha, 1, 0)
    _set(request.beta, 0, 0)
    if FORMS.d & Form.DIRECT:
        request.d.start = place_of(work.d, FORMS.d, d, top, left)
        request.d.step = work.d.row_step if is_vector else work.d.column_step
        _set_scalar(request.alpha, work.alpha, FORMS.alpha)
        if FORMS.c:
            _set_scalar(request.beta, work.beta, FORMS.beta)

    for first in range(0, work.depth, host.tile_depth):
        depth = min(host.tile_depth, work.depth - first)
        request.depth = depth
        _offer(request.a, work.a, FORMS.a, a, top, first, rows, depth, sums + _SPACING)
        _offer(request.b, work.b, FORMS.b, b, first, left, depth, columns, sums + 2 * _SPACING)
        if is_vector:
            _gemv(host.routine, request)
        else:
            _gemm(host.routine, request)
        _set(request.beta, 1, 0)
    if not FORMS.d & Form.DIRECT:
        _finish_tile(work, batch, d, sums, top, left, rows, columns)


@inline
def _tile(host: HostWork, block: Block) -> tuple[int, int, int, int, int]:
    """Its first row and column, how many of each it has, and its batch."""
    work, number = host.work, int(block.index[0])
    down = (work.rows + host.tile_rows - 1) // host.tile_rows
    across = (work.columns + host.tile_columns - 1) // host.tile_columns
    top, left = number % down * host.tile_rows, number // down % across * host.tile_columns
    rows = min(host.tile_rows, work.rows - top)
    return top, left, rows, min(host.tile_columns, work.columns - left), number // down // across


@inline
def _check_stores(
    block: Block,
    warp: Warp,
    matrix: Matrix,
    form: int,
    start: int,
    top: int,
    left: int,
    rows: int,
    columns: int,
) -> None:
    """OpenBLAS checks nothing, so two corners are held to what a kernel may write."""
    size = min(form >> Form.SIZE_SHIFT, 4)
    call(block.support.check_store, warp, place_of(matrix, form, start, top, left), size)
    last = place_of(matrix, form, start, top + rows - 1, left + columns - 1)
    call(block.support.check_store, warp, last, size)


@inline
def _offer(
    operand: _Operand,
    matrix: Matrix,
    form: int,
    start: int,
    top: int,
    left: int,
    rows: int,
    columns: int,
    room: int,
) -> None:
    is_turned = form & Form.ROW_MAJOR != 0
    operand.operation = _TRANSPOSED if is_turned else _PLAIN
    if form & Form.DIRECT:
        operand.start = place_of(matrix, form, start, top, left)
        operand.step = matrix.row_step if is_turned else matrix.column_step
        if form & Form.CONJUGATED:
            operand.operation = _CONJUGATED
        return
    length, lines = columns if is_turned else rows, rows if is_turned else columns
    operand.start, operand.step = room, length
    for line in range(lines):
        for index in range(length):
            row, column = line if is_turned else index, index if is_turned else line
            real, imaginary = entry(matrix, form, start, top + row, left + column)
            write(FORMS.compute, nth(room, line * length + index), real, imaginary)


@inline
def _finish_tile(
    work: Work, batch: int, d: int, sums: int, top: int, left: int, rows: int, columns: int
) -> None:
    c = origin(work.c, FORMS.c, batch)
    for column in range(columns):
        for row in range(rows):
            real, imaginary = read(FORMS.compute, nth(sums, column * rows + row))
            finish(work, batch, c, d, top + row, left + column, real, imaginary)


@inline
def _gemm(routine: int, request: _Call) -> None:
    a, b, d = request.a, request.b, request.d
    call(
        routine,
        address(a.operation), address(b.operation),
        address(request.rows), address(request.columns), address(request.depth),
        request.alpha, a.start, address(a.step), b.start, address(b.step),
        request.beta, d.start, address(d.step),
    )  # fmt: skip


@inline
def _gemv(routine: int, request: _Call) -> None:
    a, b, d = request.a, request.b, request.d
    rows, columns = address(request.rows), address(request.depth)
    if a.operation != _PLAIN:
        rows, columns = columns, rows
    step = address(request.one) if b.operation == _PLAIN else address(b.step)
    call(
        routine,
        address(a.operation), rows, columns,
        request.alpha, a.start, address(a.step), b.start, step,
        request.beta, d.start, address(d.step),
    )  # fmt: skip


@inline
def _set(number: _Number, real: Real, imaginary: Real) -> None:
    write(FORMS.compute, address(number), real, imaginary)


@inline
def _set_scalar(number: _Number, source: Matrix, form: int) -> None:
    """One that is missing is 1."""
    real, imaginary = Real(1), Real(0)
    if form:
        real, imaginary = scalar(source, form, 0)
    _set(number, real, imaginary)
