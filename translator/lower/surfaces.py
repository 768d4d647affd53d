"""Accesses through surface objects. With `.b` their x counts bytes, and with `.p` texels."""

from runtime.kernel_record import Fault
from runtime.texture_record import Channel
from translator.builtins.texels import write_texel
from translator.ir import I1, I64, Access, Op, Order, Space
from translator.lower import atomics
from translator.lower.emitter import Emitter
from translator.lower.forms import S32, Form
from translator.lower.images import Position, field
from translator.lower.rules import rule
from translator.lower.terms import Place, Term

_WHERE = "1d|2d|3d|a1d|a2d trap|clamp|zero"
_ACCESS = f"b {_WHERE} [v2|v4] b8|b16|b32|b64"


def _locate(code: Emitter, form: Form, position: Position) -> tuple[Place, Term]:
    """The nearest place within the surface, and whether the access is to happen."""
    descriptor, layer, coordinates = position
    width, shift = field(descriptor, "width"), field(descriptor, "texel_shift")
    if "p" in form:
        axes = [(coordinates[0], width - 1, 1 << shift)]
    else:
        size = form.type.size * form.length
        axes = [(coordinates[0] & -size, (width << shift) - size & -size, code.constant(1))]
    others = dict(zip(("height", "depth"), coordinates[1:], strict=False))
    if layer is not None:
        others["depth"] = layer
    for extent, index in others.items():
        pitch = field(descriptor, "row_pitch" if extent == "height" else "slice_pitch")
        axes.append((index, field(descriptor, extent) - 1, pitch))
    offset, inside = code.constant(0), code.constant(1, I1)
    for index, last, pitch in axes:
        offset += index.min(last).max(0) * pitch
        inside &= (index >= 0) & (index <= last)
    if "trap" in form:
        with code.guarded(~inside):
            code.op(Op.TRAP, attr=Fault.ILLEGAL_ADDRESS)
    place = Place(field(descriptor, "start") + offset.resize(I64), Access(Space.GLOBAL))
    return place, inside if "zero" in form else code.constant(1, I1)


@rule(f"suld [ca|cg|cs|cv] {_ACCESS}")
def load(code: Emitter, form: Form, d: str, operand: str) -> None:
    place, wanted = _locate(code, form, Position.read(code, form, operand, S32))
    code.write_all(d, [wanted.select(term, 0) for term in place.load(form.type.ir, form.length)])


@rule(f"sust [wb|cg|cs|wt] {_ACCESS}")
def store(code: Emitter, form: Form, operand: str, source: str) -> None:
    terms = code.read_all(source, form.type, form.length)
    place, wanted = _locate(code, form, Position.read(code, form, operand, S32))
    with code.guarded(wanted):
        place.store(*terms)


@rule(f"sust p {_WHERE} [v2|v4] b32")
def store_formatted(code: Emitter, form: Form, operand: str, source: str) -> None:
    """A channel that the instruction has no value for gets 0."""
    words = code.read_all(source, form.type, form.length) + [code.constant(0)] * (4 - form.length)
    position = Position.read(code, form, operand, S32)
    place, wanted = _locate(code, form, position)
    with code.guarded(wanted):
        code.call_builtin(write_texel, [position.descriptor, place.address, *words])


@rule(f"sured b add|min|max|and|or {_WHERE} b32|u32|s32|b64|u64|s64")
@rule(f"sured p add|min|max|and|or {_WHERE} b32|b64")
def reduce(code: Emitter, form: Form, operand: str, source: str) -> None:
    value, position = code.read(source, form.type), Position.read(code, form, operand, S32)
    place, wanted = _locate(code, form, position)
    place = Place(place.address, Access(Space.GLOBAL, Order.RELAXED))
    signed = code.constant(form.type.signed, I1)
    if "p" in form:
        signed = field(position.descriptor, "channel").eq(Channel.SIGNED)
    for kinds, applies in ((atomics.SIGNED_KINDS, signed), (atomics.KINDS, ~signed)):
        with code.guarded(wanted & applies):
            place.atomic(form.choice(kinds), value)
