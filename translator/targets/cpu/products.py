"""The CPU's own ways to do `dp4a`, narrow `fma`, `mma` and `ldmatrix`."""

from collections.abc import Callable
from functools import cache, partial

from runtime.kernel_record import LANES
from translator.builtins import ANY_NAN
from translator.ir import I16, I32, Builder, FloatMode, Function, Instruction, Op, Rounding, Space
from translator.lower.forms import U32
from translator.lower.fragments import Product, group_and_member
from translator.lower.integers import ByteProduct
from translator.lower.matrix_moves import RowLoad
from translator.lower.matrix_products import accumulate, multiply
from translator.lower.narrow_floats import NarrowFma
from translator.lower.terms import Code, Term
from translator.lower.warp import shuffle
from translator.targets.cpu.addresses import Address
from translator.targets.cpu.collectives import WHOLE_WARP
from translator.targets.cpu.context import Context
from translator.targets.cpu.lanes import Lanes, whole
from translator.targets.cpu.processor import Processor
from translator.targets.writer import constant

_ROW_WORDS = 4


def use_own_products(entry: Function, processor: Processor) -> None:
    """Works before inlining."""
    for function in entry.reachable():
        match meaning := function.meaning:
            case ByteProduct():
                function.blocks = []
                builder = Builder(function)
                product = builder.emit(Op.DOT_BYTES, *function.parameters, attr=meaning)
                builder.emit(Op.RETURN, product)
            case NarrowFma() if processor.avx512:
                function.blocks = []
                _round_to_odd(Code(function, {}))
            case Product():
                _add_short_cut(function, partial(_multiply, meaning))
            case RowLoad():
                _add_short_cut(function, partial(_load_rows, meaning, len(function.results)))


def _round_to_odd(code: Code) -> None:
    """Of an inexact result's two neighbours one is odd. An exact zero has the upper one's sign."""
    down, up = (
        Term(code, code.emit(Op.FMA, *code.function.parameters, attr=FloatMode(rounding)))
        for rounding in (Rounding.DOWN, Rounding.UP)
    )
    is_odd = (code.op(Op.BITCAST, down, type=I32, attr=ANY_NAN) & 1).ne(0)
    code.op(Op.RETURN, is_odd.select(down, up))


def _add_short_cut(function: Function, body: Callable[[list[Term]], list[Term]]) -> None:
    """For a warp that is all in one strand, as it is unless its lanes have had to wait."""
    portable, function.always_inline = Function(function.name), False
    portable.blocks, portable.parameters = function.blocks, function.parameters
    portable.results, function.blocks = function.results, []
    function.parameters = [Instruction(p.op, p.type, [], p.attr) for p in portable.parameters]
    code = Code(function, {})
    given = [Term(code, parameter) for parameter in function.parameters]
    with code.when(code.op(Op.ACTIVE_MASK).ne(-1).value):
        code.op(Op.RETURN, *code.invoke(portable, given))
    code.op(Op.RETURN, *body(given))
    function.is_kept_apart = portable.is_kept_apart = True
    for instruction in function.instructions():
        if instruction.op is Op.SHUFFLE:
            instruction.attr = WHOLE_WARP


def _multiply(product: Product, words: list[Term]) -> list[Term]:
    """As the portable product, but four bytes at a time."""
    if product.selector is not None or product.a.type.name not in ("s8", "u8"):
        return multiply(product, words)
    a, b, c, _ = product.operands(words)
    code, signs = a[0].code, ByteProduct(product.a.type.signed, product.b.type.signed)
    of_a, of_b = (f._replace(columns=f.columns // 4, type=U32, run=1) for f in product[2:4])
    group, member = group_and_member(code)

    @cache
    def from_a(row: int, k: int) -> Term:
        holder, index = of_a.holder(row, k)
        return shuffle(a[index], group * 4 + holder)

    @cache
    def from_b(column: int, k: int) -> Term:
        holder, index = of_b.holder(column, k)
        return shuffle(b[index], (member * 2 + column % 8) * 4 + holder)

    results = []
    for index, addend in enumerate(c):
        (row, column), total = product.c.position(index), code.constant(0)
        for k in range(of_a.columns):
            total = code.op(Op.DOT_BYTES, from_a(row, k), from_b(column, k), total, attr=signs)
        results.append(accumulate(product.form, total.with_sign(), addend.with_sign()))
    return results


def _load_rows(meaning: RowLoad, count: int, words: list[Term]) -> list[Term]:
    code = words[0].code
    loaded = code.op(Op.NATIVE, *words, attr=meaning)
    return [code.op(Op.EXTRACT, loaded, type=I32, attr=index) for index in range(count)]


def emit_row_load(context: Context, load: Instruction) -> list[Lanes]:
    """Eight rows, one after the other, are just what the lanes hold of a matrix."""
    out, starts = context.out, context.lanes(load.args[0])
    address, held = (
        Address(context, Space.SHARED, starts, constant(I32, 0)),
        out.spill(context.vector(load.args[0])),
    )
    pointers = (address.pointer(out.load(out.offset(held, 4 * lane), I32)) for lane in range(LANES))
    rows = [out.load(pointer, I32, _ROW_WORDS) for pointer in pointers]
    matrices = [out.concatenate(rows[first : first + 8]) for first in range(0, LANES, 8)]
    if load.attr.transposed:
        order = [8 * row + column for column in range(8) for row in range(8)]
        halves = (out.cast("bitcast", matrix, I16, 2 * LANES) for matrix in matrices)
        matrices = [out.cast("bitcast", out.shuffle(order, each), I32, LANES) for each in halves]
    return list(map(whole, matrices))
