"""Loads, stores and transposes of matrix fragments."""

from collections.abc import Iterator
from typing import NamedTuple

from translator.errors import TranslationError
from translator.ir import I16, I32, Access, Op, Space, Type
from translator.lower.emitter import Emitter
from translator.lower.forms import U32, Form, PtxType
from translator.lower.fragments import Fragment, group_and_member
from translator.lower.memory import access_of
from translator.lower.rules import rule
from translator.lower.terms import Place, Term, join
from translator.lower.warp import ALL_LANES, shuffle

_ROWS = "sync aligned m8n8 x1|x2|x4 [trans] [shared|shared::cta] b16"
_TILE = "sync [aligned] row|col [global|shared|shared::cta]"
_K16 = "m16n16k16|m8n32k16|m32n8k16"
_ACCUMULATORS = (
    f"{_K16} f16|f32|s32",
    "m16n16k8 f32",
    "m8n8k4 f64",
    "m8n8k32|m8n8k128 s32",
)

Pieces = tuple[list[Place], Type]
"""Where the parts of one register lie in memory, and their type."""


class RowLoad(NamedTuple):
    """What a function that does `ldmatrix` means. It takes an address in shared memory."""

    transposed: bool


def _row_start(code: Emitter, form: Form, address: str) -> Term:
    start, access = code.place(address, access_of(form))
    is_generic = access.space is Space.GENERIC
    return code.op(Op.FROM_GENERIC, start, attr=Space.SHARED) if is_generic else start


def _row_pieces(form: Form, start: Term) -> Iterator[Pieces]:
    """Each eight lanes give the addresses of one 8x8 matrix's rows."""
    group, member = group_and_member(start.code)
    if "trans" in form:
        rows, offset, type = [member * 2, member * 2 + 1], group * 2, I16
    else:
        rows, offset, type = [group], member * 4, I32
    for matrix in range(form.choice({"x1": 1, "x2": 2, "x4": 4})):
        starts = (shuffle(start, row + 8 * matrix) for row in rows)
        yield [Place(row + offset, Access(Space.SHARED)) for row in starts], type


def _tile_pieces(code: Emitter, form: Form, address: str, stride: str) -> Iterator[Pieces]:
    fragment = Fragment.of(form, "a" if "a" in form else "b" if "b" in form else "c", form.type)
    along_rows = ("row" in form) != ("b" in form)
    if not along_rows and form.type.bits < 8:
        raise TranslationError(f"{form.opcode} needs A by rows and B by columns")
    if stride:
        pitch = code.read(stride, U32) * form.type.bits >> 3
    else:
        line = fragment.columns if along_rows else fragment.rows
        pitch = code.constant(line * fragment.type.bits // 8)

    def distance(rows: Term, columns: Term) -> Term:
        lines, elements = (rows, columns) if along_rows else (columns, rows)
        return lines * pitch + (elements * fragment.type.bits >> 3)

    group, member = group_and_member(code)
    first = code.place(address, access_of(form)).offset(distance(group, member * fragment.run))
    code.op(Op.WARP_SYNC, ALL_LANES)
    for start in range(0, fragment.length, fragment.per_register):
        indexes = range(start, start + (1 if along_rows else fragment.per_register))
        offsets = (distance(*map(code.constant, fragment.position(index))) for index in indexes)
        type = fragment.register_type if along_rows or len(indexes) == 1 else fragment.type
        yield [first.offset(offset) for offset in offsets], type.ir


def _load(registers: Iterator[Pieces]) -> list[Term]:
    return [join([place.load(type)[0] for place in places]) for places, type in registers]


def _store(code: Emitter, source: str, type: PtxType, registers: list[Pieces]) -> None:
    words = code.read_all(source, type, len(registers))
    for word, (places, part_type) in zip(words, registers, strict=True):
        for place, part in zip(places, word.split(part_type), strict=True):
            place.store(part)
    code.op(Op.WARP_SYNC, ALL_LANES)


@rule(f"ldmatrix {_ROWS}")
def load_rows(code: Emitter, form: Form, d: str, address: str) -> None:
    start = _row_start(code, form, address)
    code.write_all(d, code.helper(form.opcode, [start], lambda at: _load(_row_pieces(form, *at))))
    function = code.library[form.opcode]
    function.meaning, function.always_inline = RowLoad("trans" in form), True


@rule(f"stmatrix {_ROWS}")
def store_rows(code: Emitter, form: Form, address: str, source: str) -> None:
    _store(code, source, U32, list(_row_pieces(form, _row_start(code, form, address))))


@rule("movmatrix sync aligned m8n8 trans b16")
def transpose(code: Emitter, form: Form, d: str, a: str) -> None:
    group, member = group_and_member(code)
    word = code.read(a, U32)
    pairs = (shuffle(word, (member * 2 + row) * 4 + (group >> 1)) for row in range(2))
    code.write(d, join([(pair >> (group & 1) * 16).resize(I16) for pair in pairs]))


@rule(f"wmma load a|b {_TILE} {_K16} f16|bf16|s8|u8")
@rule(f"wmma load a|b {_TILE} m16n16k8 tf32")
@rule(f"wmma load a|b {_TILE} m8n8k4 f64")
@rule(f"wmma load a|b {_TILE} m8n8k32 s4|u4")
@rule(f"wmma load a|b {_TILE} m8n8k128 b1")
def load_tile(code: Emitter, form: Form, d: str, address: str, stride: str = "") -> None:
    words = _load(_tile_pieces(code, form, address, stride))
    repeats = 8 // len(words) if form.type.name == "f16" and "c" not in form else 1
    code.write_all(d, words * repeats)  # An f16 operand has 8 registers, whatever its shape.


def store_tile(code: Emitter, form: Form, address: str, source: str, stride: str = "") -> None:
    type = Fragment.of(form, "d", form.type).register_type
    _store(code, source, type, list(_tile_pieces(code, form, address, stride)))


for _accumulator in _ACCUMULATORS:
    rule(f"wmma load c {_TILE} {_accumulator}")(load_tile)
    rule(f"wmma store d {_TILE} {_accumulator}")(store_tile)
