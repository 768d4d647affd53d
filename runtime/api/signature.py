"""Reads an entry point's annotations, and calls it with the arguments of a C call.

All of this happens at a function's first call, since a program uses few of them.
"""

import ctypes
import struct
from collections.abc import Callable
from enum import IntEnum
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from runtime import libc
from runtime.api.caller import Caller
from runtime.api.entry import FLOAT_OFFSETS, REGISTER_WORDS
from runtime.api.parameters import BY_VALUE, IMPLIED, OUT, OptionalRef, Ref, as_word
from runtime.core.contexts import Context
from runtime.core.devices import Device, System
from runtime.core.events import Event
from runtime.core.functions import Function
from runtime.core.handles import Handled
from runtime.core.modules import Module
from runtime.core.streams import Stream
from runtime.native import Record
from runtime.status import CudaError, Status, require

Converter = Callable[[Any, Caller], object]

_MEMORY = (ctypes.c_char * (1 << 62)).from_address(0)
"""The whole process, as a buffer whose offsets are addresses."""


class Parameter(NamedTuple):
    name: str
    kind: type
    """The class that the function gets, or gives."""
    word: Any
    """The ctypes type of the argument, or for an output and a `Ref`, of what it points at."""
    marks: tuple[object, ...]
    nullable: bool
    offset: int = 0
    """Where the argument is in the call's frame."""

    @property
    def is_implied(self) -> bool:
        return IMPLIED in self.marks or self.kind in (Caller, System)

    @property
    def is_indirect(self) -> bool:
        return OUT in self.marks or issubclass(self.kind, Ref)

    @property
    def is_float(self) -> bool:
        return self.kind is float and not self.is_indirect


def parameters_of(function: Callable[..., object]) -> list[Parameter]:
    """In C's order, the outputs first, with the implied ones among them."""
    namespace = function.__globals__
    annotations = {name: eval(text, namespace) for name, text in function.__annotations__.items()}
    result = annotations.pop("return")
    results = get_args(result) if get_origin(result) is tuple else (result,)
    outputs = [_read("out", each) for each in results if OUT in getattr(each, "__metadata__", ())]
    if len(outputs) > 1:
        outputs = [output._replace(name=f"out{n + 1}") for n, output in enumerate(outputs)]
    return _place(outputs + [_read(name, each) for name, each in annotations.items()])


def adapt(function: Callable[..., Any]) -> Callable[[Caller], int]:
    """Gives what the C function should return, unless it raises."""
    parameters = parameters_of(function)
    unpack = struct.Struct(_layout(parameters)).unpack_from
    stores = [struct.Struct(each.word._type_).pack_into for each in parameters if OUT in each.marks]
    converters = [
        (position, converter)
        for position, each in enumerate(parameters)
        if (converter := _converter(each))
    ]
    outputs = len(stores)

    def adapted(caller: Caller) -> int:
        values = list(unpack(_MEMORY, caller.frame))
        for position, convert in converters:
            values[position] = convert(values[position], caller)
        if not outputs:
            return function(*values) or 0
        if 0 in values[:outputs]:
            raise CudaError(Status.INVALID_VALUE)
        results = function(*values[outputs:])
        for position, result in enumerate(results if outputs > 1 else (results,)):
            stores[position](_MEMORY, values[position], as_word(result))
        return 0

    return adapted


def _read(name: str, annotation: Any) -> Parameter:
    marks: tuple[object, ...] = ()
    if get_origin(annotation) is Annotated:
        annotation, marks = get_args(annotation)[0], get_args(annotation)[1:]
    nullable = get_origin(annotation) in (Union, UnionType)
    if nullable:
        (annotation,) = set(get_args(annotation)) - {NoneType}
    if get_origin(annotation) in (Ref, OptionalRef):
        target = _read(name, get_args(annotation)[0])
        return target._replace(kind=Ref, nullable=get_origin(annotation) is OptionalRef)
    small = annotation is Device or issubclass(annotation, IntEnum)
    default = ctypes.c_int32 if small else ctypes.c_uint64
    word = next((mark for mark in marks if isinstance(mark, type)), default)
    return Parameter(name, annotation, word, marks, nullable)


def _place(parameters: list[Parameter]) -> list[Parameter]:
    """By the System V convention. No structure that CUDA passes by value holds a float."""
    registers, stack = 0, REGISTER_WORDS
    floats = iter(FLOAT_OFFSETS)
    placed = []
    for parameter in parameters:
        by_value = BY_VALUE in parameter.marks
        words = -(-ctypes.sizeof(parameter.kind) // 8) if by_value else 1 - parameter.is_implied
        if parameter.is_float:
            placed.append(parameter._replace(offset=next(floats)))
        elif words <= 2 and registers + words <= REGISTER_WORDS:
            placed.append(parameter._replace(offset=8 * registers))
            registers += words
        else:
            placed.append(parameter._replace(offset=8 * stack))
            stack += words
    return placed


def _layout(parameters: list[Parameter]) -> str:
    """A `struct` format with a value for each. Those that are no single word get an empty one."""
    layout = ""
    for parameter in parameters:
        if parameter.is_implied or parameter.is_float or BY_VALUE in parameter.marks:
            layout += "0s"
        else:
            code = "Q" if parameter.is_indirect else parameter.word._type_
            layout += f"{parameter.offset - struct.calcsize(layout)}x{code}"
    return layout


def _converter(parameter: Parameter) -> Converter | None:
    kind = parameter.kind
    if OUT in parameter.marks or kind is int:
        return None
    if parameter.is_implied:
        return _IMPLIED.get(kind, lambda _, caller: kind(caller))
    if parameter.is_float:
        return lambda _, caller: parameter.word.from_address(caller.frame + parameter.offset).value
    if BY_VALUE in parameter.marks and issubclass(kind, Record):
        return lambda _, caller: kind.at(caller.frame + parameter.offset)
    if kind is Ref:
        nullable = parameter.nullable
        return lambda word, _: Ref(word if nullable else _not_null(word), parameter.word)
    refusal = next((mark for mark in parameter.marks if isinstance(mark, Status)), None)
    convert = _converter_to(kind, refusal or Status.INVALID_VALUE)
    if parameter.nullable:
        return lambda word, caller: convert(word, caller) if word else None
    return convert


def _converter_to(kind: Any, refusal: Status) -> Converter:
    if kind in _SPECIAL:
        return _SPECIAL[kind]
    if issubclass(kind, Handled):
        return lambda handle, _: kind.of(handle)
    if issubclass(kind, Record):
        return lambda pointer, _: kind.at(_not_null(pointer))
    members = {member.value: member for member in kind}

    def member(number: int, _: Caller) -> object:
        require(number in members, refusal)
        return members[number]

    return member


def _not_null(pointer: int) -> int:
    require(pointer)
    return pointer


def _in_sound_context(kind: type[Event | Module]) -> Converter:
    def convert(handle: int, caller: Caller) -> object:
        found = kind.of(handle)
        caller.check(found.context)
        return found

    return convert


_IMPLIED: dict[type, Converter] = {
    Caller: lambda _, caller: caller,
    Context: lambda _, caller: caller.context(),
    System: lambda _, caller: caller.system(),
}
_SPECIAL: dict[type, Converter] = {
    str: lambda pointer, _: libc.text_at(_not_null(pointer)),
    Device: lambda ordinal, caller: caller.system().device(ordinal),
    Event: _in_sound_context(Event),
    Function: lambda handle, caller: caller.function(handle),
    Module: _in_sound_context(Module),
    Stream: lambda handle, caller: caller.stream(handle),
}
