"""The annotations with which an entry point declares its C parameters.

| Annotation | In C | The function gets |
|---|---|---|
| `i32`, `u32`, `u64`, `Pointer` | A number or an address | An `int` |
| An `IntEnum` | An `int` | The member. Annotate it with the `Status` for other numbers |
| `str` | `const char *` | The text |
| A class of the core | Its handle, or a device's ordinal | The object |
| A `Record` | A pointer to the structure | The record, in the caller's memory |
| `Value[Record]` | The structure itself | The record |
| `Ref[T]`, `OptionalRef[T]` | `T *` | Something to `get` and `set` |
| `Current`, `Caller`, `System` | Nothing | What the call implies |

`X | None` also takes a null pointer. A result `Out[T]`, or a tuple of them, stands for pointer
parameters that come before all others. Any other result is returned instead of a status.
"""

import ctypes
from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

from runtime.core.contexts import Context
from runtime.core.handles import Handled
from runtime.native import Record
from runtime.status import require

T = TypeVar("T")
R = TypeVar("R", bound=Record)

OUT, BY_VALUE, IMPLIED, ADDRESS = "out", "by value", "implied", "address"

Pointer = Annotated[int, ctypes.c_uint64, ADDRESS]
Out = Annotated[T, OUT]
Value = Annotated[T, BY_VALUE]
Current = Annotated[Context, IMPLIED]
"""The calling thread's context, which has not failed."""


class Ref(Generic[T]):
    """A pointer to a number or a handle, or to an array of them."""

    def __init__(self, address: int, kind: Any) -> None:
        self.address = address
        self._kind = kind

    def __bool__(self) -> bool:
        return self.address != 0

    def get(self) -> int:
        return self.get_all(1)[0]

    def get_all(self, count: int) -> list[int]:
        return list((self._kind * count).from_address(self.address)) if count else []

    def set(self, value: T | None) -> None:
        self.set_all([value])

    def set_all(self, values: Sequence[T | None]) -> None:
        if self.address:
            (self._kind * len(values)).from_address(self.address)[:] = list(map(as_word, values))


class OptionalRef(Ref[T]):
    """It may be null, and then ignores what is set."""


def as_word(value: object) -> Any:
    return value.handle if isinstance(value, Handled) else value or 0


def overwrite(target: R, value: R) -> None:
    ctypes.memmove(ctypes.addressof(target), ctypes.addressof(value), ctypes.sizeof(value))


def records_at(kind: type[R], start: int, count: int) -> list[R]:
    require(start or not count)
    return [kind.at(start + n * ctypes.sizeof(kind)) for n in range(count)]


def write_text(buffer: int, size: int, text: str) -> int:
    """Write as much as fits, with a terminator, and give its length."""
    data = text.encode(errors="surrogateescape")[: max(size - 1, 0)]
    ctypes.memmove(buffer, data + b"\0", min(len(data) + 1, size))
    return len(data)


def lasting_text(text: str) -> int:
    """The address of a C string that is never freed."""
    if text not in _lasting:
        _lasting[text] = ctypes.create_string_buffer(text.encode(errors="surrogateescape"))
    return ctypes.addressof(_lasting[text])


_lasting: dict[str, Any] = {}
