"""Texture fetches, as calls of built-ins that read the object's descriptor."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce

from runtime.texture_record import FACES
from translator.builtins import compile_builtin, sampling
from translator.errors import TranslationError
from translator.ir import F32, I1, Op
from translator.lower.emitter import Emitter
from translator.lower.forms import S32, TYPES, U32, Form, PtxType
from translator.lower.images import READ_ONLY, Position
from translator.lower.narrow_floats import round_narrow_float
from translator.lower.rules import rule
from translator.lower.terms import Cell, Code, Term, join

_FLAT = "1d|2d|3d|a1d|a2d"
_CUBES = "cube|acube"
_RESULT = "v2|v4 u32|s32|f32|f16|f16x2"
_FLOAT = TYPES["f32"]

Fetch = Callable[[Code, Position, list[Term]], list[Term]]
"""Gives four channels from a position and the instruction's further operands."""


@rule(f"tex [base|level] {_FLAT} {_RESULT} s32")
def fetch(code: Emitter, form: Form, d: str, operand: str, *more: str) -> None:
    position = Position.read(code, form, operand, S32)
    level, *offsets = _further(code, form, more if "level" in form else ("0", *more), U32, 1)
    x, y, z = _padded(position.coordinates)
    if position.layer is not None:
        z = _call(code, sampling.layer_slice, position.descriptor, position.layer, 1)[0]
    place = level, code.constant("level" in form, I1), x, y, z, _packed(offsets)
    _write(code, form, d, _call(code, sampling.fetch, position.descriptor, *place))


@rule(f"tex [base|level] {_FLAT}|{_CUBES} {_RESULT} f32")
def sample(code: Emitter, form: Form, d: str, operand: str, *more: str) -> None:
    def build(code: Code, position: Position, given: list[Term]) -> list[Term]:
        detail, *offsets = given if "level" in form else (code.constant(-math.inf, F32), *given)
        return _sample(form, position, detail, offsets)

    further = _further(code, form, more, _FLOAT, int("level" in form))
    _through_helper(code, form, d, operand, further, build)


@rule(f"tex grad {_FLAT}|{_CUBES} {_RESULT} f32")
def sample_gradient(
    code: Emitter, form: Form, d: str, operand: str, dx: str, dy: str, *more: str
) -> None:
    def build(code: Code, position: Position, given: list[Term]) -> list[Term]:
        steps, offsets = [given[:3], given[3:6]], given[6:]
        if _is_cube(form):
            steps = [_call(code, sampling.cube_step, *position.coordinates, *s) for s in steps]
        across, down = map(_padded, steps)
        [detail] = _call(code, sampling.gradient_detail, position.descriptor, *across, *down)
        return _sample(form, position, detail, offsets)

    across, down = (_padded(code.read_all(step, _FLOAT)[:3]) for step in (dx, dy))
    _through_helper(code, form, d, operand, across + down + _further(code, form, more), build)


@rule(f"tld4 r|g|b|a 2d|a2d|{_CUBES} v4 u32|s32|f32 f32")
def gather(code: Emitter, form: Form, d: str, operand: str, *more: str) -> None:
    def build(code: Code, position: Position, offsets: list[Term]) -> list[Term]:
        _dimensions, x, y, _z, slice = _locate(form, position)
        channel, shift = form.choice({"r": 0, "g": 1, "b": 2, "a": 3}), _packed(offsets, bits=6)
        return _call(code, sampling.gather, position.descriptor, channel, x, y, slice, shift)

    _through_helper(code, form, d, operand, _further(code, form, more), build)


def _sample(form: Form, position: Position, detail: Term, offsets: list[Term]) -> list[Term]:
    arguments = position.descriptor, *_locate(form, position), detail, _packed(offsets)
    return _call(detail.code, sampling.sample, *arguments)


def _further(
    code: Emitter, form: Form, operands: Sequence[str], type: PtxType = U32, scalars: int = 0
) -> list[Term]:
    """So many scalars, then the elements of `{offsets}` if there are any."""
    if len(operands) < scalars:
        raise TranslationError(f"{form.opcode} has too few operands")
    terms = [code.read(operand, type) for operand in operands[:scalars]]
    for index, operand in enumerate(operands[scalars:]):
        if index or not (operand.startswith("{") or len(code.elements(operand)) > 1):
            raise TranslationError(f"{form.opcode} is not supported (it compares depths)")
        terms += code.read_all(operand, S32)[: Position.dimensions(form)]
    return terms


def _packed(offsets: list[Term], bits: int = 4) -> Term | int:
    """As the built-ins take them. The hardware reads only so many bits of each."""
    placed = ((x.with_sign().field(0, bits) & 0xFF) << 8 * axis for axis, x in enumerate(offsets))
    return reduce(operator.or_, placed) if offsets else 0


def _is_cube(form: Form) -> bool:
    return "cube" in form or "acube" in form


def _locate(form: Form, position: Position) -> list[Term]:
    """The number of dimensions to filter in, three coordinates, and the slice."""
    descriptor, layer, coordinates = position
    code, cube = descriptor.code, _is_cube(form)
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
    name = ".".join([form.name, *form.modifiers, str(len(further))])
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
    d, _, resident = d.partition("|")
    if form.type.name.startswith("f16"):
        channels = [round_narrow_float(channel.bitcast(F32), form.type) for channel in channels]
    if form.type.name == "f16x2":
        channels = [join(channels[:2]), join(channels[2:])]
    code.write_all(d, [channel.bitcast(form.type.ir) for channel in channels])
    if resident:  # No array is sparse.
        code.write(resident, code.constant(1, I1))
