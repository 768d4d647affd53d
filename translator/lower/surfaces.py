"""Loads and stores through surface objects. Their x counts bytes, whatever the array's format."""

from runtime.kernel_record import Fault
from translator.ir import I1, I64, Access, Op, Space
from translator.lower.emitter import Emitter
from translator.lower.forms import S32, Form
from translator.lower.images import Position, field
from translator.lower.rules import rule
from translator.lower.terms import Place, Term

_ACCESS = "b 1d|2d|3d|a1d|a2d [v2|v4] b8|b16|b32|b64 trap|clamp|zero"


def _locate(code: Emitter, form: Form, operand: str) -> tuple[Place, Term]:
    """The nearest place within the surface, and whether the access is to happen."""
    descriptor, layer, coordinates = Position.read(code, form, operand, S32)
    size = form.type.size * form.length
    row_bytes = field(descriptor, "width") << field(descriptor, "texel_shift")
    axes = [(coordinates[0] & -size, row_bytes - size & -size, code.constant(1))]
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
    place, wanted = _locate(code, form, operand)
    code.write_all(d, [wanted.select(term, 0) for term in place.load(form.type.ir, form.length)])


@rule(f"sust [wb|cg|cs|wt] {_ACCESS}")
def store(code: Emitter, form: Form, operand: str, source: str) -> None:
    terms = code.read_all(source, form.type, form.length)
    place, wanted = _locate(code, form, operand)
    with code.guarded(wanted):
        place.store(*terms)
