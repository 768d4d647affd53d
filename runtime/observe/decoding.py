"""Shows a call's arguments by name, from the annotations of its implementation."""

import ctypes
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any

from runtime.api.calls import IMPLEMENTATIONS
from runtime.api.error_names import error_name
from runtime.api.parameters import ADDRESS, BY_VALUE
from runtime.api.signature import Parameter, parameters_of
from runtime.api.table import CUDA, CUDART, Export
from runtime.core.handles import Handled
from runtime.native import Record
from runtime.observe.events import Event

Read = Callable[[int, int], bytes]
"""Gives so many bytes from an address of the traced process, or fewer if they cannot be had."""

_LONGEST_TEXT = 256


def describe_call(export: Export, frame: bytes, result: int, read: Read) -> Event:
    """`frame` holds the arguments as words. Outputs are read too, so the call must have ended."""
    parameters, gives_status = _signature(export.meaning)
    succeeded = gives_status and result == 0
    details = {each.name: _show(each, frame, read, succeeded) for each in parameters}
    status = _status_name(export, result) if gives_status else None
    return {**details, "result": status or result}


def _status_name(export: Export, result: int) -> str | None:
    if export.library in (CUDART, CUDA):
        return error_name(result, export.library == CUDA)
    return f"{export.library} error {result}" if result else "success"


@cache
def _signature(meaning: str) -> tuple[list[Parameter], bool]:
    function = IMPLEMENTATIONS.get(meaning)
    if function is None:
        return [], True
    parameters = [
        each for each in parameters_of(function) if not (each.is_implied or each.is_float)
    ]
    return parameters, function.__annotations__["return"] not in ("Pointer", "u64")


def _show(parameter: Parameter, frame: bytes, read: Read, succeeded: bool) -> object:
    kind, data = parameter.kind, frame[parameter.offset :]
    if BY_VALUE in parameter.marks:
        return _show_record(kind, data)
    if not parameter.is_indirect and kind is not str and not issubclass(kind, Record):
        return _show_word(parameter, data)
    pointer = int.from_bytes(data[:8], "little")
    shown: object = None
    if pointer and kind is str:
        shown = read(pointer, _LONGEST_TEXT).partition(b"\0")[0].decode(errors="replace")
    elif pointer and not parameter.is_indirect:
        shown = _show_record(kind, read(pointer, ctypes.sizeof(kind)))
    elif pointer and succeeded:
        shown = _show_word(parameter, read(pointer, ctypes.sizeof(parameter.word)))
    return hex(pointer) if shown in (None, "") else shown


def _show_word(parameter: Parameter, data: bytes) -> object:
    if len(data) < ctypes.sizeof(parameter.word):
        return None
    value, kind = parameter.word.from_buffer_copy(data).value, parameter.kind
    if issubclass(kind, IntEnum):
        return next((member.name for member in kind if member == value), value)
    return hex(value) if ADDRESS in parameter.marks or issubclass(kind, Handled) else value


def _show_record(kind: Any, data: bytes) -> object:
    return _fields(kind.from_buffer_copy(data)) if len(data) >= ctypes.sizeof(kind) else None


def _fields(value: Any) -> object:
    if isinstance(value, ctypes.Array):
        return bytes(value).hex()
    if not isinstance(value, Record):
        return value
    return {name: _fields(getattr(value, name)) for name in type(value).__annotations__}
