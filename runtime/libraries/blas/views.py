"""Operands as the kernels take them: where the entries are, and what kind of matrix they form."""

import ctypes
import struct
from enum import IntEnum
from typing import NamedTuple

from runtime.library_records import ELEMENT_BYTES, Element, Form, Matrix
from runtime.native import sizeof
from runtime.status import require

COMPLEX = Element.C32, Element.C64, Element.CI8
REAL_PARTS = {Element.C32: Element.F32, Element.C64: Element.F64}
EVERY_DIAGONAL = 1 << 60

_WORDS = struct.Struct(f"{sizeof(Matrix) // 8}q")


class Operation(IntEnum):
    PLAIN = 0
    TRANSPOSED = 1
    CONJUGATE_TRANSPOSED = 2


class Fill(IntEnum):
    LOWER = 0
    UPPER = 1
    FULL = 2


class View(NamedTuple):
    """A `Form`, and the fields of a `Matrix`."""

    form: int = 0
    start: int = 0
    row_step: int = 0
    column_step: int = 0
    batch_step: int = 0
    below: int = 0
    above: int = 0

    @property
    def element(self) -> int:
        return self.form & Form.ELEMENT

    @property
    def element_bytes(self) -> int:
        return self.form >> Form.SIZE_SHIFT

    @property
    def is_zero(self) -> bool:
        """Whether the host knows this scalar to be."""
        return bool(self.form & Form.INLINE) and not self.start and not self.row_step

    @property
    def is_repeated(self) -> bool:
        """Whether all of its entries, in all batches, are one number."""
        return bool(self.form & Form.INLINE) or not any(self[2:5])

    def having(self, form: int) -> "View":
        return View(self.form | form, *self[1:])

    def transposed(self) -> "View":
        form, start, row_step, column_step, batch_step, below, above = self
        if form & Form.INLINE:
            return self
        return View(form, start, column_step, row_step, batch_step, above, below)

    def conjugated(self, wanted: bool = True) -> "View":
        changes = wanted and self.element in COMPLEX
        return View(self.form ^ Form.CONJUGATED, *self[1:]) if changes else self

    def under(self, operation: Operation) -> "View":
        view = self.transposed() if transposes(operation) else self
        return view.conjugated(operation is Operation.CONJUGATE_TRANSPOSED)

    def triangle(self, fill: Fill, reach: int = EVERY_DIAGONAL) -> "View":
        if fill is Fill.FULL:
            return self
        below, above = (reach, 0) if fill is Fill.LOWER else (0, reach)
        return View(self.form | Form.BANDED, *self[1:5], below, above)


ABSENT = View()


def transposes(operation: Operation) -> bool:
    return operation is not Operation.PLAIN


def form_of(element: Element) -> int:
    return element | ELEMENT_BYTES[element] << Form.SIZE_SHIFT


def scalar(element: Element, pointer: int, is_on_device: bool, count: int = 1) -> View:
    """The host's is read now, and the device's when the work runs."""
    require(pointer)
    if is_on_device:
        return View(form_of(element), pointer)
    return _inline(element, ctypes.string_at(pointer, count * ELEMENT_BYTES[element]))


def _inline(element: Element, data: bytes) -> View:
    return View(form_of(element) | Form.INLINE, *_WORDS.unpack(data.ljust(_WORDS.size, b"\0")))


ZERO, ONE = _inline(Element.I8, b"\0"), _inline(Element.I8, b"\1")
