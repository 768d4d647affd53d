"""Texture fetches, as calls of built-ins that read the object's descriptor."""

import math
from collections.abc import Callable

from runtime.texture_record import FACES
from translator.builtins import compile_builtin, sampling
from translator.errors import TranslationError
from translator.ir import F32, Op
from translator.lower.emitter import Emitter
from translator.lower.forms import S32, TYPES, Form
from translator.lower.images import READ_ONLY, Position
from translator.lower.rules import rule
from translator.lower.terms import Cell, Code, Term

_FLAT = "1d|2d|3d|a1d|a2d"
_RESULT = "v4 u32|s32|f32"
_FLOAT = TYPES["f32"]

Fetch = Callable[[Code, Position, list[Term]], list[Term]]
"""Gives four channels from a position and the instruction's further operands."""


@rule(f"tex [base] {_FLAT} {_RESULT} s32")
def fetch(code: Emitter, form: Form, d: str, operand: str) -> None:
    position = Position.read(code, form, operand, S32)
    x, y, z = _padded(position.coordinates)
    if position.layer is not None:
        z = _call(code, sampling.layer_slice, position.descriptor, position.layer, 1)[0]
    _write(code, form, d, _call(code, sampling.fetch, position.descriptor, x, y, z))


@rule(f"tex [base] {_FLAT}|cube|acube {_RESULT} f32")
@rule(f"tex level {_FLAT}|cube|acube {_RESULT} f32")
def sample(code: Emitter, form: Form, d: str, operand: str, level: str = "") -> None:
    if bool(level) != ("level" in form):
        raise TranslationError(f"{form.opcode} is not supported with these operands")

    def build(code: Code, position: Position, given: list[Term]) -> list[Term]:
        detail = given[0] if given else code.constant(-math.inf, F32)
        return _call(code, sampling.sample, position.descriptor, *_locate(form, position), detail)

    _through_helper(code, form, d, operand, [code.read(level, _FLOAT)] if level else [], build)


@rule(f"tex grad {_FLAT} {_RESULT} f32")
def sample_gradient(code: Emitter, form: Form, d: str, operand: str, dx: str, dy: str) -> None:
    def build(code: Code, position: Position, steps: list[Term]) -> list[Term]:
        detail = _call(code, sampling.gradient_detail, position.descriptor, *steps)
        return _call(code, sampling.sample, position.descriptor, *_locate(form, position), *detail)

    across, down = (_padded(code.read_all(step, _FLOAT)[:3]) for step in (dx, dy))
    _through_helper(code, form, d, operand, across + down, build)


@rule(f"tld4 r|g|b|a 2d|a2d|cube|acube {_RESULT} f32")
def gather(code: Emitter, form: Form, d: str, operand: str) -> None:
    def build(code: Code, position: Position, _: list[Term]) -> list[Term]:
        _dimensions, x, y, _z, slice = _locate(form, position)
        channel = form.choice({"r": 0, "g": 1, "b": 2, "a": 3})
        return _call(code, sampling.gather, position.descriptor, channel, x, y, slice)

    _through_helper(code, form, d, operand, [], build)


def _locate(form: Form, position: Position) -> list[Term]:
    """The number of dimensions to filter in, three coordinates, and the slice."""
    descriptor, layer, coordinates = position
    code, cube = descriptor.code, "cube" in form or "acube" in form
    slice = code.constant(0)
    if cube:
        *coordinates, slice = _call(code, sampling.cube_face, *coordinates)
    if layer is not None:
        slice += _call(code, sampling.layer_slice, descriptor, layer, FACES if cube else 1)[0]
    return [code.constant(len(coordinates)), *_padded(coordinates), slice]


def _padded(coordinates: list[Term]) -> list[Term]:
    return coordinates + [coordinates[0].like(0)] * (3 - len(coordinates))


def _through_helper(
    code: Emitter, form: Form, d: str, operand: str, further: list[Term], build: Fetch
) -> None:
    """One function serves all of a kernel's fetches of a form, and is inlined if they are few.

    It takes a warp's objects in turn, nearly always one. So the descriptor is known to be uniform
    even where the function stays a function, and its fields are read and tested once a warp.
    """
    descriptor, layer, coordinates = Position.read(code, form, operand, _FLOAT)

    def each_object(parameters: list[Term]) -> list[Term]:
        own, own_layer, *rest = parameters
        inner, count = own.code, len(coordinates)
        channels = [Cell(inner.constant(0)) for _ in range(4)]
        with inner.loop() as leave_if:
            shared = inner.op(Op.FIRST_ACTIVE, own)
            with inner.when((served := shared.eq(own)).value):
                position = Position(shared, None if layer is None else own_layer, rest[:count])
                for cell, term in zip(channels, build(inner, position, rest[count:]), strict=True):
                    cell.set(term)
            leave_if(served)
        return [cell.get() for cell in channels]

    arguments = [descriptor, code.constant(0) if layer is None else layer, *coordinates, *further]
    name = ".".join([form.name, *form.modifiers])
    _write(code, form, d, code.helper(name, arguments, each_object))


def _call(code: Code, builtin: object, *arguments: Term | int) -> list[Term]:
    """CUDA lets no kernel write what it fetches from, so every load is of constant memory."""
    if builtin not in code.library:
        compiled = code.library[builtin] = compile_builtin(builtin)
        for function in compiled.reachable():
            for instruction in function.instructions():
                if instruction.op is Op.LOAD:
                    instruction.attr = READ_ONLY
    terms = [each if isinstance(each, Term) else code.constant(each) for each in arguments]
    return code.invoke(code.library[builtin], terms)


def _write(code: Emitter, form: Form, d: str, channels: list[Term]) -> None:
    if "|" in d:
        raise TranslationError(f"{form.opcode} is not supported (it asks about a sparse texture)")
    code.write_all(d, [channel.bitcast(form.type.ir) for channel in channels])
