"""The tensor cores' `D = A * B + C`. Each lane fetches the rows and columns that it needs."""

from functools import cache, partial

from translator.builtins.formats import e4m3_to_float
from translator.errors import TranslationError
from translator.ir import F32, I16, I32, I64, Op, Special
from translator.lower.emitter import Emitter
from translator.lower.forms import ROUNDING, TYPES, U32, Form, PtxType
from translator.lower.fragments import Fragment, Product, group_and_member
from translator.lower.integers import saturate
from translator.lower.logic import LOGIC
from translator.lower.narrow_floats import round_narrow_float, widen_narrow_float
from translator.lower.rules import rule
from translator.lower.terms import Term, join
from translator.lower.warp import shuffle

_MMA = "mma sync aligned row col"
_SPARSE = "mma sp|sp::ordered_metadata sync aligned row col"
_WMMA = "wmma mma sync [aligned] row|col row|col"
_K16 = "m16n16k16|m8n32k16|m32n8k16"
_HALF = "f16|f32 f16 f16 f16|f32"
_BYTE = "[satfinite] s32 s8|u8 s8|u8 s32"
_NIBBLE = "[satfinite] s32 s4|u4 s4|u4 s32"
_BIT = "and|xor popc s32 b1 b1 s32"
_DOUBLE = f"[{ROUNDING}] f64 f64 f64 f64"


@rule(f"{_MMA} m16n8k8|m16n8k16 {_HALF}")
@rule(f"{_MMA} m16n8k8|m16n8k16 f32 bf16 bf16 f32")
@rule(f"{_MMA} m16n8k4|m16n8k8 f32 tf32 tf32 f32")
@rule(f"{_MMA} m16n8k16|m16n8k32 f16|f32 e4m3|e5m2 e4m3|e5m2 f16|f32")
@rule(f"{_MMA} m8n8k4|m16n8k4|m16n8k8|m16n8k16 {_DOUBLE}")
@rule(f"{_MMA} m8n8k16|m16n8k16|m16n8k32 {_BYTE}")
@rule(f"{_MMA} m8n8k32|m16n8k32|m16n8k64 {_NIBBLE}")
@rule(f"{_MMA} m8n8k128|m16n8k128|m16n8k256 {_BIT}")
@rule(f"{_WMMA} {_K16} f16|f32 f16|f32")
@rule(f"{_WMMA} {_K16} f32 bf16 bf16 f32")
@rule(f"{_WMMA} m16n16k8 f32 tf32 tf32 f32")
@rule(f"{_WMMA} m8n8k4 {_DOUBLE}")
@rule(f"{_WMMA} {_K16} {_BYTE}")
@rule(f"{_WMMA} m8n8k32 {_NIBBLE}")
@rule(f"{_WMMA} m8n8k128 {_BIT}")
def dense(code: Emitter, form: Form, d: str, a: str, b: str, c: str) -> None:
    _call(code, _product(form), d, (a, b, c), [])


@rule(f"{_SPARSE} m16n8k16|m16n8k32 {_HALF}")
@rule(f"{_SPARSE} m16n8k16|m16n8k32 f32 bf16 bf16 f32")
@rule(f"{_SPARSE} m16n8k8|m16n8k16 f32 tf32 tf32 f32")
@rule(f"{_SPARSE} m16n8k64 f32 e4m3|e5m2 e4m3|e5m2 f32")
@rule(f"{_SPARSE} m16n8k32|m16n8k64 {_BYTE}")
@rule(f"{_SPARSE} m16n8k64|m16n8k128 {_NIBBLE}")
def sparse(code: Emitter, form: Form, d: str, a: str, b: str, c: str, e: str, f: str) -> None:
    """A holds half of its columns, and `e` says which. `f` says which lanes' `e` counts."""
    whole, selector = _product(form), code.read(f, U32).known
    if selector is None:
        raise TranslationError(f"{form.opcode} needs a constant in place of {f}")
    kept = whole.a._replace(columns=whole.a.columns // 2)
    _call(code, whole._replace(a=kept, selector=selector), d, (a, b, c), [code.read(e, U32)])


@rule("mma sync aligned m8n8k4 row|col row|col f16 f16 f16 f16")
@rule("mma sync aligned m8n8k4 row|col row|col f32 f16 f16 f16|f32")
def four_products(code: Emitter, form: Form, d: str, a: str, b: str, c: str) -> None:
    """Volta's form. Lanes 4q to 4q + 3 hold the top half of product q, and those 16 on the rest."""
    d_type, half, _, c_type = form.types
    a_layout, b_layout = (word for word in form.modifiers if word in ("row", "col"))
    lane = code.special(Special.LANE)

    def elements(operand: str, type: PtxType, count: int) -> list[Term]:
        words = code.read_all(operand, type if type.ir is F32 else U32, count * type.bits // 32)
        return [element for word in words for element in unpack(word, type)]

    def holder(line: Term) -> Term:
        return lane & 12 | line & 3 | (line & 4) << 2

    def fetch(own: list[Term], source: Term, index: Term) -> Term:
        return pick([shuffle(element, source) for element in own], index)

    def factor(own: list[Term], along_k: bool, line: Term, k: int) -> Term:
        """Element k of a row of A or a column of B."""
        if along_k:
            return shuffle(own[k], holder(line))
        return fetch(own, holder(line & 4 | k), line)

    x, y, addends = elements(a, half, 4), elements(b, half, 4), elements(c, c_type, 8)
    results = []
    for index in range(8):
        row, column = lane & 3 | lane >> 2 & 4, code.constant(index)
        if d_type is not half:
            row, column = row & 5 | index & 2, lane & 2 | index & 5
        addend = addends[index] if c_type is d_type else fetch(addends, holder(row), column)
        pairs = [
            (factor(x, a_layout == "row", row, k), factor(y, b_layout == "col", column, k))
            for k in range(4)
        ]
        results.append(_dot(form, pairs, addend))
    code.write_all(d, pack(results, d_type))


def _product(form: Form) -> Product:
    d, *factors, c = form.types
    types = (d, *(factors or [TYPES["f16"]] * 2), c)
    of_d, of_a, of_b, of_c = map(partial(Fragment.of, form), "dabc", types)
    return Product(form, of_d, of_a, of_b, of_c)


def _call(
    code: Emitter, product: Product, d: str, sources: tuple[str, ...], metadata: list[Term]
) -> None:
    """A product is hundreds of operations and kernels have hundreds, so it is a function."""
    opcode = product.form.opcode
    words: list[Term] = []
    for source, fragment in zip(sources, (product.a, product.b, product.c), strict=True):
        given = code.read_all(source, fragment.register_type)
        if len(given) < fragment.registers:  # `wmma` repeats some.
            raise TranslationError(f"{opcode} needs {fragment.registers} registers in {source}")
        words += given[: fragment.registers]
    name = f"{opcode}.{product.selector}" if metadata else opcode
    code.write_all(d, code.helper(name, words + metadata, partial(multiply, product)))
    code.library[name].meaning = product


def multiply(product: Product, words: list[Term]) -> list[Term]:
    """The registers of D, from shuffles and one operation for each pair of elements."""
    *registers, metadata = product.operands(words)
    a, b, c = (
        [element for word in own for element in unpack(word, fragment.type)]
        for own, fragment in zip(registers, (product.a, product.b, product.c), strict=True)
    )
    group, member = group_and_member(a[0].code)

    @cache
    def of_a(row: int, k: int) -> Term:
        holder, index = product.a.holder(row, k)
        return shuffle(a[index], group * 4 + holder)

    @cache
    def of_b(column: int, k: int) -> Term:
        holder, index = product.b.holder(column, k)
        return shuffle(b[index], (member * 2 + column % 8) * 4 + holder)

    def partner(row: int, column: int, k: int) -> Term:
        """The element of B that multiplies A's element k."""
        if not metadata:
            return of_b(column, k)
        choice = _sparse_choice(product, group, metadata[0], row, k)
        if product.a.type.bits == 32:
            return pick([of_b(column, 2 * k + i) for i in range(2)], choice >> 1)
        if product.a.type.bits == 4:  # Pairs of them are kept or left out.
            return pick([of_b(column, k // 4 * 8 + 2 * i + k % 2) for i in range(4)], choice)
        return pick([of_b(column, k // 2 * 4 + i) for i in range(4)], choice)

    results = []
    for index, addend in enumerate(c):
        row, column = product.c.position(index)
        pairs = [(of_a(row, k), partner(row, column, k)) for k in range(product.a.columns)]
        results.append(_dot(product.form, pairs, addend))
    return pack(results, product.d.type)


def pick(options: list[Term], index: Term) -> Term:
    """`options[index % len(options)]`, for a power of two of them."""
    half = len(options) // 2
    if not half:
        return options[0]
    return (index & half).ne(0).select(pick(options[half:], index), pick(options[:half], index))


def _sparse_choice(product: Product, group: Term, word: Term, row: int, k: int) -> Term:
    """The two bits that place A's element, at the bottom of a word."""
    assert product.selector is not None
    bits = product.a.type.bits
    bits_each = {32: 4, 4: 1}.get(bits, 2)
    lanes, offset = product.a.columns * bits_each // 16, k * bits_each & ~1
    if bits <= 8:  # A lane describes one row; otherwise it describes two, in 16 bits each.
        part, position = divmod(offset, 32)
        lane = 2 * part + row // 8
    else:
        lane, position = divmod(offset, 16)
        position += 2 * row
    return shuffle(word, group * 4 + product.selector * lanes + lane) >> position


def unpack(word: Term, type: PtxType) -> list[Term]:
    """A register's elements, as i32, f32 or f64."""
    if type.ir.is_float:
        return [word]
    if type.name == "tf32":
        return [(word & 0xFFFFE000).bitcast(F32)]
    if type.name[0] in "su":
        word = word.with_sign(type.signed)
        return [word.field(position, type.bits) for position in range(0, 32, type.bits)]
    parts = word.split(type.ir)
    if type.name == "e4m3":
        return [word.code.builtin(e4m3_to_float, part) for part in parts]
    if type.name == "e5m2":
        parts = [part.resize(I16) << 8 for part in parts]
    return [widen_narrow_float(part, type) for part in parts]


def pack(results: list[Term], type: PtxType) -> list[Term]:
    if type.bits != 16:
        return results
    halves = [round_narrow_float(result, type) for result in results]
    return [join(halves[i : i + 2]) for i in range(0, len(halves), 2)]


def _dot(form: Form, pairs: list[tuple[Term, Term]], addend: Term) -> Term:
    if addend.type.is_float:
        for x, y in pairs:
            addend = x.apply(Op.FMA, y, addend, attr=form.mode)
        return addend
    total = addend.like(0)
    for x, y in pairs:
        total += form.choice(LOGIC)(x, y).apply(Op.POPCOUNT) if "popc" in form else x * y
    return accumulate(form, total, addend)


def accumulate(form: Form, total: Term, addend: Term) -> Term:
    """An element of D from an integer sum of products and the element of C."""
    if "satfinite" in form:
        return saturate(total.resize(I64) + addend.resize(I64), 32, signed=True).resize(I32)
    return total + addend
