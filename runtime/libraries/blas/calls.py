"""Declares cuBLAS's routines from lines of text, and reads their operands with cuBLAS's checks.

A line is a name and its parameters after the handle, as in `{S,D}scal: n alpha x incx`. A
parameter's name gives its C type, which `Call` declares. Each routine also gets its `_64` twin.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Annotated

from runtime.api.caller import Caller
from runtime.api.declare import IMPLEMENTATIONS
from runtime.api.parameters import Pointer
from runtime.core.streams import Stream
from runtime.libraries.blas import views
from runtime.libraries.blas.handles import Handle, Switch
from runtime.libraries.blas.views import COMPLEX, EVERY_DIAGONAL, Fill, Operation, View
from runtime.libraries.symbols import expand
from runtime.library_records import Element, Form
from runtime.native import i32, i64
from runtime.status import Status, require

Size = i32
"""`i64` in a `_64` twin."""
Type = Annotated[Element, Status.NOT_SUPPORTED]
Routine = Callable[["Call"], None]

_TYPES = Element.F32, Element.F64, Element.C32, Element.C64, Element.F16, Element.BF16
_ELEMENTS = dict(zip("SDCZHT", _TYPES, strict=True))
_LETTER = re.compile(r"(?:I|[SD](?=[cz](?:asum|nrm2)))?(.)")
"""Finds the type of the operands in names like `Sgemm`, `Izamax` and `Scnrm2`."""


class Side(IntEnum):
    LEFT = 0
    RIGHT = 1


class Call:
    """The arguments of one call. One that its routine does not have keeps the default."""

    caller: Caller
    handle: Handle
    side: Side = Side.LEFT
    fill: Fill = Fill.FULL
    unit: Switch = Switch.OFF
    transa: Operation = Operation.PLAIN
    transb: Operation = Operation.PLAIN
    m: Size = 0
    n: Size = 0
    k: Size = 0
    below: Size = 0
    above: Size = 0
    reach: Size = EVERY_DIAGONAL
    batches: Size = 1
    alpha: Pointer = 0
    beta: Pointer = 0
    result: Pointer = 0
    a: Pointer = 0
    b: Pointer = 0
    c: Pointer = 0
    x: Pointer = 0
    y: Pointer = 0
    lda: Size = 0
    ldb: Size = 0
    ldc: Size = 0
    incx: Size = 0
    incy: Size = 0
    a_stride: i64 = 0
    b_stride: i64 = 0
    c_stride: i64 = 0
    x_stride: i64 = 0
    y_stride: i64 = 0
    a_type: Type
    b_type: Type
    c_type: Type
    x_type: Type
    y_type: Type
    alpha_type: Type
    result_type: Type
    execution: Type
    compute: i32 = 0
    algorithm: i32 = 0
    size: Size
    pivots: Pointer
    queue: Stream
    groups: Size
    group_sizes: Pointer
    transas: Pointer
    transbs: Pointer
    ms: Pointer
    ns: Pointer
    ks: Pointer
    ldas: Pointer
    ldbs: Pointer
    ldcs: Pointer

    def __init__(self, name: str, parameters: list[str], values: tuple[object, ...]) -> None:
        self.name = name
        """Without `cublas` and `_64`."""
        vars(self).update(zip(parameters, values, strict=True))
        require(min(self.below, self.above, self.reach, self.batches) >= 0)

    def has(self, parameter: str) -> bool:
        return parameter in vars(self)

    @property
    def stream(self) -> Stream:
        return self.caller.stream(self.handle.stream)

    @property
    def element(self) -> Element:
        """The type that the routine's name gives."""
        return _element_in(self.name)

    @property
    def is_wide(self) -> bool:
        return self.caller.export.symbol.endswith("_64")

    @property
    def is_hermitian(self) -> bool:
        return self.name[1] == "h"

    def type_of(self, operand: str) -> Element:
        found: Element | None = vars(self).get(f"{operand}_type")
        return self.element if found is None else found

    def scalar(self, name: str, element: Element, count: int = 1) -> View:
        return views.scalar(element, getattr(self, name), bool(self.handle.device_pointers), count)

    def vector(self, name: str, length: int) -> View:
        """As a column. With a negative step, its first entry is the last in memory."""
        step = getattr(self, f"inc{name}")
        return self._view(name, min(step, 0) * (1 - length), step, 0)

    def matrix(
        self, name: str, rows: int, columns: int, operation: Operation = Operation.PLAIN
    ) -> View:
        """It has that shape after the operation."""
        step = getattr(self, f"ld{name}")
        require(min(rows, columns) >= 0)
        require(step >= max(columns if views.transposes(operation) else rows, 1))
        return self._view(name, 0, 1, step).under(operation)

    def band(self, below: int, above: int) -> View:
        """The matrix a, each of whose diagonals is stored as a row."""
        require(self.lda > below + above)
        view = self._view("a", above, 1, self.lda - 1)
        return view._replace(form=view.form | Form.BANDED, below=below, above=above)

    def triangle(self, name: str, side: int) -> View:
        """Half a square matrix, in full, band or packed storage, as the parameters imply."""
        require(side >= 0 and self.fill is not Fill.FULL)
        is_lower = self.fill is Fill.LOWER
        if self.has("reach"):
            view = self.band(self.reach * is_lower, self.reach * (not is_lower))
        elif self.has(f"ld{name}"):
            view = self.matrix(name, side, side).triangle(self.fill)
        else:
            packing = Form.PACKED_LOWER if is_lower else Form.PACKED_UPPER
            view = self._view(name, 0, 1, side * is_lower).having(packing).triangle(self.fill)
        is_hermitian = self.is_hermitian and view.element in COMPLEX
        return view.having(Form.UNIT_DIAGONAL * self.unit | Form.HERMITIAN * is_hermitian)

    def _view(self, name: str, first: int, row_step: int, column_step: int) -> View:
        form, start = views.form_of(self.type_of(name)), getattr(self, name)
        if self.has("batches") and not self.has(f"{name}_stride"):
            return View(form | Form.INDIRECT, start, row_step, column_step, first)
        start += first * (form >> Form.SIZE_SHIFT)
        return View(form, start, row_step, column_step, getattr(self, f"{name}_stride"))


def routines(
    *lines: str, has_handle: bool = True, has_wide_twins: bool = True
) -> Callable[[Routine], Routine]:
    def declare(routine: Routine) -> Routine:
        for line in lines:
            pattern, _, listed = line.partition(":")
            parameters = ["caller", *["handle"] * has_handle, *listed.split()]
            for name in expand(pattern):
                IMPLEMENTATIONS[f"cublas{name}"] = _entry(routine, name, parameters, "i32")
                if has_wide_twins:
                    IMPLEMENTATIONS[f"cublas{name}_64"] = _entry(routine, name, parameters, "i64")
        return routine

    return declare


def _entry(routine: Routine, name: str, parameters: list[str], size: str) -> Callable[..., None]:
    def entry(*values: object) -> None:
        routine(Call(name, parameters, values))

    kinds = {each: Call.__annotations__[each].replace("Size", size) for each in parameters}
    entry.__annotations__ = {**kinds, "return": "None"}
    return entry


@cache
def _element_in(name: str) -> Element:
    match = _LETTER.match(name)
    assert match
    return _ELEMENTS[match[1].upper()]
