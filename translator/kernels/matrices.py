"""The entries of a matrix, however it is stored. A `form` is constant, so testing it is free."""

from runtime.library_records import Element, Form, Matrix
from runtime.native import address, inline, load, u8
from translator.kernels.generic import Real
from translator.kernels.numbers import read, write


@inline
def origin(matrix: Matrix, form: int, batch: int) -> int:
    """Where a batch starts. The other functions take this, so that loops need not read it."""
    if form & Form.INDIRECT:
        return load(int, matrix.start + 8 * batch) + matrix.batch_step * (form >> Form.SIZE_SHIFT)
    if form & Form.ELEMENT == Element.BIT:
        return matrix.start + (batch * matrix.batch_step >> 3)
    return matrix.start + batch * matrix.batch_step * (form >> Form.SIZE_SHIFT)


@inline
def place_of(matrix: Matrix, form: int, start: int, row: int, column: int) -> int:
    return start + _position(matrix, form, row, column) * (form >> Form.SIZE_SHIFT)


@inline
def is_stored(matrix: Matrix, form: int, row: int, column: int) -> bool:
    return not form & Form.BANDED or -matrix.above <= row - column <= matrix.below


@inline
def entry(matrix: Matrix, form: int, start: int, row: int, column: int) -> tuple[Real, Real]:
    if form & Form.INLINE:
        return scalar(matrix, form, 0)
    if form & Form.ELEMENT == Element.BIT:
        position = _position(matrix, form, row, column)
        return Real(load(u8, start + (position >> 3)) >> (position & 7) & 1), 0
    conjugated = form & Form.CONJUGATED != 0
    if form & Form.MIRRORED and not is_stored(matrix, form, row, column):
        row, column = column, row
        conjugated = conjugated != (form & Form.HERMITIAN != 0)
    if not is_stored(matrix, form, row, column):
        return 0, 0
    if form & Form.UNIT_DIAGONAL and row == column:
        return 1, 0
    real, imaginary = read(form, place_of(matrix, form, start, row, column))
    if form & Form.HERMITIAN and row == column:
        return real, 0
    return real, -imaginary if conjugated else imaginary


@inline
def scalar(matrix: Matrix, form: int, index: int) -> tuple[Real, Real]:
    """One of a few numbers that lie side by side, on the device or in the record itself."""
    step = index * (form >> Form.SIZE_SHIFT)
    if form & Form.INLINE:
        real, imaginary = read(form, address(matrix) + step)
    else:
        real, imaginary = read(form, matrix.start + step)
    return real, -imaginary if form & Form.CONJUGATED else imaginary


@inline
def put(
    matrix: Matrix, form: int, start: int, row: int, column: int, real: Real, imaginary: Real
) -> None:
    if form & Form.HERMITIAN and row == column:
        imaginary = 0
    write(form, place_of(matrix, form, start, row, column), real, imaginary)


@inline
def _position(matrix: Matrix, form: int, row: int, column: int) -> int:
    position = row if form & Form.COLUMN_MAJOR else row * matrix.row_step
    position += column if form & Form.ROW_MAJOR else column * matrix.column_step
    if form & Form.PACKED_UPPER:
        return position + _triangle(max(row, column))
    if form & Form.PACKED_LOWER:
        return position - _triangle(min(row, column))
    return position


@inline
def _triangle(side: int) -> int:
    return side * (side + 1) >> 1
